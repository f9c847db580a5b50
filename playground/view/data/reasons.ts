/** Why one row got its decision. */
import { html, nothing } from "lit-html";
import { explanation } from "../parts/explanation";
import { errorMessage, numberBox } from "../parts/fields";
import { figure } from "../parts/figure";
import { formatTick } from "../parts/format";
import { weightBars } from "./charts";
import { datesOf } from "./engine";
import { type Reasons, type Score, set, store, type Weight } from "./model";
import { dateOf, spelledDate } from "./reader/days";

/** A column with its value. A text is too long for a label, so it stands beneath the chart. */
function labelOf({ name, value }: Weight): string {
  if (value === "" || (value !== null && isText(name))) return name;
  if (typeof value !== "number") return `${name}: ${value ?? "missing"}`;
  const dated = datesOf(store.state.value.source).includes(name);
  return `${name}: ${dated ? spelledDate(dateOf(value)) : formatTick(Number(value.toPrecision(10)))}`;
}

const isText = (name: string) =>
  store.state.value.columns.some((column) => column.name === name && column.kind === "text");

function sentence({ row, use, truth, action, why }: Reasons, { actions }: Score) {
  const [best, number] = [actions[why.action], row.toLocaleString("en")];
  return html`
    <b>The decision for row ${number} is “${action}”.</b>
    ${action === best ? "It has the least risk." : `“${best}” has less risk, but the limit gave its places to rows that gain more.`}
    ${truth === null ? "The row has no label." : `The row was ${use}, and its label is “${truth}”.`}`;
}

export function reasons(shown: Reasons, score: Score) {
  const [{ row }, total] = [store.state.value, score.trained + score.held + score.unlabelled];
  const evidence = shown.weights.map((each) => ({ label: labelOf(each), weight: each.weight }));
  evidence.push({ label: "the starting point and all else", weight: shown.rest });
  const texts = shown.weights.filter(({ name, value }) => value && isText(name));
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
    <div class="reasons" style="--figure-height: ${Math.min(20, 4 + 3 * evidence.length)}rem">
      ${figure({
        id: "weights",
        title: "What weighed most",
        draw: (size) => weightBars(evidence, shown.rivals, score.classes, size),
      })}
      ${score.classes.length <= 20 ? html`<div class="fades">${explanation(shown.why, score, [])}</div>` : nothing}
    </div>
    ${texts.map(({ name, value }) => html`<p class="note text fades"><b>${name}:</b> ${value}</p>`)}`;
}
