/** Edit and run an example in place, with the playground's editor and its Python. */
import { effect, signal } from "@preact/signals-core";
import { html, nothing, render } from "lit-html";
import { createEditor } from "../../playground/view/python/editor";
import { progress } from "../../playground/view/python/result";
import { Runner } from "../../playground/view/python/runner";
import { Python } from "../../playground/worker/client";
import { carryEdits, codeBefore, editors, keep } from "./edits";
import { failsEarlier, failure } from "./failure";

const PLAYGROUND = new URL("../../playground/index.html", import.meta.url).href;
const WITHOUT_EDITS = "Your edits break an earlier example, so this one ran without them.";
let python: Python | undefined;

/** The playground's page lists the files that make its Python. */
async function sharedPython(): Promise<Python> {
  if (python) return python;
  const text = await (await fetch(PLAYGROUND)).text();
  const manifest = new DOMParser().parseFromString(text, "text/html").getElementById("manifest");
  python ??= new Python(JSON.parse(manifest?.textContent ?? ""), PLAYGROUND);
  return python;
}

/** Put an editor in the example's place, and run it. */
export async function open(example: HTMLElement): Promise<void> {
  const runner = new Runner(await sharedPython());
  const running = () => runner.state.value.phase === "running";
  const stop = () => running() && runner.stop();
  const editor = createEditor({
    code: example.dataset.code ?? "",
    label: "Python code",
    onChange: carryEdits,
    onRun: run,
  });
  const [original, place] = [[...example.children], document.createElement("div")];
  const withoutEdits = signal(false);

  async function run(): Promise<void> {
    if (running()) return;
    const code = editor.code();
    withoutEdits.value = false;
    await runner.run(code, { before: codeBefore(example, "edited") });
    if (failsEarlier(runner.state.value.error)) {
      withoutEdits.value = true;
      await runner.run(code, { before: codeBefore(example, "original") });
    }
    const { phase, error } = runner.state.value;
    if (phase === "done" && !error && editors.get(example) === editor) keep(example, code);
  }

  function reset(): void {
    stop();
    dispose();
    editors.delete(example);
    keep(example, example.dataset.code ?? "");
    carryEdits();
    example.replaceChildren(...original);
    example.querySelector<HTMLElement>(".example-tools button")?.focus();
  }

  const dispose = effect(() => {
    const { output, value, error } = runner.state.value;
    const text = output + (value ?? "");
    const result = html`<pre class="output" role="group" aria-label="Output" tabindex="0"><samp
      >${text}</samp></pre>`;
    const note = withoutEdits.value ? html`<p class="example-note">${WITHOUT_EDITS}</p>` : nothing;
    const tools = html`
      <div class="example-tools">
        <button title="Ctrl+Enter" aria-disabled=${running()} @click=${run}>Run</button>
        <button aria-disabled=${!running()} @click=${stop}>Stop</button>
        <button title="Bring back the book's example" @click=${reset}>Reset</button>
        <span role="status">${progress(runner)}</span>
      </div>`;
    render([editor.element, tools, note, text ? result : nothing, failure(error)], place);
  });
  editors.set(example, editor);
  example.replaceChildren(place);
  place.querySelector("button")?.focus();
  void run();
}
