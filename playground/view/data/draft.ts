/** A file on its way in, and on its way out again with decisions. */

import { signal } from "@preact/signals-core";
import { type Remote, wrap } from "comlink";
import { checkSize } from "../parts/file-size";
import { attempt, type Job, refocus, stopJob } from "./jobs";
import { earlierLabel, store } from "./model";
import type { Choices, Table } from "./reader/table";
import type { Tables } from "./reader/worker";

export interface Draft {
  title: string;
  copy: Blob;
  choices: Choices;
  table: Table;
  label: number;
}

/** A file that has been read, and waits for the reader to press Fit. */
export const draft = signal<Draft | undefined>(undefined);

/** A worker for one job, so that its memory is freed after it. */
async function inWorker<Result>(
  job: Job,
  work: (tables: Remote<Tables>) => Promise<Result>,
): Promise<Result> {
  const lost = new Error("The CSV reader could not be downloaded. Check your connection.");
  const { address } = await import("./reader/worker").catch(() => Promise.reject(lost));
  const worker = new Worker(address, { type: "module" });
  job.end = () => worker.terminate();
  return new Promise<Result>((resolve, reject) => {
    worker.onerror = () => reject(lost);
    work(wrap<Tables>(worker)).then(resolve, reject);
  }).finally(() => worker.terminate());
}

export function cancel(): void {
  refocus();
  stopJob();
  draft.value = undefined;
}

export function read(title: string, file: Blob, choices: Choices = {}): Promise<void> {
  return attempt(`Reading ${title}…`, `Could not read ${title}.`, async (job) => {
    checkSize(file);
    const { table, copy } = await inWorker(job, (tables) => tables.read(file, choices));
    return () => {
      const label = table.columns.findIndex(({ name }) => name === earlierLabel());
      draft.value = { title, copy, choices, table, label: label < 0 ? table.label : label };
    };
  });
}

/** A CSV file of the rows of `file`, if there is one, and then the columns that Python `added`. */
export function write(job: Job, added: Blob, file?: Draft): Promise<Blob> {
  const own = file && { copy: file.copy, header: file.table.header, mark: file.table.mark };
  return inWorker(job, (tables) => tables.write(added, own));
}

// A file under review gives way to a preset, a link or an undo.
store.state.subscribe(() => {
  draft.value = undefined;
});
