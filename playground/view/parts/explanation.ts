/** What `explain` says of one decision: from the priors to the risk of each action. */
import { html, nothing } from "lit-html";
import { formatNumber, formatShare } from "./format";
import { markerSwatch } from "./series";

/** playground/engine/explaining.py writes this. Actions are given by index. */
export interface Explanation {
  priors: number[];
  likelihoods: (number | null)[];
  posteriors: number[];
  risks: (number | null)[];
  action: number;
  runnerUp: number | null;
  margin: number | null;
}

export interface Labels {
  classes: string[];
  actions: string[];
}

/** `columns` come before the posterior: each is a heading, and a text for each class. */
export function explanation(
  why: Explanation,
  { classes, actions }: Labels,
  columns: [string, string[]][],
) {
  const value = (kind: string, value: number | null = null, text = formatNumber(value, 3)) =>
    html`<td><data class=${kind} value=${value ?? "Infinity"}>${text}</data></td>`;
  const verdict = (i: number) => {
    if (i === why.action) return why.margin === 0 ? "chosen, in a tie" : "chosen";
    return i === why.runnerUp && why.margin ? `${formatNumber(why.margin, 3)} more` : "";
  };
  return html`
    <div class="explanation scroller" tabindex="0">
      <table class="numbers">
        <tr>
          <th scope="col">Class</th>
          ${columns.map(([heading]) => html`<th scope="col">${heading}</th>`)}
          <th scope="col">Posterior</th>
        </tr>
        ${classes.map(
          (label, j) => html`
            <tr>
              <th scope="row">${markerSwatch(j)} ${label}</th>
              ${columns.map(([, texts]) => html`<td>${texts[j]}</td>`)}
              ${value("posterior", why.posteriors[j], formatShare(why.posteriors, j))}
            </tr>`,
        )}
      </table>
      <table class="numbers">
        <tr><th scope="col" colspan="2">Action</th><th scope="col">Risk</th></tr>
        ${actions.map(
          (label, i) => html`
            <tr class=${i === why.action ? "chosen" : nothing}>
              <th scope="row">${classes.includes(label) ? markerSwatch(classes.indexOf(label)) : nothing} ${label}</th>
              <td class="verdict">${verdict(i)}</td>
              ${value("risk", why.risks[i])}
            </tr>`,
        )}
      </table>
    </div>`;
}
