/** The view's own Python, in which a long fit holds up no other view, and the files that it needs. */
import { signal } from "@preact/signals-core";
import { type Extras, Python } from "../../worker/client";
import { MOST_FILES, SOURCES } from "../limits";
import { manifest } from "../shell/page";
import type { Draft } from "./draft";

/** playground/engine/data/progress.py writes this. */
export interface Step {
  doing: string;
  share: number;
}

export const fitter = new Python(manifest, location.href);
/** The last few files, by `source`. They last as long as the page does. */
export const files = new Map<string, Draft>();
/** How far the picture's call has come. */
export const step = signal<Step | undefined>(undefined);

/** The file that this Python was given last. It forgets them all when it ends. */
let given: string | undefined;
fitter.status.subscribe(({ phase }) => {
  if (phase !== "ready") given = undefined;
});

export const isHeld = (source: string) => source in SOURCES || files.has(source);

/** The columns of a file that hold dates. To Python they are numbers like any other. */
export const datesOf = (source: string) =>
  files.get(source)?.table.columns.flatMap(({ name, kind }) => (kind === "date" ? [name] : [])) ??
  [];

/** Give Python a file, and learn the `source` that names its contents. */
export async function hold(file: Draft, known: string | null = null): Promise<string> {
  const data = new Uint8Array(await file.table.packed.arrayBuffer());
  given = await fitter.call<string>("data.keep", known, { data });
  files.delete(given);
  files.set(given, file);
  for (const old of [...files.keys()].slice(0, -MOST_FILES)) files.delete(old);
  return given;
}

/** Call the engine on a state, once Python has that state's file. */
export async function ask<Result>(name: string, state: { source: string }, extras?: Extras) {
  if (!isHeld(state.source)) throw new Error("That file is no longer here. Load it again.");
  const file = files.get(state.source);
  if (file && given !== state.source) await hold(file, state.source);
  return fitter.call<Result>(name, state, extras);
}

/** The same, with `step` kept up to date. */
export function watched<Result>(name: string, state: { source: string }): Promise<Result> {
  step.value = undefined;
  return ask(name, state, { emit: (text) => (step.value = JSON.parse(text)) });
}
