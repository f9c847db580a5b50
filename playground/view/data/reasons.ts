/** Why one row got its decision. */
import { html, nothing } from "lit-html";
import { explanation } from "../parts/explanation";
import { errorMessage, numberBox } from "../parts/fields";
import { figure } from "../parts/figure";
import { weightBars } from "./charts";
import { type Reasons, type Score, set, store } from "./model";

function sentence({ row, use, truth, action, why }: Reasons, { actions }: Score) {
  const [best, number] = [actions[why.action], row.toLocaleString("en")];
  return html`
    <b>The decision for row ${number} is “${action}”.</b>
    ${action === best ? "It has the least risk." : `“${best}” has less risk, but the limit gave its places to rows that gain more.`}
    ${truth === null ? "The row has no label." : `The row was ${use}, and its label is “${truth}”.`}`;
}

export function reasons(shown: Reasons, score: Score) {
  const [{ row }, total] = [store.state.value, score.trained + score.held + score.unlabelled];
  const bad = row !== null && !(Number.isInteger(row) && row >= 1 && row <= total);
  return html`
    <div class="row picker">
      <label for="row">Row</label>
      ${numberBox({
        id: "row",
        name: "row to explain",
        value: row,
        placeholder: String(shown.row),
        step: 1,
        refusedBy: bad ? "row-error" : undefined,
        onInput: (value) => set({ row: value }, "row"),
      })}
      <span>of ${total.toLocaleString("en")}</span>
      <button class="button small" ?disabled=${shown.nextMistake === null} @click=${() => set({ row: shown.nextMistake })}>
        Next mistake
      </button>
    </div>
    ${errorMessage("row-error", bad ? `Enter a whole number from 1 to ${total}.` : undefined)}
    <p class="finding fades" id="row-finding">${sentence(shown, score)}</p>
    <div class="reasons">
      ${figure({
        id: "weights",
        title: "What weighed most",
        draw: (size) => weightBars(shown.weights, shown.rivals, score.classes, size),
      })}
      ${score.classes.length <= 20 ? html`<div class="fades">${explanation(shown.why, score, [])}</div>` : nothing}
    </div>`;
}
