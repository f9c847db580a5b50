/** Show a traceback as a reader needs it: the message, their own line, and the rest folded. */
import { html, nothing } from "lit-html";

// playground/engine/python/running.py gives the code these names.
const EARLIER = /^ {2}File "<earlier code>", line \d+, in <module>/m;
const OWN_LINE = /^ {2}File "<your code>", line (\d+).*(?:\n {4}(.*))?/gm;
const TO_LAST_FRAME = /^[\s\S]*^ {2}File ".*\n(?: .*\n)*/m;

/** Did the run fail before it reached the example's own code? */
export const failsEarlier = (error?: string | null) => EARLIER.test(error ?? "");

export function failure(error?: string | null) {
  if (!error) return nothing;
  const message = error.replace(TO_LAST_FRAME, "");
  const [, number, line] = [...error.matchAll(OWN_LINE)].at(-1) ?? [];
  const frames = html`<details><summary>Full traceback</summary><pre>${error}</pre></details>`;
  return html`
    <div class="failure">
      <p role="alert">${message.trim()}</p>
      ${number ? html`<p>Line ${number}: <code>${line}</code></p>` : nothing}
      ${message === error ? nothing : frames}
    </div>`;
}
