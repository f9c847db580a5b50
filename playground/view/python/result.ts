/** What a run printed, returned and drew. The picture needs styles/series.css and figure.css. */
import "./result.css";
import { html, nothing } from "lit-html";
import { figure, type Size } from "../parts/figure";
import { line } from "../parts/line";
import { plane, planeScales } from "../parts/plane";
import type { Runner } from "./runner";

/** A few words on how the run is going. A screen reader is spared the clock's every tick. */
export function progress({ state, python, seconds, step }: Runner) {
  const { phase, error } = state.value;
  if (phase !== "running") {
    return { idle: "", stopped: "Stopped.", done: error ? "Failed." : "Finished." }[phase];
  }
  const doing = python.status.value.phase === "ready" ? "Running…" : "Starting Python…";
  const time = seconds.value ? `${seconds.value} s` : "";
  const detail = [time, step.value.replace("bayesdoc: ", "")].filter(Boolean).join(", ");
  return html`${doing} <span aria-hidden="true">${detail}</span>`;
}

/** The output, then the last value or the traceback. */
export function printed({ state }: Runner) {
  const { output, value, error, drawing } = state.value;
  const shown = drawing?.line || drawing?.plane ? null : value;
  const part = (kind: string, text?: string | null) =>
    text ? html`<pre class=${kind}>${text}</pre>` : nothing;
  if (!(output || shown || error)) return nothing;
  return html`
    <div class="printed" role="group" aria-label="Output" tabindex="0">
      <div>${part("output", output)}${part("value", shown)}${part("traceback", error)}</div>
    </div>`;
}

/** The last value as a picture, if it is a classifier. `id` must be unique in the page. */
export function drawn(id: string, { state }: Runner) {
  const { drawing } = state.value;
  if (!drawing) return nothing;
  const draw = (size: Size) =>
    drawing.plane
      ? plane(id, drawing.plane, planeScales(drawing.plane, size))
      : drawing.line && line(id, drawing.line, size);
  return html`
    ${drawing.plane || drawing.line ? figure({ id, title: "Regions", draw }) : nothing}
    ${drawing.note ? html`<p class="note">${drawing.note}</p>` : nothing}`;
}
