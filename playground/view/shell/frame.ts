/** All that surrounds a view: its tabs, its presets, and the tools for undoing and sharing. */
import { html, nothing } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import { live } from "lit-html/directives/live.js";
import { icon, iconButton } from "../parts/icons";
import { menu } from "../parts/menu";
import { views } from "../views";
import { activeView, canRedo, canUndo, change, redo, show, slice, sliceOf, undo } from "./history";
import { dismiss, notices, notify } from "./notice";
import { element, embedded, type Preset, presets } from "./page";
import { endOpening, link, openFile, saveFile, sceneParts, sharing } from "./scenes";
import { type View, veiled } from "./view";

export function tabs() {
  const pick = (view: View) => () => {
    const previous = activeView.value;
    if (previous === view.id) return;
    show(view.id);
    view.enter?.(() => sceneParts(previous));
  };
  return html`${views.map(
    (view) => html`
      <button aria-current=${view.id === activeView.value && !veiled.value ? "page" : nothing} @click=${pick(view)}>
        ${view.title}
      </button>`,
  )}`;
}

function load(preset: Preset | undefined): void {
  if (!preset) return;
  endOpening();
  dismiss();
  change(preset.view, sliceOf(preset));
}

function presetPicker(view: string, current: Preset | undefined) {
  const own = presets.filter((preset) => preset.view === view);
  const title = current?.title ?? "Your own scene";
  if (embedded || (current && own.length < 2)) return html`<h1>${title}</h1>`;
  const pick = ({ target }: { target: HTMLSelectElement }) =>
    load(own.find(({ name }) => name === target.value));
  return html`
    <div class="preset-picker">
      <h1>${title}</h1>
      ${icon("down")}
      <select aria-label="Preset" @change=${pick}>
        ${current ? nothing : html`<option .selected=${live(true)}>${title}</option>`}
        ${own.map(
          (preset) => html`
            <option value=${preset.name} .selected=${live(preset === current)}>
              ${preset.title}
            </option>`,
        )}
      </select>
    </div>`;
}

/** Safari opens the clipboard only within the click, so it is given the text as a promise. */
async function copy(what: string, text: Promise<string>): Promise<void> {
  const blob = text.then((content) => new Blob([content], { type: "text/plain" }));
  const write = async () => navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
  const [written] = await Promise.allSettled([write(), blob]);
  const content = await text;
  if (written.status === "fulfilled") notify(`${what} copied.`, "passing");
  else notify(`The browser kept the clipboard closed. Copy this by hand: ${content}`, "info");
}

const frameCode = async () =>
  `<iframe src="${await link("?embed")}" title="bayesdoc playground" loading="lazy" ` +
  `style="width: 100%; height: 44rem; border: 0"></iframe>`;

/** A tab, too, may be opened only within the click. */
async function openInFull(): Promise<void> {
  const tab = window.open("", "_blank");
  try {
    tab?.location.replace(await link());
  } catch (error) {
    tab?.close();
    throw error;
  }
}

function chosen({ target }: { target: HTMLInputElement }): void {
  const file = target.files?.[0];
  if (file) void openFile(file);
  target.value = "";
}

function tools(view: string) {
  const { state, preset } = slice(view);
  const untouched = !preset || preset.state === state;
  const full = () => sharing(openInFull);
  const sharers = html`
    <button class="button" @click=${() => element("scene-file").click()}>
      ${icon("open")} <span>Open</span>
    </button>
    <input id="scene-file" type="file" accept=".json,application/json" hidden @change=${chosen} />
    <button class="button" @click=${() => sharing(saveFile)}>
      ${icon("save")} <span>Save</span>
    </button>
    ${menu(html`<summary class="button">${icon("link")} <span>Share</span></summary>`, {
      "Copy link": () => sharing(() => copy("Link", link())),
      "Copy code to embed": () => sharing(() => copy("Embedding code", frameCode())),
    })}`;
  return html`
    <div class="tools">
      ${iconButton("undo", "Undo", undo, !canUndo.value)}
      ${iconButton("redo", "Redo", redo, !canRedo.value)}
      ${iconButton("reset", "Reset to the preset", () => load(preset), untouched)}
      ${embedded ? iconButton("out", "Open in the playground", full) : sharers}
    </div>`;
}

export function frame() {
  const view = views.find(({ id }) => id === activeView.value);
  if (!view) throw new Error(`The view "${activeView.value}" is not in views.ts.`);
  const { preset } = slice(view.id);
  const hint = ({ hint, chapter }: Preset) => html`
    <p class="hint">${hint} <a href="../${chapter}" target="_top">Read the derivation</a></p>`;
  const content = () => html`
    <div class="heading">
      ${presetPicker(view.id, preset)} ${tools(view.id)} ${preset ? hint(preset) : nothing}
    </div>
    ${notices()}
    ${keyed(view.id, html`<div class="view ${view.id}">${view.template()}</div>`)}`;
  return veiled.value
    ? html`${notices()}<h1 class="placeholder">Opening the scene</h1>`
    : content();
}

/** Ctrl+Z and its kin, except in a text editor, which has an undo of its own. */
export function undoKeys(event: KeyboardEvent): void {
  const key = event.key.toLowerCase();
  const editor = (event.target as Element).closest?.("textarea:not(.box > *), [contenteditable]");
  if (!(event.ctrlKey || event.metaKey) || event.altKey || editor) return;
  if (key !== "z" && key !== "y") return;
  event.preventDefault();
  (key === "y" || event.shiftKey ? redo : undo)();
}
