/** The Bayes error, the boundary's equation, and the reasons for the decision at the query. */
import { html, nothing } from "lit-html";
import { explanation } from "../parts/explanation";
import { boxes, errorMessage, listBox, type Typed } from "../parts/fields";
import { formatNumber, formatShare } from "../parts/format";
import { maths } from "../parts/maths";
import { statistic } from "../parts/workbench";
import { step } from "./controls";
import { move, type Picture, picture, risks, store } from "./model";

const FUNCTIONS = {
  separate: "Quadratic discriminants (QDF)",
  shared: "Linear discriminants (LDF)",
  spherical: "Linear, by distance to each mean",
};

function numbers({ fit }: Picture) {
  const found = risks.result.value;
  const failure = Object.keys(picture.errors.value).length ? undefined : risks.errors.value.picture;
  const shrunk = html`<p class="note">Too few rows for a covariance, so the fit shrank it.</p>`;
  return html`
    <div class="headline">
      <dl class="statistics" aria-busy=${risks.busy.value}>
        ${statistic("bayes-error", "Bayes error", found?.bayesError)}
        ${statistic("bayes-risk", "Bayes risk", found?.bayesRisk)}
        ${found?.rejectRate !== undefined ? statistic("reject-rate", "Reject rate", found.rejectRate) : nothing}
        ${fit ? statistic("fitted-risk", "True risk of the fit", found?.fittedRisk, "worse") : nothing}
      </dl>
      ${fit?.shrunk ? shrunk : nothing} ${errorMessage("risks-error", failure)}
    </div>`;
}

function equation({ boundary, plane: { actions } }: Picture) {
  const pairs = actions.flatMap((_, b) =>
    actions.slice(0, b).map((_, a) => [a, b] as [number, number]),
  );
  const name = ([a, b]: [number, number]) => `${actions[a]} and ${actions[b]}`;
  const chosen = pairs.findIndex((pair) => `${pair}` === `${boundary.pair}`);
  const picker = listBox("Boundary between", pairs.map(name), chosen, (index) =>
    store.edit((state) => Object.assign(state, { pair: pairs[index] })),
  );
  return html`
    <div class="boundary">
      <h2>Boundary: <span id="shape">${boundary.shape}</span></h2>
      ${pairs.length > 1 ? picker : nothing}
      <div id="equation" data-tex=${boundary.tex ?? nothing}>${boundary.tex ? maths(boundary.tex) : nothing}</div>
      <p class="note">${FUNCTIONS[store.state.value.covariance]}</p>
    </div>`;
}

function query({ why, plane }: Picture) {
  const fields = store.state.value.query.map((value, feature) => ({
    id: `query-${feature}`,
    name: `query ${feature + 1}`,
    control: "query",
    value,
    step: step(feature),
    onInput: (value: Typed) =>
      move((state) => state.query.splice(feature, 1, value), `query-${feature}`),
  }));
  return html`
    <div id="query">
      <h2>At the query point: <span id="decision">${plane.actions[why.action]}</span></h2>
      ${boxes("Point", fields, picture.errors.value)}
      ${explanation(why, plane, [
        ["Prior", why.priors.map((_, j) => formatShare(why.priors, j))],
        ["Density", why.likelihoods.map((value) => formatNumber(value, 3))],
      ])}
    </div>`;
}

export function readings(shown: Picture) {
  return [numbers(shown), equation(shown), query(shown)];
}
