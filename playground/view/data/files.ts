/** The reader's files: handed to Python, and written again with decisions. */

import { effect } from "@preact/signals-core";
import { MOST_FILES } from "../limits";
import { saveAs } from "../parts/export";
import { change, slice } from "../shell/history";
import { notify } from "../shell/notice";
import { python } from "../shell/page";
import { type Draft, write } from "./draft";
import { attempt, refocus } from "./jobs";
import { picture, type State, store } from "./model";

const kept = new Map<string, Draft>();
let serial = 0;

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
  return attempt("Writing the decisions…", "Could not write the decisions.", async (job) => {
    job.end = stop;
    const added = await python.call<Blob>("data.decisions", state, { asFile: true });
    const csv = await write(job, added, kept.get(state.source));
    return () => saveAs("bayesdoc-decisions.csv", csv);
  });
}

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
