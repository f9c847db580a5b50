/** The covariances' form, the samples, each class's density and prior, and the losses. */

import { html, nothing } from "lit-html";
import type { Errors } from "../../worker/client";
import { FEWEST_SAMPLES, MOST_CLASSES, MOST_SAMPLES } from "../limits";
import {
  boxes,
  checkbox,
  choice,
  errorMessage,
  group,
  slider,
  type Typed,
  textBox,
} from "../parts/fields";
import { type Point, snap } from "../parts/handle";
import { icon, iconButton } from "../parts/icons";
import { addClass, classGroup, lossControls, removeClass } from "../parts/stakes";
import {
  type Cov,
  covOf,
  move,
  picture,
  type Sharing,
  type State,
  setCov,
  setSharing,
  store,
} from "./model";

const SHARING: Record<Sharing, string> = {
  separate: "Separate",
  shared: "Shared",
  spherical: "Spherical",
};
/** The stops of the slider for the number of samples. */
const COUNTS = [
  FEWEST_SAMPLES,
  ...[3, 5, 10, 20, 50, 100, 200, 500, 1000, 2000].filter(
    (n) => FEWEST_SAMPLES < n && n < MOST_SAMPLES,
  ),
  MOST_SAMPLES,
];

/** About a tenth of a feature's standard deviation, as a power of ten. */
export function step(feature: number): number {
  const variance = picture.result.value?.covs[0]?.[2 * feature] ?? 1;
  return 10 ** Math.round(Math.log10(variance) / 2 - 1);
}

function covBoxes(index: number, owner: string, errors: Errors) {
  const { covariance } = store.state.value;
  const control = covariance === "separate" ? `cov-${index}` : "cov";
  const field = (entry: number, name: string, next: (value: Typed) => Cov) => ({
    id: `${control}-${entry}`,
    name: `${owner} ${name}`,
    control,
    value: covOf(index)[entry] ?? null,
    step: 10 * step(entry > 1 ? 1 : 0) * step(entry > 0 ? 1 : 0),
    onInput: (value: Typed) => setCov(index, next(value), `${control}-${entry}`),
  });
  if (covariance === "spherical") {
    return boxes("Variance", [field(0, "variance", (value) => [value, 0, value])], errors);
  }
  const entries = ["variance 1", "covariance", "variance 2"].map((name, entry) => ({
    ...field(entry, name, (value) => covOf(index).with(entry, value) as Cov),
    label: html`Σ<sub>${["11", "12", "22"][entry]}</sub>`,
  }));
  return boxes("", entries, errors);
}

function covarianceControls(errors: Errors) {
  const { covariance, whiten } = store.state.value;
  const setWhiten = (whiten: boolean) =>
    store.edit((state) => Object.assign(state, { whiten, window: null }));
  return group("Covariance", [
    choice("Covariance", SHARING, covariance, setSharing),
    covariance === "separate"
      ? nothing
      : html`<div class="common">${covBoxes(0, "common", errors)}</div>`,
    checkbox(
      covariance === "separate" ? "Whiten the mean covariance" : "Whiten",
      whiten,
      setWhiten,
    ),
  ]);
}

function sampleControls(errors: Errors) {
  const { shown, count, seed } = store.state.value.samples;
  const set = (changes: Partial<State["samples"]>, gesture?: string) =>
    store.edit((state) => Object.assign(state.samples, changes), gesture);
  const place = COUNTS.findLastIndex((least) => least <= (count ?? 0));
  const size = slider({
    id: "samples",
    label: "Per class",
    name: "samples per class",
    value: count,
    step: 1,
    range: [0, COUNTS.length - 1],
    error: errors.samples,
    onInput: (count) => set({ count }, "samples"),
    track: {
      value: Math.max(place, 0),
      step: 1,
      onInput: (i) => set({ count: COUNTS[i ?? 0] }, "samples"),
    },
  });
  const again = html`<button class="button small" @click=${() => set({ seed: seed + 1 })}>Draw again</button>`;
  return html`
    <div class="group">
      <div class="row spread">
        ${checkbox("Fit to samples", shown, (shown) => set({ shown, count: errors.samples ? 10 : count }))} ${shown ? again : nothing}
      </div>
      ${shown ? size : nothing}
    </div>`;
}

function classControls(index: number, errors: Errors) {
  const { classes, means, covariance } = store.state.value;
  const label = classes[index] ?? "";
  const mean = [0, 1].map((feature) => ({
    id: `mean-${index}-${feature}`,
    name: `${label} mean ${feature + 1}`,
    control: `mean-${index}`,
    value: means[index]?.[feature] ?? null,
    step: step(feature),
    onInput: (value: Typed) =>
      move((state) => state.means[index]?.splice(feature, 1, value), `mean-${index}-${feature}`),
  }));
  const remove = () =>
    move((state) => {
      removeClass(state, index);
      state.means.splice(index, 1);
      state.covs.splice(index, 1);
    });
  return classGroup(
    store,
    index,
    errors,
    [
      boxes("Mean", mean, errors),
      covariance === "separate" ? covBoxes(index, label, errors) : nothing,
    ],
    classes.length > 2 ? iconButton("close", `Remove ${label}`, remove) : nothing,
  );
}

/** The place, among a few that are well inside the window, that is furthest from every class. */
function emptiest({ means }: State): Point {
  const shown = picture.result.value;
  if (!shown) return [0, 0];
  const [[left, right], [bottom, top]] = shown.plane.window;
  const [[a, b], [c, d]] = shown.unwhiten ?? [
    [1, 0],
    [0, 1],
  ];
  const shares = [0.2, 0.35, 0.5, 0.65, 0.8];
  const places = shares.flatMap((across) =>
    shares.map((up): Point => {
      const [u, v] = [left + across * (right - left), bottom + up * (top - bottom)];
      return [snap(a * u + b * v, step(0)), snap(c * u + d * v, step(1))];
    }),
  );
  const room = ([u, v]: Point) =>
    Math.min(
      ...means.map(([x, y]) => Math.hypot((u - (x ?? 0)) / step(0), (v - (y ?? 0)) / step(1))),
    );
  return places.reduce((best, place) => (room(place) > room(best) ? place : best));
}

function newClass(state: State): void {
  const [first = 1, , second = 1] = picture.result.value?.covs[0] ?? [];
  addClass(state);
  state.means.push(emptiest(state));
  state.covs.push([first, 0, second]);
}

function featureControls(errors: Errors) {
  const names = store.state.value.features ?? ["", ""];
  const box = (symbol: string, i: number) => {
    const id = `feature-${i}`;
    const rename = (name: string) => {
      const next = names.with(i, name) as [string, string];
      store.edit((state) => Object.assign(state, { features: next.join("") ? next : null }), id);
    };
    return html`
      <div class="boxes">
        <span>${symbol}</span>
        ${textBox(`name of feature ${i + 1}`, names[i] ?? "", rename, errors[id] && `${id}-error`)}
      </div>
      ${errorMessage(`${id}-error`, errors[id])}`;
  };
  return group("Features", ["x₁", "x₂"].map(box));
}

export function controls() {
  const errors = picture.errors.value;
  const { classes } = store.state.value;
  return html`
    ${covarianceControls(errors)} ${sampleControls(errors)}
    ${classes.map((_, index) => classControls(index, errors))}
    <div class="group">
      <button class="button small" ?disabled=${classes.length >= MOST_CLASSES} @click=${() => move(newClass)}>
        ${icon("plus")} Add a class
      </button>
    </div>
    ${lossControls(store, errors)} ${featureControls(errors)}`;
}
