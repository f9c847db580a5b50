/** What was read from a file, for the person to check and change before anything is fitted. */
import { html, nothing } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { ref } from "lit-html/directives/ref.js";
import { MOST_TABLE_CLASSES } from "../limits";
import { element } from "../shell/page";
import { cancel, choose, type Review, withLabel } from "./draft";
import { fit } from "./files";
import { counted, quoted, type Setting, type Topic } from "./reader/choices";
import type { Heading } from "./reader/table";
import { type Changed, chooseFor, columnList, skippedList } from "./review-lists";

const MOST_QUESTIONS = 5;
const TOPICS: Record<Topic, string> = {
  sheet: "Sheet",
  separator: "Separator",
  quotes: "Quotation marks",
  header: "Header",
  ragged: "Rows of another length",
  mark: "Decimal mark",
  order: "Dates",
};

export const takeFocus = (element?: Element) =>
  queueMicrotask(() => (element as HTMLElement | undefined)?.focus());

function answer(topic: Topic, value: string): void {
  // Row numbers mean something else once the rows are found another way.
  const anew = topic === "sheet" || topic === "separator" || topic === "quotes";
  const dropped = anew && { header: undefined, ragged: undefined, restored: undefined };
  void choose({ ...dropped, [topic]: value });
}

function question(text: string, answers: [string, () => void][]) {
  const button = ([title, act]: (typeof answers)[number]) => {
    const click = () => {
      act();
      element("review-title").focus({ preventScroll: true });
    };
    return html`<button class="button" @click=${click}><span>${title}</span></button>`;
  };
  return html`<fieldset class="question"><legend>${text}</legend>${answers.map(button)}</fieldset>`;
}

function aboutColumn({ name, asks, alike, odd }: Heading, all: Heading[]) {
  const alsoAsked = all.filter((each) => each.asks === asks).map((each) => each.name);
  const forAll = (title: string): [string, () => void][] =>
    asks && alsoAsked.length > 2
      ? [
          [
            `${title} in all ${alsoAsked.length} columns`,
            () => chooseFor(alsoAsked, { [asks]: true }),
          ],
        ]
      : [];
  return asks === "merged"
    ? question(`In ${quoted(name)}, some names are almost alike: ${alike}. Are they the same?`, [
        ["Merge them", () => chooseFor([name], { merged: true })],
        ["Keep them apart", () => chooseFor([name], { merged: false })],
        ...forAll("Merge"),
      ])
    : question(`${odd} What should be done?`, [
        ["Count as missing", () => chooseFor([name], { lenient: true })],
        ["Read the column as names", () => chooseFor([name], { kind: "name" })],
        ["Leave the column out", () => chooseFor([name], { used: false })],
        ...forAll("Count as missing"),
      ]);
}

/** One question about the file at a time, since its answer may settle the rest. Then the columns'. */
function questions({ settings, columns }: Review["table"]) {
  const open = settings.find((each) => each.question);
  if (open?.question) {
    return question(
      open.question,
      open.options.map(([value, title]) => [title, () => answer(open.topic, value)]),
    );
  }
  const asking = columns.filter(({ asks }) => asks);
  return asking.slice(0, MOST_QUESTIONS).map((each) => aboutColumn(each, asking));
}

function setting({ topic, options, value, question }: Setting) {
  if (question) return nothing;
  return html`
    <div>
      <label for="review-${topic}">${TOPICS[topic]}</label>
      <select id="review-${topic}" @change=${({ target }: Changed) => answer(topic, target.value)}>
        ${options.map(([each, title]) => html`<option value=${each} .selected=${live(each === value)}>${title}</option>`)}
      </select>
    </div>`;
}

function labelBox(file: Review) {
  const { columns, label } = file.table;
  const option = ({ name, distinct }: Heading, j: number) => {
    const many = distinct > MOST_TABLE_CLASSES;
    return html`
      <option value=${j} .selected=${live(j === label)} ?disabled=${many || !distinct}>
        ${name} (${many ? `over ${MOST_TABLE_CLASSES} classes` : counted(distinct, "class")})
      </option>`;
  };
  return html`
    <div>
      <label for="review-label">Label</label>
      <select id="review-label" @change=${({ target }: Changed) => choose(withLabel(file, columns[Number(target.value)]?.name))}>
        ${label < 0 ? html`<option .selected=${live(true)} disabled>Choose a column</option>` : nothing}
        ${columns.map(option)}
      </select>
    </div>`;
}

/** `editor` is where a pasted table can be mended. */
export function review(file: Review, editor: unknown) {
  const { title, table, recalled } = file;
  const afresh = () => choose({ columns: [], label: undefined, mark: undefined, order: undefined });
  const earlier = html`
    It starts from the choices of the last fit.
    <button class="button small" @click=${afresh}>Start afresh</button>`;
  return html`
    <section class="review" aria-labelledby="review-title">
      <h2 id="review-title" tabindex="-1" ${ref(takeFocus)}>
        ${title}
        <span>${counted(table.rows, "row")}, ${counted(table.columns.length, "column")}</span>
      </h2>
      <p class="notes">${table.notes.join(" ")} ${recalled ? earlier : nothing}</p>
      <div aria-live="polite">${questions(table)}</div>
      ${editor}
      <div class="options">${labelBox(file)}${table.settings.map(setting)}</div>
      ${skippedList(file)}
      ${columnList(file)}
      <div class="row verdict">
        <p id="obstacle" role="status">${table.obstacle}</p>
        <button class="button" @click=${cancel}>Cancel</button>
        <button class="button primary" aria-disabled=${Boolean(table.obstacle)} aria-describedby="obstacle"
          @click=${() => choose({}, fit)}>Fit</button>
      </div>
    </section>`;
}
