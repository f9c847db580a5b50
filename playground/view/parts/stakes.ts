/** Priors, losses and the reject cost, which every view edits in the same way. */
import { html, nothing } from "lit-html";
import type { Errors } from "../../worker/client";
import type { Store } from "../shell/view";
import { checkbox, errorMessage, group, numberBox, slider, type Typed, textBox } from "./fields";
import { markerSwatch, series } from "./series";

/** playground/engine/stakes.py describes the same shape. */
export interface Stakes {
  classes: string[];
  priors: Typed[];
  /** Null where the actions are to name the classes. "reject" is never among them. */
  actions: string[] | null;
  /** `loss[i][j]` is the cost of action i when the truth is j. */
  loss: (Typed | "inf")[][];
  reject: { allowed: boolean; cost: Typed };
}

const USUAL_REJECT_COST = 0.2;

/** Set one of several shares, and let the others divide the rest as they did before. */
export function setShare(shares: Typed[], index: number, value: Typed): void {
  shares[index] = value;
  if (value === null || value < 0 || value > 1) return;
  const weights = shares.map((share, i) => (i === index ? 0 : Math.max(share ?? 0, 0)));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  weights.forEach((weight, i) => {
    const part = total ? weight / total : 1 / (shares.length - 1);
    if (i !== index) shares[i] = Number(((1 - value) * part).toPrecision(12));
  });
}

/** Set a share so that a column typed from the top keeps what was typed: those below give way. */
export function typeShare(shares: Typed[], index: number, value: Typed): void {
  const sum = (some: Typed[]) => some.reduce((total: number, share) => total + (share ?? 0), 0);
  const below = shares.slice(index + 1);
  const rest = Number((1 - sum(shares.slice(0, index)) - (value ?? 0)).toFixed(12));
  if (
    value === null ||
    value < 0 ||
    rest < 0 ||
    !below.length ||
    shares.some((share, i) => i !== index && (share === null || share < 0))
  ) {
    setShare(shares, index, value);
    return;
  }
  const part = (share: Typed) => (sum(below) ? (share ?? 0) / sum(below) : 1 / below.length);
  const shared = below.map((share) => Number((rest * part(share)).toPrecision(12)));
  shares.splice(index, shares.length, value, ...shared);
}

/** What a share's control does. After a share of 1, the others take the proportions they last had. */
export function shareSetter<State extends Stakes>(
  store: Store<State>,
  shares: (state: State) => Typed[],
  index: number,
  gesture: string,
  rule = typeShare,
) {
  return (value: Typed) =>
    store.revise((state) => {
      const now = shares(state);
      const alike = (each: State) =>
        `${each.classes}` === `${state.classes}` && shares(each).length === now.length;
      const divided = (some: Typed[]) => some.some((share, i) => i !== index && share);
      const last = [state, ...store.past()].filter(alike).map(shares).find(divided) ?? now;
      now.splice(0, now.length, ...last);
      rule(now, index, value);
    }, gesture);
}

/** A label such as "class 3" that is not yet taken. */
export function freshLabel(kind: string, taken: string[]): string {
  let number = taken.length + 1;
  while (taken.includes(`${kind} ${number}`)) number++;
  return `${kind} ${number}`;
}

export function addClass(stakes: Stakes): void {
  const count = stakes.classes.length;
  stakes.classes.push(freshLabel("class", stakes.classes));
  setShare(stakes.priors, stakes.priors.push(0) - 1, 1 / (count + 1));
  for (const row of stakes.loss) row.push(1);
  if (!stakes.actions) stakes.loss.push([...Array(count).fill(1), 0]);
}

export function removeClass(stakes: Stakes, index: number): void {
  setShare(stakes.priors, index, 0);
  for (const list of [stakes.classes, stakes.priors, ...stakes.loss]) list.splice(index, 1);
  if (!stakes.actions) stakes.loss.splice(index, 1);
}

export function priorSlider<State extends Stakes>(
  store: Store<State>,
  index: number,
  errors: Errors,
) {
  const { classes, priors } = store.state.value;
  const id = `prior-${index}`;
  const setBy = (rule: typeof setShare) =>
    shareSetter(store, (state) => state.priors, index, id, rule);
  return slider({
    id,
    label: "Prior",
    name: `${classes[index]} prior`,
    value: priors[index] ?? null,
    range: [0, 1],
    step: 0.01,
    error: errors[id],
    onInput: setBy(typeShare),
    track: { value: priors[index] ?? null, step: 0.01, onInput: setBy(setShare) },
  });
}

/** The box for one label of a list in the state. Its complaint is `errors["<kind>-<index>"]`. */
export function nameBox<State>(
  store: Store<State>,
  kind: string,
  list: (state: State) => string[],
  index: number,
  errors: Errors,
) {
  const id = `${kind}-${index}`;
  const rename = (name: string) => store.edit((state) => list(state).splice(index, 1, name), id);
  const value = list(store.state.value)[index] ?? "";
  return textBox(`name of ${kind} ${index + 1}`, value, rename, errors[id] && `${id}-error`);
}

/** A class's name and prior, above the controls of its density. */
export function classGroup<State extends Stakes>(
  store: Store<State>,
  index: number,
  errors: Errors,
  density: unknown,
  tools: unknown = nothing,
) {
  const name = nameBox(store, "class", (state) => state.classes, index, errors);
  const complaint = errorMessage(`class-${index}-error`, errors[`class-${index}`]);
  return group(
    html`<span class="row">${markerSwatch(index)} ${name} ${tools}</span>`,
    [complaint, priorSlider(store, index, errors), density],
    series(index),
  );
}

export function lossBox<State extends Stakes>(
  store: Store<State>,
  i: number,
  j: number,
  errors: Errors,
) {
  const { classes, actions, loss } = store.state.value;
  const [id, cost] = [`loss-${i}-${j}`, loss[i]?.[j] ?? null];
  return numberBox({
    id,
    name: `loss of ${(actions ?? classes)[i]} when the truth is ${classes[j]}`,
    value: cost === "inf" ? null : cost,
    placeholder: cost === "inf" ? "∞" : undefined,
    step: 1,
    refusedBy: errors.loss && cost === null ? "loss-error" : undefined,
    onInput: (value) => store.edit((state) => void state.loss[i]?.splice(j, 1, value), id),
  });
}

export function rejectControls<State extends Stakes>(store: Store<State>, errors: Errors) {
  const { reject } = store.state.value;
  const set = (allowed: boolean, cost: Typed, gesture?: string) =>
    store.edit((state) => {
      state.reject = { allowed, cost };
    }, gesture);
  // A bad value never goes out of sight, where it could not be mended.
  const usable = reject.cost !== null && reject.cost >= 0 ? reject.cost : USUAL_REJECT_COST;
  const cost = slider({
    id: "reject-cost",
    label: "Cost",
    name: "reject cost",
    value: reject.cost,
    range: [0, 1],
    step: 0.01,
    error: errors["reject-cost"],
    onInput: (value) => set(true, value, "reject-cost"),
  });
  return html`
    ${checkbox("Allow rejection", reject.allowed, (allowed) => set(allowed, usable))}
    ${reject.allowed ? cost : nothing}`;
}

export function lossControls<State extends Stakes>(store: Store<State>, errors: Errors) {
  const { classes, actions } = store.state.value;
  const table = html`
    <div class="scroller">
      <table class="grid">
        <tr>
          <th scope="col" class="corner">Truth:</th>
          ${classes.map((label) => html`<th scope="col" title=${label}>${label}</th>`)}
        </tr>
        ${(actions ?? classes).map(
          (action, i) => html`
            <tr>
              <th scope="row" title=${action}>${actions ? "" : "say "}${action}</th>
              ${classes.map((_, j) => html`<td>${lossBox(store, i, j, errors)}</td>`)}
            </tr>`,
        )}
      </table>
    </div>`;
  return group("Loss", [
    table,
    errorMessage("loss-error", errors.loss),
    rejectControls(store, errors),
  ]);
}
