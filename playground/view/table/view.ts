/** A decision with no Gaussians: named outcomes, and any named actions. */
import { CASES } from "../limits";
import "./style.css";
import { html, nothing } from "lit-html";
import { explanation } from "../parts/explanation";
import { figure } from "../parts/figure";
import { statistic, workbench } from "../parts/workbench";
import type { View } from "../shell/view";
import { CAPTION, chart, GAP } from "./chart";
import { controls } from "./controls";
import { formatCount, type Outcome, type Picture, picture, store } from "./model";

function card({ name, counts, why }: Outcome, shown: Picture) {
  if (!why)
    return html`<div class="card"><h2>${name}</h2><p class="note">No class gives this outcome.</p></div>`;
  const texts = counts.map((count, j) =>
    count || !why.posteriors[j] ? formatCount(count) : "< 1",
  );
  return html`
    <div class="card">
      <h2>${name} → <span class="decision">${shown.actions[why.action]}</span></h2>
      ${explanation(why, shown, [[`Of ${formatCount(shown.cases)}`, texts]])}
    </div>`;
}

function cards(shown: Picture) {
  return html`<div class="cards">${shown.outcomes.map((outcome) => card(outcome, shown))}</div>`;
}

function totals({ bayesRisk, blindRisk }: Picture) {
  return html`
    <dl class="statistics headline">
      ${statistic("bayes-risk", "Bayes risk", bayesRisk)}
      ${statistic("blind-risk", "Risk from priors alone", blindRisk)}
    </dl>`;
}

function template() {
  const shown = picture.result.value;
  const height = ((shown?.outcomes.length ?? 2) * (CAPTION + GAP)) / 16;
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
