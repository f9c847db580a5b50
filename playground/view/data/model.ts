/** The view's state, and the engine's answers. playground/engine/data/ describes the same shapes. */
import { MODEL_FILE, MODELS, type PANELS, ROWS_FILE, SOURCES, type USES } from "../limits";
import type { Explanation } from "../parts/explanation";
import type { Typed } from "../parts/fields";
import type { Point } from "../parts/handle";
import type { Line } from "../parts/line";
import type { Plane } from "../parts/plane";
import type { Stakes } from "../parts/stakes";
import { openedFile } from "../shell/page";
import { Query } from "../shell/query";
import { Store } from "../shell/view";
import { ask, fitter, isHeld, watched } from "./engine";
import type { Kind } from "./reader/choices";

export type Panel = (typeof PANELS)[number];
export type Model = keyof typeof MODELS;

export interface State extends Stakes {
  /** A built-in set, "points", or a key that is made from a file's contents. */
  source: string;
  title: string;
  credit: string | null;
  /** Each is x, y and a class. Undo covers them, and no saved scene holds them. */
  points: [number, number, number][];
  columns: { name: string; kind: Kind; labels: boolean; ticked: boolean }[];
  label: number;
  model: Model;
  heldOut: Typed;
  seed: number;
  equalPriors: boolean;
  /** The text to explain, or null for the first that was held out. */
  query: string | null;
  /** The share of each group of rows that may go to review. */
  limit: { on: boolean; share: Typed };
  panel: Panel;
  /** The class that the checks are about, or null to let the engine choose. */
  positive: string | null;
  /** The row to explain, from 1, or null to let the engine choose. */
  row: Typed;
  /** What this file took over from the one before it, in words. */
  carried: string | null;
}

/** A mean cost or a difference of two, with its 95% interval. */
export interface Estimate {
  value: number;
  interval: [number, number];
}

export interface Score {
  model: Model;
  classes: string[];
  actions: string[];
  /** `counts[j][i]` is how many rows of class j got action i. */
  counts: number[][];
  cost: Estimate;
  promised: number;
  /** The best action that takes no notice of the row, and how much more the model costs. */
  nothing: Estimate & { action: string };
  beyondNothing: Estimate;
  errorRate: number;
  rejectRate: number | null;
  trained: number;
  held: number;
  unlabelled: number;
  /** The ticked columns that the model found to be constant, or ids. */
  ignored: string[];
  warnings: string[];
}

export interface Text {
  query: string;
  why: Explanation;
  rivals: [string, string];
  /** Each word's log odds for the first rival against the second. */
  words: [string, number][];
}

export interface Checks {
  positive: string | null;
  reliability: Record<"stated" | "observed" | "low" | "high" | "rows", number[]>;
  /** `yours` is the threshold that the costs imply. */
  benefit?: Record<"threshold" | "model" | "all", number[]> & { yours: number | null };
  rejections?: Record<"rejected" | "error" | "promised", number[]>;
}

export interface Weight {
  name: string;
  /** Null if it is missing, and empty for a word. */
  value: number | string | null;
  weight: number | null;
}

export interface Reasons {
  row: number;
  use: (typeof USES)[number];
  truth: string | null;
  /** Under a limit on review, this may not be the action of least risk. */
  action: string;
  why: Explanation;
  rivals: [string, string];
  weights: Weight[];
  /** What the weights lack of the log odds of the rivals, unless that is infinite. */
  rest: number | null;
  nextMistake: number | null;
}

/** `beyond` is how much more it costs than the model on show. */
export type Rival = { model: Model; columns: number } & (
  | { cost: Estimate; beyond: Estimate }
  | { failure: string }
);

export interface Regions {
  note: string;
  plane?: Plane;
  mistakes?: Point[];
  slice?: boolean;
  line?: Line;
  text?: Text;
}

/** Of the panels, only the one that is open is computed. */
export interface Picture {
  score: Score | null;
  checks?: Checks;
  regions?: Regions;
  row?: Reasons;
  models?: Rival[];
}

export const store = new Store<State>("data");
export const picture = new Query<State, Picture>(store, "picture", {
  own: { python: fitter, ask: watched },
});

export function reads(model: Model, kind: Kind): boolean {
  const kinds: readonly Kind[] = MODELS[model];
  return kinds.includes(kind);
}

export function set(changes: Partial<State>, gesture?: string): void {
  store.edit((state) => Object.assign(state, changes), gesture);
}

/** The file that code in the Python view asks for, if it asks for one. */
export async function rowsFor(code: string) {
  const file = (name: string, text: string) => ({ name, data: new TextEncoder().encode(text) });
  if (code.includes(MODEL_FILE)) {
    if (!openedFile.model) throw new Error("The model is no longer here. Open its file again.");
    return file(MODEL_FILE, openedFile.model);
  }
  if (!code.includes(ROWS_FILE)) return undefined;
  const state = store.state.value;
  if (!isHeld(state.source) || (state.source in SOURCES && state.source !== "points")) {
    throw new Error("The rows that this code reads are gone. Load their file again in Your data.");
  }
  return file(ROWS_FILE, await ask<string>("data.rows", state));
}
