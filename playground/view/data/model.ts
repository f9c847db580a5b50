/** The view's state, and the engine's answers. playground/engine/data/ describes the same shapes. */
import { MODELS, ROWS_FILE } from "../limits";
import type { Explanation } from "../parts/explanation";
import type { Typed } from "../parts/fields";
import type { Point } from "../parts/handle";
import type { Line } from "../parts/line";
import type { Plane } from "../parts/plane";
import type { Stakes } from "../parts/stakes";
import { python } from "../shell/page";
import { Query } from "../shell/query";
import { Store } from "../shell/view";
import type { Kind } from "./reader/columns";

export type Model = keyof typeof MODELS;

export interface State extends Stakes {
  /** A built-in set, "points", or the key under which Python holds a file. */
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
}

export interface Score {
  classes: string[];
  actions: string[];
  /** `counts[j][i]` is how many rows of class j got action i. */
  counts: number[][];
  cost: number | null;
  errorRate: number;
  rejectRate: number | null;
  trained: number;
  held: number;
  unlabelled: number;
  warnings: string[];
}

export interface Text {
  query: string;
  why: Explanation;
  rivals: [string, string];
  /** Each word's log odds for the first rival against the second. */
  words: [string, number][];
}

export interface Picture {
  score: Score | null;
  note: string;
  plane?: Plane;
  mistakes?: Point[];
  slice?: boolean;
  line?: Line;
  text?: Text;
}

export const store = new Store<State>("data");
export const picture = new Query<State, Picture>(store, "picture");

export function reads(model: Model, kind: Kind): boolean {
  const kinds: readonly Kind[] = MODELS[model];
  return kinds.includes(kind);
}

export function set(changes: Partial<State>, gesture?: string): void {
  store.edit((state) => Object.assign(state, changes), gesture);
}

/** The rows as a file for the Python view, if its code asks for that file. */
export async function rowsFor(code: string) {
  if (!code.includes(ROWS_FILE)) return undefined;
  const text = await python.call<string>("data.rows", store.state.value);
  return { name: ROWS_FILE, data: new TextEncoder().encode(text) };
}
