/** The ways in which a table comes in: chosen, dropped or pasted. */
import "./review.css";
import { signal } from "@preact/signals-core";
import { html, nothing } from "lit-html";
import { ref } from "lit-html/directives/ref.js";
import { SOURCES } from "../limits";
import { icon } from "../parts/icons";
import { element } from "../shell/page";
import { draft, read } from "./draft";
import { refocus } from "./jobs";
import { store } from "./model";
import { review, takeFocus } from "./review";

const pasting = signal(false);
const hovering = signal(false);

export function sourceBar() {
  const { source, title } = store.state.value;
  const chosen = ({ target }: { target: HTMLInputElement }) => {
    const file = target.files?.[0];
    if (file) void read(file.name, file);
    target.value = "";
  };
  return html`
    <div class="source">
      <button class="button primary" id="choose-file" @click=${() => element("data-file").click()}>
        ${icon("open")} Choose a CSV file
      </button>
      <button class="button" @click=${() => (pasting.value = true)}>Paste a table</button>
      <input id="data-file" type="file" accept=".csv,.tsv,.txt,text/csv" hidden @change=${chosen} />
      <p>
        ${source in SOURCES ? "Or drop one here." : html`Showing <b>${title}</b>.`}
        Your data never leaves this browser.
      </p>
    </div>`;
}

function readText(text: string): void {
  pasting.value = false;
  void read("the pasted table", new Blob([text]));
}

// A long table never goes into the box, which would take seconds to lay it out.
addEventListener("paste", (event) => {
  const field = (event.target as Element).closest?.("input:is([type=text], [type=number]), #query");
  const [file, text] = [event.clipboardData?.files[0], event.clipboardData?.getData("text")];
  if (!store.active.value || field || !(text?.trim().includes("\n") || (file && !text))) return;
  event.preventDefault();
  if (text) readText(text);
  else if (file) void read(file.name, file);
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
  if (file) void read(file.name, file);
});

function pasteBox() {
  const close = () => {
    pasting.value = false;
    refocus();
  };
  return html`
    <section class="review">
      <h2><label for="pasted">Paste a table</label> <span>from a spreadsheet, or as CSV</span></h2>
      <textarea id="pasted" rows="8" wrap="off" spellcheck="false" ${ref(takeFocus)}
        placeholder=${"length,lightness,fish\n4.1,2.5,salmon\n9.8,6.1,sea bass"}></textarea>
      <div class="options">
        <div class="row">
          <button class="button" @click=${close}>Cancel</button>
          <button class="button primary" @click=${() => readText((element("pasted") as HTMLTextAreaElement).value)}>Read</button>
        </div>
      </div>
    </section>`;
}

/** The paste box or the review, if either is open. */
export const intake = () => (pasting.value ? pasteBox() : draft.value && review(draft.value));

export const dropHint = () =>
  hovering.value
    ? html`<p class="drop">Drop a CSV file. It never leaves your browser.</p>`
    : nothing;
