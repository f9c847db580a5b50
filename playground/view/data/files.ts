/** The reader's files: read, looked over, handed to Python, and written again with decisions. */

import { effect, signal } from "@preact/signals-core";
import { type Remote, wrap } from "comlink";
import { messageOf } from "../../worker/client";
import { MOST_FILES } from "../limits";
import { saveAs } from "../parts/export";
import { checkSize } from "../parts/file-size";
import { change, slice } from "../shell/history";
import { dismiss, notify } from "../shell/notice";
import { python } from "../shell/page";
import type { Choices, Table } from "./csv/table";
import type { Tables } from "./csv/worker";
import { picture, type State, store } from "./model";

export interface Draft {
  title: string;
  copy: Blob;
  choices: Choices;
  table: Table;
  label: number;
}

/** A file that has been read, and waits for the reader to press Fit. */
export const draft = signal<Draft | undefined>(undefined);
/** What is being done to a file, in words. */
export const working = signal<string | undefined>(undefined);

const kept = new Map<string, Draft>();
let latest: object | undefined;
let serial = 0;

/** A worker for one job, so that its memory is freed after it. */
async function inWorker<Result>(job: (tables: Remote<Tables>) => Promise<Result>): Promise<Result> {
  const lost = new Error("The CSV reader could not be downloaded. Check your connection.");
  const { address } = await import("./csv/worker").catch(() => Promise.reject(lost));
  const worker = new Worker(address, { type: "module" });
  return new Promise<Result>((resolve, reject) => {
    worker.onerror = () => reject(lost);
    job(wrap<Tables>(worker)).then(resolve, reject);
  }).finally(() => worker.terminate());
}

/** Do a job and then the step that it returns, unless another has begun. A failure changes nothing. */
async function attempt(doing: string, failure: string, job: () => Promise<() => void>) {
  const ticket = {};
  [latest, working.value] = [ticket, doing];
  dismiss();
  try {
    const finish = await job();
    if (latest === ticket) finish();
  } catch (error) {
    if (latest === ticket) notify(`${failure} ${messageOf(error)}`);
  }
  if (latest === ticket) working.value = undefined;
}

/** Give the keyboard somewhere to go on from, when a panel that held it has closed. */
export function refocus(): void {
  requestAnimationFrame(() => document.getElementById("choose-file")?.focus());
}

export function cancel(): void {
  refocus();
  latest = working.value = draft.value = undefined;
}

export function read(title: string, file: Blob, choices: Choices = {}): Promise<void> {
  return attempt(`Reading ${title}…`, `Could not read ${title}.`, async () => {
    checkSize(file);
    const { table, copy } = await inWorker((tables) => tables.read(file, choices));
    return () => {
      draft.value = { title, copy, choices, table, label: table.label };
    };
  });
}

async function send(source: string, { table }: Draft): Promise<void> {
  await python.call("data.keep", source, {
    data: new Uint8Array(await table.packed.arrayBuffer()),
  });
}

export function fit(file: Draft): Promise<void> {
  const [source, { title, label }] = [`file ${++serial}`, file];
  return attempt("Fitting…", `Could not fit ${title}.`, async () => {
    await send(source, file);
    kept.set(source, file);
    for (const old of [...kept.keys()].slice(0, -MOST_FILES)) kept.delete(old);
    const state = await python.call<State>("data.relabel", { source, title, label });
    return () => {
      picture.result.value = undefined;
      change(store.view, { state });
      refocus();
    };
  });
}

export function relabel(label: number): Promise<void> {
  const before = store.state.value;
  return attempt("Fitting…", "Could not change the label.", async () => {
    const state = await python.call<State>("data.relabel", { ...before, label, before });
    return () => store.state.value === before && change(store.view, { state });
  });
}

export function download(): Promise<void> {
  const state = store.state.value;
  const file = kept.get(state.source);
  const own = file && { copy: file.copy, header: file.table.header, mark: file.table.mark };
  return attempt("Writing the decisions…", "Could not write the decisions.", async () => {
    const added = await python.call<Blob>("data.decisions", state, { asFile: true });
    const csv = await inWorker((tables) => tables.write(added, own));
    return () => saveAs("bayesdoc-decisions.csv", csv);
  });
}

// A file under review gives way to a preset, a link or an undo.
store.state.subscribe(() => {
  draft.value = undefined;
});

let answered = slice(store.view);
effect(() => {
  if (!picture.busy.value) answered = slice(store.view);
});

/** End a long fit, go back to the last that finished, and give the new Python the files again. */
export function stop(): Promise<void> {
  const current = kept.get(store.state.value.source);
  return attempt("Restarting Python…", "Could not restart Python.", async () => {
    const files = await Promise.all(
      [...kept].map(async ([source, { table }]) => ({
        source,
        bytes: await table.packed.arrayBuffer(),
      })),
    );
    python.restart();
    const sent = files.map(({ source, bytes }) =>
      python.call("data.keep", source, { data: new Uint8Array(bytes) }),
    );
    // A file that has had no fit yet stays open, with nothing ticked, for a lighter choice.
    const state = structuredClone(store.state.value);
    for (const column of state.columns) column.ticked = false;
    const fresh = current && (answered.state as State).source !== state.source;
    change(store.view, fresh ? { state } : answered);
    await Promise.all(sent);
    return () => notify("The fit was stopped.", "passing");
  });
}
