/** One table, with a column for each class: its prior, its likelihoods and its losses. */

import { html, nothing } from "lit-html";
import type { Errors } from "../../worker/client";
import { MOST_ACTIONS, MOST_CLASSES, MOST_OUTCOMES } from "../limits";
import { errorMessage, numberBox, type Typed } from "../parts/fields";
import { icon, iconButton } from "../parts/icons";
import { markerSwatch } from "../parts/series";
import {
  addClass,
  freshLabel,
  lossBox,
  nameBox,
  rejectControls,
  removeClass,
  setShare,
  shareSetter,
} from "../parts/stakes";
import { picture, type State, store } from "./model";

function newClass(state: State): void {
  addClass(state);
  state.likelihoods.push(state.outcomes.map(() => 1 / state.outcomes.length));
}

function newOutcome({ outcomes, likelihoods }: State): void {
  outcomes.push(freshLabel("outcome", outcomes));
  for (const shares of likelihoods) shares.push(0);
}

function newAction({ actions, classes, loss }: State): void {
  actions.push(freshLabel("action", actions));
  loss.push(classes.map(() => 1));
}

const dropClass = (j: number) => (state: State) => {
  removeClass(state, j);
  state.likelihoods.splice(j, 1);
};

const dropOutcome = (k: number) => (state: State) => {
  for (const shares of state.likelihoods) setShare(shares, k, 0);
  for (const list of [state.outcomes, ...state.likelihoods]) list.splice(k, 1);
};

const dropAction = (i: number) => (state: State) => {
  for (const list of [state.actions, state.loss]) list.splice(i, 1);
};

function adder(what: string, add: (state: State) => void, full: boolean) {
  return html`
    <button class="button small" aria-label="Add ${what}" ?disabled=${full} @click=${() => store.edit(add)}>
      ${icon("plus")} ${what}
    </button>`;
}

function remover(labels: string[], index: number, drop: (state: State) => void) {
  if (labels.length <= 2) return nothing;
  return iconButton("close", `Remove ${labels[index]}`, () => store.edit(drop));
}

function shareBox(
  id: string,
  name: string,
  shares: (state: State) => Typed[],
  index: number,
  errors: Errors,
) {
  return numberBox({
    id,
    name,
    value: shares(store.state.value)[index] ?? null,
    step: 0.01,
    refusedBy: errors[id] && `${id}-error`,
    onInput: shareSetter(store, shares, index, id),
  });
}

export function controls() {
  const errors = picture.errors.value;
  const { classes, outcomes, actions } = store.state.value;
  const cells = (cell: (label: string, j: number) => unknown) =>
    classes.map((label, j) => html`<td>${cell(label, j)}</td>`);
  const section = (title: string, meaning: string, button: unknown) => html`
    <tr class="section">
      <td colspan=${classes.length + 1}>
        <div class="row spread"><span><b>${title}</b> <span>${meaning}</span></span> ${button}</div>
      </td>
    </tr>`;
  const complaints = (...kinds: string[]) => {
    const own = Object.keys(errors).filter((id) => kinds.includes(id.split("-")[0] ?? ""));
    const messages = own.map((id) => errorMessage(`${id}-error`, errors[id]));
    return own.length ? html`<tr><td colspan=${classes.length + 1}>${messages}</td></tr>` : nothing;
  };
  const heading = (kind: "outcome" | "action", index: number, drop: (state: State) => void) => html`
    <td class="name">
      <div class="row">
        ${nameBox(store, kind, (state) => state[`${kind}s`], index, errors)}
        ${remover(store.state.value[`${kind}s`], index, drop)}
      </div>
    </td>`;
  return html`
    <div class="group scroller">
      <table class="grid sheet" style="--classes: ${classes.length}">
        ${section("Classes", "what may be true", adder("class", newClass, classes.length >= MOST_CLASSES))}
        <tr>
          <td class="name"></td>
          ${cells((_, j) => html`<div class="row">${markerSwatch(j)} ${remover(classes, j, dropClass(j))}</div>`)}
        </tr>
        <tr>
          <th scope="row">Name</th>
          ${cells((_, j) => nameBox(store, "class", (state) => state.classes, j, errors))}
        </tr>
        <tr>
          <th scope="row">Prior</th>
          ${cells((label, j) => shareBox(`prior-${j}`, `${label} prior`, (state) => state.priors, j, errors))}
        </tr>
        ${complaints("class", "prior")}
        ${section("Likelihoods", "P(outcome | class)", adder("outcome", newOutcome, outcomes.length >= MOST_OUTCOMES))}
        ${outcomes.map(
          (outcome, k) => html`
            <tr>
              ${heading("outcome", k, dropOutcome(k))}
              ${cells((label, j) =>
                shareBox(
                  `likelihood-${j}-${k}`,
                  `likelihood of ${outcome} given ${label}`,
                  (state) => state.likelihoods[j] ?? [],
                  k,
                  errors,
                ),
              )}
            </tr>`,
        )}
        ${complaints("outcome", "likelihood")}
        ${section("Losses", "of each action", adder("action", newAction, actions.length >= MOST_ACTIONS))}
        ${actions.map(
          (_, i) => html`
            <tr>${heading("action", i, dropAction(i))} ${cells((_, j) => lossBox(store, i, j, errors))}</tr>`,
        )}
        ${complaints("action", "loss")}
      </table>
    </div>
    <div class="group">${rejectControls(store, errors)}</div>`;
}
