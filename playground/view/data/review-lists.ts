/** The review's two lists, a page at a time: every column, and every row that was skipped. */
import { computed, type Signal, signal } from "@preact/signals-core";
import { html, nothing } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { checkbox } from "../parts/fields";
import { choose, draft, type Review } from "./draft";
import { type Chosen, counted, quoted } from "./reader/choices";
import type { Heading } from "./reader/table";

export const KINDS = { number: "numbers", date: "dates", name: "names", text: "text" };
export type Changed = { target: HTMLInputElement };

const PAGE = 40;
const [columnPage, rowPage, search] = [signal(0), signal(0), signal("")];

computed(() => draft.value?.copy).subscribe(() => {
  [columnPage.value, rowPage.value, search.value] = [0, 0, ""];
});

export function chooseFor(names: string[], changes: Omit<Chosen, "name">): void {
  const all = new Map(draft.value?.choices.columns?.map((each) => [each.name, each]));
  for (const name of names) all.set(name, { ...all.get(name), name, ...changes });
  void choose({ columns: [...all.values()] });
}

/** The items of one page, and the buttons that turn it. */
function paged<Item>(items: Item[], page: Signal<number>, noun: string): [Item[], unknown] {
  const last = Math.max(0, Math.ceil(items.length / PAGE) - 1);
  const now = Math.min(page.value, last);
  const shown = items.slice(now * PAGE, (now + 1) * PAGE);
  const turn = (title: string, to: number) => html`
    <button class="button small" aria-label="${title} ${noun}s" aria-disabled=${to < 0 || to > last}
      @click=${() => (page.value = Math.max(0, Math.min(last, to)))}>${title}</button>`;
  const pager = html`
    <div class="row pager">
      <span>${now * PAGE + 1} to ${now * PAGE + shown.length} of ${counted(items.length, noun)}</span>
      ${turn("Previous", now - 1)} ${turn("Next", now + 1)}
    </div>`;
  return [shown, last ? pager : nothing];
}

function columnRow(column: Heading, isLabel: boolean, chosen: Partial<Chosen> = {}) {
  const { name, kind, examples, distinct, missing, unit, reason, odd, alike, mark, asks } = column;
  const set = (changes: Omit<Chosen, "name">) => chooseFor([name], changes);
  const [used, shownKind] = [chosen.used ?? column.useful, isLabel ? kind : (chosen.kind ?? kind)];
  const facts = [
    unit && `in ${unit}`,
    `${distinct.toLocaleString("en")} distinct`,
    missing && `${missing.toLocaleString("en")} missing`,
  ];
  const fate = kind === "number" || kind === "date" ? "They count as missing." : "";
  return html`
    <li class=${isLabel ? "label" : used ? "" : "unused"}>
      ${isLabel ? html`<b class="check">${name}</b>` : checkbox(html`<b>${name}</b>`, used, (used) => set({ used }))}
      ${
        isLabel
          ? html`<span class="kind">the label</span>`
          : html`
            <select aria-label="Kind of ${name}" @change=${({ target }: Changed) => set({ kind: target.value as Chosen["kind"] })}>
              ${Object.entries(KINDS).map(([value, title]) => html`<option value=${value} .selected=${live(value === shownKind)}>${title}</option>`)}
            </select>`
      }
      <div>
        <p class="examples">${examples.map((value) => html`<span>${value}</span> `)}</p>
        <p class="note">
          ${facts.filter(Boolean).join(", ")}.
          ${reason && !isLabel ? html`<strong>${reason}</strong>` : nothing}
          ${odd && !asks ? `${odd} ${fate}` : nothing}
        </p>
        ${alike && !asks ? checkbox(`Merge ${alike}`, Boolean(chosen.merged), (merged) => set({ merged })) : nothing}
        ${mark ? checkbox(`${quoted(mark)} is a name, not a missing value`, Boolean(chosen.literal), (literal) => set({ literal })) : nothing}
      </div>
    </li>`;
}

export function columnList({ table: { columns, label }, choices }: Review) {
  const given = new Map(choices.columns?.map((each) => [each.name, each]));
  const found = columns.filter(({ name }) =>
    name.toLowerCase().includes(search.value.toLowerCase()),
  );
  const [shown, pager] = paged(found, columnPage, "column");
  const tick = (used: boolean) => () =>
    chooseFor(
      found.map(({ name }) => name),
      { used },
    );
  const find = ({ target }: Changed) => {
    [search.value, columnPage.value] = [target.value, 0];
  };
  const used = columns.filter(({ useful }, j) => useful && j !== label).length;
  return html`
    <div class="row heading">
      <h3>Columns <span>${used.toLocaleString("en")} used</span></h3>
      ${columns.length > PAGE ? html`<input type="text" aria-label="Find a column" placeholder="Find a column" .value=${live(search.value)} @input=${find} />` : nothing}
      <button class="button small" @click=${tick(true)}>Tick ${search.value ? "these" : "all"}</button>
      <button class="button small" @click=${tick(false)}>Untick ${search.value ? "these" : "all"}</button>
    </div>
    <ul class="preview">${shown.map((each) => columnRow(each, each === columns[label], given.get(each.name)))}</ul>
    ${found.length ? pager : html`<p class="note">No column has that name.</p>`}`;
}

export function skippedList({ table: { skipped }, choices: { restored = [] } }: Review) {
  if (!skipped.length) return nothing;
  const [shown, pager] = paged(skipped, rowPage, "row");
  const take = (number: number) => (back: boolean) =>
    choose({ restored: back ? [...restored, number] : restored.filter((each) => each !== number) });
  return html`
    <div class="row heading"><h3>Skipped rows <span>Tick a row to take it back.</span></h3></div>
    <ul class="skipped">
      ${shown.map(
        ({ number, text, reason }) => html`
          <li>
            ${checkbox(html`<b>Row ${number}</b>`, restored.includes(number), take(number))}
            <div><p>${text}</p><p class="note">${reason}</p></div>
          </li>`,
      )}
    </ul>
    ${pager}`;
}
