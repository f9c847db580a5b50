/** A decision with no Gaussians: named outcomes, and any named actions. */
import { CASES } from "../limits";
import "./style.css";
import { html, nothing } from "lit-html";
import { explanation } from "../parts/explanation";
import { figure } from "../parts/figure";
import { statistic, workbench } from "../parts/workbench";
import type { View } from "../shell/view";
import { chart, textHeight } from "./chart";
import { controls } from "./controls";
import { countTexts, formatCount, type Outcome, type Picture, picture, store } from "./model";

function card(outcome: Outcome, shown: Picture) {
  const { name, why } = outcome;
  if (!why)
    return html`<div class="card"><h2>${name}</h2><p class="note">No class gives this outcome.</p></div>`;
  return html`
    <div class="card">
      <h2>${name} → <span class="decision">${shown.actions[why.action]}</span></h2>
      ${explanation(why, shown, [[`Of ${formatCount(shown.cases)}`, countTexts(outcome)]])}
    </div>`;
}

function cards(shown: Picture) {
  return html`<div class="cards">${shown.outcomes.map((outcome) => card(outcome, shown))}</div>`;
}

function totals({ test }: Picture) {
  if (!test) return html`<p class="note">The risk is infinite, with or without the test.</p>`;
  const advice =
    test.worth === 0
      ? "No outcome leads to a better one, so the test is worth nothing."
      : "The test pays if it costs less than its worth, in the units of the losses.";
  return html`
    <div class="headline">
      <dl class="statistics worth">
        ${statistic("blind-risk", "Risk without the test", test.riskWithout)}
        ${statistic("bayes-risk", "Risk with the test", test.riskWith)}
        ${statistic("test-worth", "The test is worth", test.worth)}
        ${statistic("perfect-worth", "A perfect test is worth", test.perfect)}
      </dl>
      <p class="note">Without the test, the best action is <b>${test.actionWithout}</b>. ${advice}</p>
    </div>`;
}

function template() {
  const shown = picture.result.value;
  const height = shown ? textHeight(shown) / 16 : 6;
  const cases = figure({
    id: "cases",
    title: `Out of ${formatCount(CASES)} cases`,
    caption: "One square each.",
    draw: (size) => (shown ? chart(shown, size) : nothing),
  });
  return workbench({
    stage: html`<div style="--captions: ${height}rem">${cases}</div>`,
    controls: controls(),
    readings: shown ? [totals(shown), cards(shown)] : nothing,
    queries: [picture],
  });
}

export const table: View = { id: store.view, title: "Decision table", template };
