/** How many rows of each class got each action. */
import { html, nothing } from "lit-html";
import { labelWidth } from "../parts/labels";
import { markerSwatch } from "../parts/series";
import type { Score } from "./model";

const MOST_IN_A_TABLE = 20;
const MOST_MISTAKES = 12;
/** The width that the names of the columns may take before they are turned on their side. */
const ROOM = 180;
/** And before the table needs more room than the column of results has. */
const ROOM_TURNED = 430;
const PADDING = 8;

const count = (value: number) => html`<data value=${value}>${value.toLocaleString("en")}</data>`;

const widthOf = (labels: string[]) =>
  labels.reduce((sum, label) => sum + labelWidth(label) + PADDING, 0);

export const isWide = ({ actions }: Score) => actions.length > 5 || widthOf(actions) > ROOM_TURNED;

function table({ classes, actions, counts }: Score) {
  const turned = widthOf(actions) > ROOM && (actions.length > 5 || widthOf(actions) <= ROOM_TURNED);
  const look = (value: number, i: number, j: number) =>
    !value ? "none" : i === j ? "right" : i < classes.length ? "wrong" : "";
  return html`
    <table class="numbers confusion ${turned ? "turned" : ""}">
      <tr>
        <th scope="col">Truth ↓<br />Said →</th>
        ${actions.map((label) => html`<th scope="col"><span>${label}</span></th>`)}
      </tr>
      ${classes.map(
        (label, j) => html`
          <tr>
            <th scope="row">${markerSwatch(j)} ${label}</th>
            ${counts[j]?.map((value, i) => html`<td class=${look(value, i, j)}>${count(value)}</td>`)}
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
        .slice(0, MOST_MISTAKES)
        .map(
          ({ value, i, j }) =>
            html`<tr><th scope="row">${classes[j]}</th><td>${actions[i]}</td><td>${count(value)}</td></tr>`,
        )}
    </table>`;
}

export function confusion(score: Score) {
  const small = score.classes.length <= MOST_IN_A_TABLE;
  const title = small ? "Confusion" : "Commonest confusions";
  return html`
    <div class=${isWide(score) ? "wide fades" : nothing}>
      <h2>${title}</h2>
      <div class="scroller" role="group" aria-label=${title} tabindex="0">
        ${small ? table(score) : commonMistakes(score)}
      </div>
    </div>`;
}
