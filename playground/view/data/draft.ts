/** A file on its way in, and on its way out again with decisions. */
import { effect, signal } from "@preact/signals-core";
import { proxy, type Remote, wrap } from "comlink";
import { checkSize } from "../parts/file-size";
import { attempt, type Job, refocus, stopJob } from "./jobs";
import { store } from "./model";
import type { Choices, Chosen, Report } from "./reader/choices";
import type { Table } from "./reader/table";
import type { Tables } from "./reader/worker";
import { recall, remember } from "./recall";

export interface Review {
  title: string;
  /** It outlasts any change to the file on disk. */
  copy: Blob;
  choices: Choices;
  /** Whether the choices began as those of the last fit. */
  recalled: boolean;
  table: Table;
}

/** A file that has passed its review. */
export interface Draft extends Review {
  table: Table & { packed: Blob };
  label: number;
}

/** A file that has been read, and waits for the person to press Fit. */
export const draft = signal<Review | undefined>(undefined);

/** A worker holds one file while it is under review, so that a change does not read it all again. */
let held: { copy: Blob; worker: Worker; tables: Remote<Tables> } | undefined;

function release(): void {
  held?.worker.terminate();
  held = undefined;
}

async function inWorker<Result>(
  job: Job,
  copy: Blob,
  work: (tables: Remote<Tables>) => Promise<Result>,
): Promise<Result> {
  const lost = new Error("The table reader could not be downloaded. Check your connection.");
  const { address } = await import("./reader/worker").catch(() => Promise.reject(lost));
  if (job.isOver()) throw new Error("It was stopped.");
  if (held?.copy !== copy) {
    release();
    const worker = new Worker(address, { type: "module" });
    held = { copy, worker, tables: wrap<Tables>(worker) };
  }
  const { worker, tables } = held;
  job.end = release;
  return new Promise<Result>((resolve, reject) => {
    worker.onerror = () => reject(lost);
    work(tables).then(resolve, reject);
  }).catch((error) => {
    if (!job.isOver()) release();
    throw error;
  });
}

function look(job: Job, { title, copy, ...given }: Omit<Review, "table">, packing = false) {
  return inWorker(job, copy, async (tables) => {
    const fresh = !given.choices.columns && !given.choices.label;
    const earlier =
      fresh && recall(title, await tables.names(copy, given.choices, proxy(job.report)));
    const [choices, recalled] = [
      { ...(earlier || {}), ...given.choices },
      given.recalled || Boolean(earlier),
    ];
    const { table, packed } = await tables.read(copy, choices, packing, proxy(job.report));
    return { file: { title, copy, choices, recalled, table }, packed };
  });
}

/** The choices with another label. A tick is dropped where it would hide that a column restates it. */
export function withLabel({ choices, table }: Review, label?: string, ticks?: Chosen[]): Choices {
  const byName = (all: Chosen[] = []) => new Map(all.map((each) => [each.name, each]));
  const [given, ticked] = [byName(choices.columns), byName(ticks)];
  const columns = table.columns.map(({ name, flaw }) => {
    const chosen = { name, ...given.get(name), ...ticked.get(name) };
    return chosen.used && !flaw ? { ...chosen, used: undefined } : chosen;
  });
  return { ...choices, label, columns };
}

/** Read a fitted file again. If the choices raise a question, the review stands in for a draft. */
export async function reread(job: Job, fitted: Draft, choices: Choices): Promise<Draft | Review> {
  const { file, packed } = await look(job, { ...fitted, choices }, true);
  if (!packed || job.isOver()) return file;
  release();
  return passed(file, packed);
}

function passed(file: Review, packed: Blob): Draft {
  remember(file);
  return { ...file, table: { ...file.table, packed }, label: file.table.label };
}

/** `opened` is called if the file gets as far as its review. */
export function read(title: string, source: Blob, opened: () => void): Promise<void> {
  return attempt(`Reading ${title}…`, `Could not read ${title}.`, async (job) => {
    checkSize(source);
    const copy = new Blob([await source.arrayBuffer()]);
    const { file } = await look(job, { title, copy, choices: {}, recalled: false });
    return () => {
      draft.value = file;
      opened();
    };
  });
}

/** The last review whose table was read with its own choices. */
let settled: Review | undefined;

/** Read the file under review again with these choices. With `fit`, go on to that if all is well. */
export async function choose(
  changes: Choices,
  fit?: (file: Draft) => Promise<void>,
): Promise<void> {
  const before = draft.value;
  if (!before) return;
  if (settled?.table !== before.table) settled = before;
  // The choices show at once, and the next builds on them.
  const recalled = before.recalled && changes.columns?.length !== 0;
  const asked = { ...before, recalled, choices: { ...before.choices, ...changes } };
  draft.value = asked;
  await attempt(
    `Reading ${asked.title}…`,
    `Could not read ${asked.title} that way.`,
    async (job) => {
      const { file, packed } = await look(job, asked, Boolean(fit));
      return () => {
        if (draft.value !== asked) return;
        draft.value = file;
        if (packed) void fit?.(passed(file, packed));
      };
    },
  );
  if (draft.value === asked) draft.value = settled;
}

export function cancel(): void {
  refocus();
  stopJob();
  draft.value = undefined;
}

/** A CSV file of the rows of `file`, if there is one, and then the columns that Python `added`. */
export async function write(job: Job, report: Report, added: Blob, file?: Draft): Promise<Blob> {
  const own = file && { copy: file.copy, choices: file.choices, mark: file.table.mark };
  const csv = await inWorker(job, own?.copy ?? added, (tables) =>
    tables.write(added, own, proxy(report)),
  );
  // A later job may be using the worker.
  if (!job.isOver()) release();
  return csv;
}

// A file under review gives way to a preset, a link or an undo.
const close = () => {
  draft.value = undefined;
};
store.state.subscribe(close);
addEventListener("hashchange", close);

effect(() => {
  if (draft.value) return;
  settled = undefined;
  release();
});
