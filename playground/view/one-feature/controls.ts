/** The rule, each class's density and prior, and the losses. */
import { html, nothing } from "lit-html";
import type { Errors } from "../../worker/client";
import { MOST_CUTS } from "../limits";
import {
  boxes,
  choice,
  errorMessage,
  group,
  listBox,
  numberBox,
  type Typed,
  textBox,
} from "../parts/fields";
import { snap } from "../parts/handle";
import { icon, iconButton } from "../parts/icons";
import { classGroup, lossControls } from "../parts/stakes";
import {
  actionNames,
  editRule,
  type Hand,
  picture,
  type Rule,
  ruleOnShow,
  setCut,
  setDensity,
  setRule,
  store,
} from "./model";

const RULES: Record<Rule, [label: string, meaning: string]> = {
  prior: ["Prior", "Always says the commonest class."],
  ml: ["ML", "Says the class of greatest likelihood."],
  map: ["MAP", "Says the class of greatest posterior."],
  risk: ["Min risk", "Takes the action of least expected loss."],
  hand: ["By hand", "Cuts where you say. Dotted is the best."],
};

/** About a hundredth of the axis, as a power of ten. */
function step(): number {
  const [first, last] = picture.result.value?.window ?? [0, 10];
  return 10 ** Math.round(Math.log10((last - first) / 100));
}

/** Cut the last region half way to the end of the axis, and take the next action beyond it. */
function addCut({ cuts, actions }: Hand): void {
  const [first, last] = picture.result.value?.window ?? [0, 10];
  const from = cuts.findLast((cut) => cut !== null) ?? first;
  cuts.push(snap(Math.max((from + last) / 2, from + step()), step()));
  actions.push(((actions.at(-1) ?? 0) + 1) % actionNames(store.state.value).length);
}

/** A row for each region: its action, and the cut at which it ends. */
function regionRows({ cuts, actions }: Hand, errors: Errors) {
  const names = actionNames(store.state.value);
  const picker = (i: number) =>
    listBox(`action in region ${i + 1}`, names, actions[i] ?? 0, (action) =>
      editRule((hand) => hand.actions.splice(i, 1, action)),
    );
  const row = (value: Typed, i: number) => {
    const [id, name] = [`cut-${i}`, cuts.length > 1 ? `cut ${i + 1}` : "cut"];
    const remove = (hand: Hand) => {
      hand.cuts.splice(i, 1);
      hand.actions.splice(i + 1, 1);
    };
    return html`
      <div class="row">
        ${picker(i)}
        <label for=${id}>up to</label>
        ${numberBox({
          id,
          name,
          value,
          step: step(),
          refusedBy: errors[id] && `${id}-error`,
          onInput: (typed) => setCut(i, typed),
        })}
        ${iconButton("close", `Remove ${name}`, () => editRule(remove))}
      </div>
      ${errorMessage(`${id}-error`, errors[id])}`;
  };
  return html`
    ${cuts.map(row)}
    <div class="row">
      ${picker(cuts.length)}
      <span class="above">${cuts.length ? "above" : "always"}</span>
      <button class="button small" ?disabled=${cuts.length >= MOST_CUTS}
        @click=${() => editRule(addCut)}>${icon("plus")} Add a cut</button>
    </div>`;
}

function ruleControls(errors: Errors) {
  const { rule, actions } = store.state.value;
  // The first three rules name a class, which a loss with other actions does not allow.
  const offered = Object.entries(RULES).slice(actions ? 3 : 0);
  const options = Object.fromEntries(offered.map(([key, [label]]) => [key, label]));
  const shown = ruleOnShow(store.state.value);
  return group(
    "Rule",
    html`
      ${choice("Rule", options, rule, (next) => setRule(next as Rule))}
      <p class="note">${RULES[rule][1]}</p>
      <div class="cuts">${shown ? regionRows(shown, errors) : nothing}</div>`,
  );
}

function densityControls(index: number, errors: Errors) {
  const state = store.state.value;
  const field = (key: "means" | "variances", what: string, step: number) => ({
    id: `${what}-${index}`,
    name: `${state.classes[index]} ${what}`,
    value: state[key][index] ?? null,
    step,
    onInput: (value: number | null) => setDensity(key, index, value),
  });
  const variance = { ...field("variances", "variance", 10 * step() ** 2), label: "Variance" };
  return boxes("Mean", [field("means", "mean", step()), variance], errors);
}

function featureControls() {
  const rename = (name: string) =>
    store.edit((state) => {
      state.feature = name.trim() ? name : null;
    }, "feature");
  return group("Feature", textBox("name of the feature", store.state.value.feature ?? "", rename));
}

export function controls() {
  const errors = picture.errors.value;
  return html`
    ${ruleControls(errors)}
    ${store.state.value.classes.map((_, i) => classGroup(store, i, errors, densityControls(i, errors)))}
    ${lossControls(store, errors)}
    ${featureControls()}`;
}
