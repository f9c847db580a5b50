/** What was read from a file, for the reader to check before anything is fitted. */

import { html, nothing } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { ref } from "lit-html/directives/ref.js";
import { MOST_TABLE_CLASSES } from "../limits";
import { choice } from "../parts/fields";
import { cancel, type Draft, draft, read } from "./draft";
import { fit } from "./files";
import { working } from "./jobs";
import { counted } from "./reader/cells";
import type { Choices } from "./reader/table";

const MOST_SHOWN = { columns: 40, warnings: 5 };
export const KINDS = { number: "numbers", name: "names", text: "text" };

export const takeFocus = (element?: Element) =>
  queueMicrotask(() => (element as HTMLElement | undefined)?.focus());

function preview({ table, label }: Draft) {
  const shown = [...table.columns.entries()].filter(([j]) => j < MOST_SHOWN.columns || j === label);
  const look = (j: number) => `${table.columns[j]?.kind} ${j === label ? "label" : ""}`;
  const cell = (value: string | number | null = null) => value ?? html`<i>missing</i>`;
  return html`
    <div class="scroller" role="group" aria-label="The first rows" tabindex="0">
      <table class="numbers preview">
        <tr>
          ${shown.map(
            ([j, { name, kind, useful }]) => html`
              <th scope="col" class=${look(j)} title=${name}>
                <b>${name}</b>${j === label ? "the label" : `${KINDS[kind]}${useful ? "" : ", left out"}`}
              </th>`,
          )}
        </tr>
        ${table.preview.map((row) => html`<tr>${shown.map(([j]) => html`<td class=${look(j)}>${cell(row[j])}</td>`)}</tr>`)}
      </table>
    </div>
    ${shown.length < table.columns.length ? html`<p class="note">The first ${MOST_SHOWN.columns} columns are shown.</p>` : nothing}`;
}

export function review(file: Draft) {
  const { title, table, label, choices } = file;
  const again = (changes: Choices) => read(title, file.copy, { ...choices, ...changes });
  const option = ({ name, distinct }: (typeof table.columns)[number], j: number) => {
    const many = distinct > MOST_TABLE_CLASSES;
    return html`
      <option value=${j} .selected=${live(j === label)} ?disabled=${many || distinct < 2}>
        ${name} (${many ? `over ${MOST_TABLE_CLASSES} classes` : counted(distinct, "class")})
      </option>`;
  };
  const pick = ({ target }: { target: HTMLSelectElement }) => {
    draft.value = { ...file, label: Number(target.value) };
  };
  const moveHeader = ({ target }: { target: HTMLInputElement }) =>
    target.reportValidity() && again({ header: target.value ? target.valueAsNumber : undefined });
  const obstacle =
    table.question ??
    (label < 0 ? `Choose the label. It must have from 2 to ${MOST_TABLE_CLASSES} classes.` : null);
  const blocked = obstacle !== null || working.value !== undefined;
  return html`
    <section class="review" aria-labelledby="review-title">
      <h2 id="review-title" tabindex="-1" ${ref(takeFocus)}>
        ${title}
        <span>${counted(table.rows, "row")}, ${counted(table.columns.length, "column")}</span>
      </h2>
      <p class="notes">${table.notes.join(" ")}</p>
      ${preview(file)}
      ${table.warnings.slice(0, MOST_SHOWN.warnings).map((text) => html`<p class="error">${text}</p>`)}
      ${table.warnings.length > MOST_SHOWN.warnings ? html`<p class="error">And ${table.warnings.length - MOST_SHOWN.warnings} more like these.</p>` : nothing}
      ${obstacle ? html`<p class="error" role="alert">${obstacle}</p>` : nothing}
      <div class="options">
        <label>Label <select @change=${pick}>${label < 0 ? html`<option .selected=${live(true)} disabled>Choose a column</option>` : nothing}${table.columns.map(option)}</select></label>
        <label>
          Header row, or 0
          <input type="number" min="0" .value=${String(table.header)} @change=${moveHeader} />
        </label>
        <div>
          Decimal mark
          ${choice("Decimal mark", { point: "Point", comma: "Comma" }, table.question ? "" : table.mark, (mark) => again({ mark }))}
        </div>
        <div class="row">
          <button class="button" @click=${cancel}>Cancel</button>
          <button class="button primary" aria-disabled=${blocked} @click=${() => blocked || fit(file)}>Fit</button>
        </div>
      </div>
    </section>`;
}
