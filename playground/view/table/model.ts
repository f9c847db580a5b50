/** The state and the answers that playground/engine/table describes. */
import type { Explanation, Labels } from "../parts/explanation";
import type { Typed } from "../parts/fields";
import type { Stakes } from "../parts/stakes";
import { Query } from "../shell/query";
import { Store } from "../shell/view";

export interface State extends Stakes {
  actions: string[];
  outcomes: string[];
  /** `likelihoods[j][k]` is the chance of outcome k in class j. */
  likelihoods: Typed[][];
}

export interface Outcome {
  name: string;
  /** The cases of each class, out of `Picture.cases`, rounded so that they add up. */
  counts: number[];
  /** Null for an outcome that never happens. */
  why: Explanation | null;
}

export interface Picture extends Labels {
  cases: number;
  outcomes: Outcome[];
  /** Null if the risk is infinite even after the test. */
  test: Worth | null;
}

/** What it is worth to see the outcome before acting. Null is an infinite value. */
export interface Worth {
  riskWithout: number | null;
  riskWith: number;
  worth: number | null;
  /** The worth of a test that always names the class. */
  perfect: number | null;
  actionWithout: string;
}

export const store = new Store<State>("table");
export const picture = new Query<State, Picture>(store, "picture");

export const formatCount = (count: number) => count.toLocaleString("en");
export const casesOf = ({ counts }: Outcome) => counts.reduce((sum, count) => sum + count, 0);

/** An outcome's cases of each class. A few that round to none are not shown as none. */
export const countTexts = ({ counts, why }: Outcome) =>
  counts.map((count, j) => (count || !why?.posteriors[j] ? formatCount(count) : "< 1"));
