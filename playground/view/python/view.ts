/** The scene as code. It runs in a Python of its own, so that it cannot harm the other views. */
import "./style.css";
import { effect, signal, untracked } from "@preact/signals-core";
import { html, nothing } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { messageOf, Python } from "../../worker/client";
import { show } from "../shell/history";
import { notify } from "../shell/notice";
import { embedded, manifest, presets, python } from "../shell/page";
import type { View } from "../shell/view";
import type { Editor } from "./editor";
import { type State, store } from "./model";
import { drawn, printed, progress } from "./result";
import { rowsFile, rowsNotice, tableFor } from "./rows";
import { Runner } from "./runner";

const runner = new Runner(new Python(manifest, location.href));
const home = presets.find(({ view }) => view === store.view);

const editor = signal<Editor | undefined>(undefined);
/** The scene that the reader last left, as code. */
const offered = signal<State | undefined>(undefined);
const writing = signal(false);

function typed(code: string): void {
  lastTyped = { ...store.state.value, code };
  store.edit((state) => Object.assign(state, { code, unedited: false }), "code");
}

function run(): void {
  if (runner.state.value.phase === "running") return;
  void runner.run(store.state.value.code, { file: rowsFile() });
}

/** Until the editor comes, and if it never does, a plain box stands in. */
async function loadEditor(): Promise<void> {
  const module = await import("./editor").catch(() => undefined);
  if (editor.value || !module) return;
  const focused = document.activeElement?.matches(".code textarea");
  const code = store.state.value.code;
  editor.value = module.createEditor({ code, label: "Python code", onChange: typed, onRun: run });
  if (focused) editor.value.focus();
}

effect(() => {
  if (!store.active.value) return;
  untracked(() => void loadEditor());
  // Second, so that it finds the downloads in the browser's cache.
  if (!embedded && python.status.value.phase === "ready") untracked(() => runner.python.start());
});

/** Code that came by any way but typing makes the last result stale, as do other rows. */
let lastTyped: State | undefined;
store.state.subscribe(({ code, table }) => {
  if (code !== lastTyped?.code || table?.source !== lastTyped.table?.source) runner.clear();
});
effect(() => editor.value?.setCode(store.state.value.code));

const enter: View["enter"] = async (previous) => {
  writing.value = true;
  try {
    const code = await python.call<string>("python.scene_code", await previous());
    if (!store.active.value) return;
    const [own, next] = [store.state.value, { code, table: tableFor(code), unedited: true }];
    offered.value = next;
    const untouched = own.unedited || own.code === (home?.state as State | undefined)?.code;
    const same = code === own.code && own.table?.source === next.table?.source;
    if (untouched && !same) show(store.view, { state: next, preset: home });
  } catch (error) {
    notify(`Could not write that scene as code. ${messageOf(error)}`);
  } finally {
    writing.value = false;
  }
};

function template() {
  const [{ code }, { phase }] = [store.state.value, runner.state.value];
  const scene = offered.value;
  const running = phase === "running";
  const box = html`
    <textarea aria-label="Python code" spellcheck="false" .value=${live(code)}
      @input=${({ target }: { target: HTMLTextAreaElement }) => typed(target.value)}></textarea>`;
  const empty = html`
    <p class="empty">
      Nothing runs until you press <b>Run</b>.<br />Output and pictures appear here.
    </p>`;
  return html`
    <div class="desk" aria-busy=${writing.value} data-live data-phase=${phase}>
      <section aria-label="Code">
        <div class="row">
          <button class="button primary" title="Ctrl+Enter" aria-disabled=${running} @click=${run}>Run</button>
          <button class="button" aria-disabled=${phase === "idle"} title="Stop the code, and start Python afresh"
            @click=${() => phase === "idle" || runner.stop()}>${running || phase === "idle" ? "Stop" : "Restart"}</button>
          <span class="progress" role="status">${writing.value ? "Writing the scene as code…" : progress(runner)}</span>
          ${
            !scene || code === scene.code || writing.value
              ? nothing
              : html`<button class="button small" @click=${() => store.edit((state) => Object.assign(state, scene))}>Use the scene</button>`
          }
        </div>
        ${rowsNotice()}
        <div class="code">${editor.value?.element ?? box}</div>
      </section>
      <section aria-label="Results">
        ${phase === "idle" ? empty : [printed(runner), drawn("result", runner)]}
      </section>
    </div>`;
}

export const pythonView: View = {
  id: store.view,
  title: "Python",
  template,
  enter,
  save: () => ({ problem: null, settings: {}, code: store.state.value.code }),
};
