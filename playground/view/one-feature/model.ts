/** The state and the answers that playground/engine/one_feature describes. */
import type { Typed } from "../parts/fields";
import type { Point } from "../parts/handle";
import type { Stakes } from "../parts/stakes";
import { Query } from "../shell/query";
import { Store } from "../shell/view";

export type Rule = "prior" | "ml" | "map" | "risk" | "hand";

/** The cuts of a rule, and the index of the action before, between and after them. */
export interface Hand {
  cuts: Typed[];
  actions: number[];
}

export interface State extends Stakes {
  feature: string | null;
  means: Typed[];
  variances: Typed[];
  rule: Rule;
  /** The rule made by hand, which is kept while another is on show. */
  hand: Hand | null;
  window: Point | null;
}

export interface Roc {
  falseAlarm: number[];
  detection: number[];
  area: number;
  best: Point;
}

/** One row for each class or action, over `x`. Null is an infinite value. */
export type Curves = (number | null)[][];

export interface Picture {
  classes: string[];
  actions: string[];
  window: Point;
  x: number[];
  weighted: Curves;
  errors: Curves;
  rejected: Curves;
  posteriors: Curves;
  risks: Curves;
  bells: { mean: number; spread: number; peak: number; shoulder: number }[];
  cuts: number[];
  /** The index of the action before, between and after the cuts. */
  taken: number[];
  best: Pick<Picture, "cuts" | "taken">;
  risk: number | null;
  bayesRisk: number | null;
  excess: number | null;
  error: number | null;
  rejectRate: number | null;
  /** P(action | class), with a row for each class. */
  rates: number[][];
}

export const store = new Store<State>("one-feature");
export const picture = new Query<State, Picture>(store, "picture");
export const roc = new Query<State, Roc | null>(store, "roc", { slow: true });

/** Change a density, and hold the axis where it is so that the change can be seen. */
export function setDensity(key: "means" | "variances", index: number, value: Typed): void {
  store.edit((state) => {
    state[key][index] = value;
    state.window = picture.result.value?.window ?? null;
  }, `${key}-${index}`);
}

export function actionNames({ actions, classes, reject }: State): string[] {
  return [...(actions ?? classes), ...(reject.allowed ? ["reject"] : [])];
}

/** A copy of the rule on show. One made by hand has no region for an action that is now gone. */
export function ruleOnShow(state: State): Hand | undefined {
  const { rule, hand } = state;
  if (rule !== "hand" || !hand) {
    const shown = picture.result.value;
    return shown && { cuts: [...shown.cuts], actions: [...shown.taken] };
  }
  const exists = (action: number) => action < actionNames(state).length;
  const cuts = [null, ...hand.cuts].filter((_, i) => exists(hand.actions[i] ?? 0)).slice(1);
  const actions = hand.actions.filter(exists);
  return { cuts, actions: actions.length ? actions : [0] };
}

/** Take over the rule on show, and change it. */
export function editRule(edit: (hand: Hand) => void, gesture?: string): void {
  store.edit((state) => {
    const hand = ruleOnShow(state);
    if (!hand) return;
    edit(hand);
    Object.assign(state, { rule: "hand", hand });
  }, gesture);
}

export function setCut(index: number, value: Typed): void {
  editRule(({ cuts }) => cuts.splice(index, 1, value), `cut-${index}`);
}

export function setRule(rule: Rule): void {
  const shown = picture.result.value;
  store.edit((state) => {
    if (state.hand) {
      // A bad cut never goes out of sight: an empty one goes back to where it was last drawn.
      const cuts = state.hand.cuts.map((cut, i) => cut ?? shown?.cuts[i] ?? 0);
      state.hand.cuts = cuts.toSorted((a, b) => a - b);
    } else if (rule === "hand") {
      const start = shown?.cuts.length ? shown : shown?.best;
      state.hand = { cuts: start?.cuts ?? [], actions: start?.taken ?? [0] };
    }
    state.rule = rule;
  });
}
