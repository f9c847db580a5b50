/** The ways in which a table comes in: chosen, dropped or pasted. */
import "./review.css";
import { signal } from "@preact/signals-core";
import { html, nothing } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { ref } from "lit-html/directives/ref.js";
import { icon } from "../parts/icons";
import { element } from "../shell/page";
import { cancel, draft, type Review, read } from "./draft";
import { files } from "./engine";
import { store } from "./model";
import { review, takeFocus } from "./review";
import type { Changed } from "./review-lists";

/** A longer table never goes into the box, which would take seconds to lay it out. */
const MOST_EDITED = 200_000;

const PASTED = "the pasted table";

const pasted = signal("");
const pasting = signal(false);
const hovering = signal(false);

export function sourceBar() {
  const { source, title } = store.state.value;
  const startPasting = () => {
    [pasted.value, pasting.value] = ["", true];
  };
  const chosen = ({ target }: Changed) => {
    const file = target.files?.[0];
    if (file) readFile(file);
    target.value = "";
  };
  return html`
    <div class="source">
      <button class="button primary" id="choose-file" @click=${() => element("data-file").click()}>
        ${icon("open")} Choose a file
      </button>
      <button class="button" @click=${startPasting}>Paste a table</button>
      <input id="data-file" type="file" accept=".csv,.tsv,.txt,.xlsx,text/csv" hidden @change=${chosen} />
      <p>
        ${!files.has(source) ? "Or drop a CSV or .xlsx file here." : html`Showing <b>${title}</b>.`}
        Your data never leaves this browser.
      </p>
    </div>`;
}

function readFile(file: File): void {
  void read(file.name, file, () => (pasting.value = false));
}

/** The text stays in the box, or goes into it, until it has been read. */
function readText(text: string): void {
  const blob = new Blob([text]);
  pasted.value = blob.size > MOST_EDITED ? "" : text;
  pasting.value ||= !draft.value && pasted.value !== "";
  void read(PASTED, blob, () => (pasting.value = false));
}

addEventListener("paste", (event) => {
  const field = (event.target as Element).closest?.("input:is([type=text], [type=number]), #query");
  const [file, text] = [event.clipboardData?.files[0], event.clipboardData?.getData("text")];
  const mending = event.target instanceof HTMLTextAreaElement && event.target.value !== "";
  if (!store.active.value || field || (mending && (text?.length ?? 0) <= MOST_EDITED)) return;
  if (!(text?.trim().includes("\n") || (file && !text))) return;
  event.preventDefault();
  if (text) readText(text);
  else if (file) readFile(file);
});

const holdsFile = (event: DragEvent) =>
  store.active.value && event.dataTransfer?.types.includes("Files");

addEventListener("dragover", (event) => {
  if (!holdsFile(event)) return;
  event.preventDefault();
  hovering.value = true;
});
addEventListener("dragleave", () => (hovering.value = false));
addEventListener("drop", (event) => {
  hovering.value = false;
  if (!holdsFile(event)) return;
  event.preventDefault();
  const file = event.dataTransfer?.files[0];
  if (file) readFile(file);
});

const textBox = (focus?: typeof takeFocus) => html`
  <textarea id="pasted" aria-label="The pasted table" rows="8" wrap="off" spellcheck="false" ${ref(focus)}
    placeholder=${"length,lightness,fish\n4.1,2.5,salmon\n9.8,6.1,sea bass"} .value=${live(pasted.value)}
    @input=${({ target }: Changed) => (pasted.value = target.value)}></textarea>`;

function pasteBox() {
  const close = () => {
    pasting.value = false;
    cancel();
  };
  return html`
    <section class="review">
      <h2>Paste a table <span>from a spreadsheet, or as CSV</span></h2>
      ${textBox(takeFocus)}
      <div class="row verdict">
        <button class="button" @click=${close}>Cancel</button>
        <button class="button primary" @click=${() => readText(pasted.value)}>Read</button>
      </div>
    </section>`;
}

function editor({ title, copy, table }: Review) {
  if (title !== PASTED || copy.size > MOST_EDITED) return nothing;
  return html`
    <details ?open=${table.settings.some(({ topic }) => topic === "ragged")}>
      <summary>Edit the text</summary>
      ${textBox()}
      <button class="button" @click=${() => readText(pasted.value)}>Read again</button>
    </details>`;
}

/** The paste box or the review, if either is open. */
export const intake = () =>
  pasting.value ? pasteBox() : draft.value && review(draft.value, editor(draft.value));

export const dropHint = () =>
  hovering.value
    ? html`<p class="drop">Drop a CSV or .xlsx file. It never leaves your browser.</p>`
    : nothing;
