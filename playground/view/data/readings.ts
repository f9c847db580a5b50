/** How the model does on the rows that it did not see. */
import { html, nothing } from "lit-html";
import { icon } from "../parts/icons";
import { markerSwatch } from "../parts/series";
import { statistic } from "../parts/workbench";
import { download } from "./files";
import { type Score, store } from "./model";
import { counted } from "./reader/cells";

const MOST_IN_A_TABLE = 12;

const count = (value: number) => html`<data value=${value}>${value.toLocaleString("en")}</data>`;

function confusion({ classes, actions, counts }: Score) {
  return html`
    <table class="numbers confusion">
      <tr>
        <th scope="col">Truth ↓ Said →</th>
        ${actions.map((label, i) => html`<th scope="col" title=${label}>${i < classes.length ? html`<span>${label}</span>${markerSwatch(i)}` : label}</th>`)}
      </tr>
      ${classes.map(
        (label, j) => html`
          <tr>
            <th scope="row" title=${label}>${markerSwatch(j)} ${label}</th>
            ${counts[j]?.map((value, i) => html`<td class=${!value ? "none" : i === j ? "right" : i < classes.length ? "wrong" : ""}>${count(value)}</td>`)}
          </tr>`,
      )}
    </table>`;
}

function commonMistakes({ classes, actions, counts }: Score) {
  const cells = counts.flatMap((row, j) =>
    row.flatMap((value, i) => (value && i !== j ? [{ value, i, j }] : [])),
  );
  return html`
    <table class="numbers">
      <tr><th scope="col">Truth</th><th scope="col">Said</th><th scope="col">Rows</th></tr>
      ${cells
        .sort((a, b) => b.value - a.value)
        .slice(0, MOST_IN_A_TABLE)
        .map(
          ({ value, i, j }) =>
            html`<tr><th scope="row">${classes[j]}</th><td>${actions[i]}</td><td>${count(value)}</td></tr>`,
        )}
    </table>`;
}

export function readings(score: Score) {
  const { trained, held, unlabelled, rejectRate } = score;
  const small = score.classes.length <= MOST_IN_A_TABLE;
  const title = small ? "Confusion" : "Commonest confusions";
  return html`
    <div>
      <h2>${held ? `On ${counted(held, "held-out row")}` : `On the ${counted(trained, "fitted row")}`}</h2>
      <dl class="statistics">
        ${statistic("mean-cost", "Mean cost", score.cost)}
        ${statistic("error-rate", "Error rate", score.errorRate)}
        ${rejectRate === null ? nothing : statistic("reject-rate", "Reject rate", rejectRate)}
      </dl>
      <p class="note">
        ${held ? `Fitted to the other ${trained.toLocaleString("en")}.` : "None is held out, so these flatter the model."}
        ${unlabelled ? `The download also decides ${counted(unlabelled, "row")} with no label.` : nothing}
      </p>
      ${score.warnings.map((text) => html`<p class="error">${text}</p>`)}
    </div>
    <div>
      <h2>${title}</h2>
      <div class="scroller" role="group" aria-label=${title} tabindex="0">
        ${small ? confusion(score) : commonMistakes(score)}
      </div>
    </div>
    <div>
      <button class="button" @click=${download}>${icon("save")} Download the decisions</button>
      ${store.state.value.credit ? html`<p class="note">Data: ${store.state.value.credit}</p>` : nothing}
    </div>`;
}
