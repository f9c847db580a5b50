/** The choice of table, label, features, model and loss. */

import { html, nothing } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { MODELS, MOST_HELD_OUT, SOURCES } from "../limits";
import { checkbox, choice, errorMessage, group, listBox, slider } from "../parts/fields";
import { lossControls, rejectControls } from "../parts/stakes";
import { change, sliceOf } from "../shell/history";
import { presets } from "../shell/page";
import { datesOf } from "./engine";
import { relabel } from "./files";
import { limitControls } from "./limit";
import { type Model, picture, reads, type State, set, store } from "./model";
import { pointControls } from "./points";
import type { Kind } from "./reader/choices";
import { type Changed, KINDS } from "./review-lists";
import { listed } from "./wording";

const ABOUT: Record<Model, string> = {
  AutoClassifier: "any table",
  LDA: "one covariance",
  QDA: "a covariance each",
  RDA: "between the two",
  GaussianNB: "independent",
  NaiveBayes: "mixed",
  TextClassifier: "words",
};

export function builtIn({ source }: State) {
  const open = (name: string) => {
    const preset = presets.find((each) => each.name === name);
    if (preset) change(store.view, sliceOf(preset));
  };
  return group("Built-in data", choice("Built-in data", SOURCES, source, open));
}

function features({ source, columns, label, model }: State, error: string | undefined) {
  const tick = (j: number) => (ticked: boolean) =>
    store.edit((state) => Object.assign(state.columns[j] ?? {}, { ticked }));
  const others = [...columns.entries()].filter(([j]) => j !== label);
  const all = others.every(([, { ticked }]) => ticked);
  const tickAll = () =>
    store.edit((state) => {
      for (const [j] of others) Object.assign(state.columns[j] ?? {}, { ticked: !all });
    });
  const unread = others.flatMap(([, { name, kind, ticked }]) =>
    ticked && !reads(model, kind) ? [name] : [],
  );
  const score = picture.result.value?.score;
  const ignored = score?.model === model ? score.ignored : [];
  const dates = datesOf(source);
  const remark = (name: string, kind: Kind) =>
    [
      dates.includes(name) ? KINDS.date : kind === "number" ? "" : KINDS[kind],
      unread.includes(name) || ignored.includes(name) ? "left out" : "",
    ]
      .filter(Boolean)
      .join(", ");
  const readable = MODELS[model].map((kind) => KINDS[kind]).join(" and ");
  return group(
    html`
      <span class="row spread">
        Features <button class="button small" @click=${tickAll}>${all ? "Untick" : "Tick"} all</button>
      </span>`,
    html`
      <div class="ticks">
        ${others.map(([j, { name, kind, ticked }]) =>
          checkbox(
            html`<span title=${name}>${name}</span><small>${remark(name, kind)}</small>`,
            ticked,
            tick(j),
          ),
        )}
      </div>
      ${unread.length ? html`<p class="note unread">${model} reads only ${readable}, so it leaves out ${listed(unread)}.</p>` : nothing}
      ${ignored.length ? html`<p class="note unread">${model} leaves out ${listed(ignored)}, since ids and constant columns tell it nothing.</p>` : nothing}
      ${errorMessage("features-error", error)}`,
  );
}

function fitting(state: State, error: string | undefined) {
  const { columns, label, model, heldOut, seed, equalPriors } = state;
  const usable = (name: Model) => columns.some(({ kind }, j) => j !== label && reads(name, kind));
  const labels = columns.filter((column) => column.labels).map(({ name }) => name);
  return group("Fit", [
    html`
      <div class="boxes">
        <label for="label">Label</label>
        ${listBox("Label", labels, labels.indexOf(columns[label]?.name ?? ""), (i) => relabel(labels[i] ?? ""), "label")}
      </div>
      <div class="boxes">
        <label for="model">Model</label>
        <select id="model" @change=${({ target }: Changed) => set({ model: target.value as Model })}>
          ${(Object.keys(MODELS) as Model[]).map(
            (name) => html`
              <option value=${name} .selected=${live(name === model)} ?disabled=${!usable(name)}>
                ${name}: ${ABOUT[name]}
              </option>`,
          )}
        </select>
      </div>`,
    slider({
      id: "held-out",
      label: "Held out",
      name: "share held out",
      value: heldOut,
      range: [0, MOST_HELD_OUT],
      step: 0.05,
      error,
      onInput: (value) => set({ heldOut: value }, "held-out"),
    }),
    html`
      <div class="row spread">
        ${checkbox("Equal priors", equalPriors, (value) => set({ equalPriors: value }))}
        <button class="button small" ?disabled=${!heldOut} @click=${() => set({ seed: seed + 1 })}>Split again</button>
      </div>`,
  ]);
}

export function controls() {
  const [state, errors] = [store.state.value, picture.errors.value];
  return [
    builtIn(state),
    state.source === "points" ? pointControls() : nothing,
    fitting(state, errors["held-out"]),
    state.source === "points" ? nothing : features(state, errors.features),
    state.loss.length
      ? lossControls(store, errors)
      : group("Loss: 1 for each mistake", rejectControls(store, errors)),
    state.reject.allowed ? limitControls(errors.limit) : nothing,
  ];
}
