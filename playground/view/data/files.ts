/** The jobs on a whole table: opening it with a label, and writing its decisions or its model. */

import { saveAs } from "../parts/export";
import { change } from "../shell/history";
import { type Draft, draft, reread, withLabel, write } from "./draft";
import { ask, files, fitter, hold, type Step } from "./engine";
import { attempt, type Job, refocus } from "./jobs";
import { picture, type State, store } from "./model";
import { listed } from "./wording";

/** End whatever Python is doing. If that is a fit, the settings stay and wait for another. */
export function stop(): void {
  if (fitter.status.value.phase === "ready") fitter.restart();
  if (picture.busy.value) picture.giveUp({ stopped: "The fit was stopped." });
}

export function fit(file: Draft): Promise<void> {
  const [before, { title, label }] = [store.state.value, file];
  return attempt(`Loading ${title}…`, `Could not fit ${title}.`, async (job) => {
    job.end = stop;
    if (picture.behind.value) stop();
    const request = { source: await hold(file), title, label, before, loaded: true };
    const state = await ask<State>("data.relabel", request);
    return () => {
      picture.result.value = undefined;
      change(store.view, { state });
      refocus();
    };
  });
}

/** A file is read again, since its questions and the columns that it starts with depend on the label. */
export function relabel(name: string): Promise<void> {
  const before = store.state.value;
  const ticks = before.columns.map(({ name, ticked }) => ({ name, used: ticked }));
  const label = ticks.findIndex((each) => each.name === name);
  return attempt("Changing the label…", "Could not change the label.", async (job) => {
    const fitted = files.get(before.source);
    const file = fitted && (await reread(job, fitted, withLabel(fitted, name, ticks)));
    if (file && !("label" in file)) {
      return () => {
        if (store.state.value === before) draft.value = file;
      };
    }
    job.end = stop;
    const source = file ? await hold(file) : before.source;
    const request = { ...before, source, label, before, loaded: Boolean(file) };
    const state = await ask<State>("data.relabel", request);
    const copies = state.columns.filter(
      ({ ticked }, j) => j !== label && ticks[j]?.used && !ticked,
    );
    state.carried = copies.length
      ? `Unticked, as the label in other words: ${listed(copies.map(({ name }) => name))}.`
      : null;
    return () => store.state.value === before && change(store.view, { state });
  });
}

function save(what: string, name: string, make: (job: Job, state: State) => Promise<Blob>) {
  const state = store.state.value;
  return attempt(`Writing the ${what}…`, `Could not write the ${what}.`, async (job) => {
    job.end = stop;
    const file = await make(job, state);
    return () => saveAs(name, file);
  });
}

export const downloadDecisions = () =>
  save("decisions", "bayesdoc-decisions.csv", async (job, state) => {
    const emit = (text: string) => job.report((JSON.parse(text) as Step).share / 2);
    await ask("data.score_rows", state, { emit });
    const added = await ask<Blob>("data.decisions", state, { asFile: true });
    return write(job, (share) => job.report((1 + share) / 2), added, files.get(state.source));
  });

export const downloadModel = () =>
  save("model", "bayesdoc-model.json", (_, state) =>
    ask<Blob>("data.model_file", state, { asFile: true }),
  );
