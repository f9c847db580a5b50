/** The state and the answers that playground/engine/two_features describes. */
import type { Explanation } from "../parts/explanation";
import type { Typed } from "../parts/fields";
import type { Point } from "../parts/handle";
import type { Plane, Regions } from "../parts/plane";
import type { Stakes } from "../parts/stakes";
import { Query } from "../shell/query";
import { Store } from "../shell/view";

/** A covariance: the first variance, the covariance, and the second variance. */
export type Cov<Value = Typed> = [Value, Value, Value];
export type Sharing = "separate" | "shared" | "spherical";

export interface State extends Stakes {
  features: [string, string] | null;
  means: [Typed, Typed][];
  covs: Cov[];
  covariance: Sharing;
  /** The covariance of all the classes, unless they are separate. Null is the mean of `covs`. */
  common: Cov | null;
  whiten: boolean;
  query: [Typed, Typed];
  samples: { shown: boolean; count: Typed; seed: number };
  /** The actions whose boundary is written out. */
  pair: [number, number];
  window: [Point, Point] | null;
}

export interface Picture {
  plane: Plane;
  /** Where the means and the query are drawn, which whitening changes. */
  centres: Point[];
  queryAt: Point;
  /** The rows of the matrix that takes a drawn point back to the features. Null unless whitened. */
  unwhiten: [Point, Point] | null;
  covs: Cov<number>[];
  boundary: { pair: [number, number]; shape: string; tex: string | null };
  why: Explanation;
  fit: { model: string; regions: Regions; shrunk: boolean } | null;
}

export interface Risks {
  bayesError: number;
  bayesRisk: number | null;
  /** Left out unless rejection is allowed. */
  rejectRate?: number;
  /** Left out unless a model is fitted. */
  fittedRisk?: number | null;
}

/** The same regions on a finer grid. */
export interface Detail {
  regions: Regions;
  fit: Regions | null;
}

export const store = new Store<State>("two-features");
export const picture = new Query<State, Picture>(store, "picture");
export const risks = new Query<State, Risks>(store, "risks", { slow: true });
export const detail = new Query<State, Detail>(store, "detail", { still: true });

/** Edit the state, and hold the axes where they are so that the change can be seen. */
export function move(edit: (state: State) => void, gesture?: string): void {
  store.edit((state) => {
    edit(state);
    state.window = picture.result.value?.plane.window ?? null;
  }, gesture);
}

function isCovariance(cov: Cov | null | undefined): cov is Cov<number> {
  if (!cov || cov.includes(null)) return false;
  const [first, both, second] = cov as Cov<number>;
  return first > 0 && first * second > both ** 2;
}

/** The covariance that a class has now. The boxes need it even when there is no picture. */
export function covOf(index: number): Cov {
  const { covariance, covs, common } = store.state.value;
  if (covariance === "separate") return covs[index] ?? [null, null, null];
  const mean = (entry: number) =>
    covs.reduce((sum, cov) => sum + (cov[entry] ?? 0), 0) / covs.length;
  const [first, both, second] = common ?? [mean(0), mean(1), mean(2)];
  if (covariance === "shared") return [first, both, second];
  const variance = first === null || second === null ? null : (first + second) / 2;
  return [variance, 0, variance];
}

/** A bad covariance never goes out of sight: it takes the value that was last drawn. */
export function setSharing(next: Sharing): void {
  const usable = (cov: Cov, index: number): Cov =>
    [cov, picture.result.value?.covs[index]].find(isCovariance) ?? [1, 0, 1];
  move((state) => {
    state.covariance = next;
    state.covs = state.covs.map(usable);
    state.common = next === "separate" || !state.common ? null : usable(state.common, 0);
  });
}

export function setCov(index: number, cov: Cov, gesture: string): void {
  move((state) => {
    if (state.covariance === "separate") state.covs[index] = cov;
    else state.common = cov;
  }, gesture);
}
