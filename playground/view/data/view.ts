/** A model fitted to a built-in table, to clicked points, or to the reader's own file. */
import "./style.css";
import { effect, signal } from "@preact/signals-core";
import { html, nothing, svg } from "lit-html";
import { figure, type Size } from "../parts/figure";
import { line } from "../parts/line";
import { plane, planeScales } from "../parts/plane";
import { workbench } from "../parts/workbench";
import { python } from "../shell/page";
import type { View } from "../shell/view";
import { controls } from "./controls";
import { stop } from "./files";
import { dropHint, intake, sourceBar } from "./intake";
import { activityBar, working } from "./jobs";
import { type Picture, picture, store } from "./model";
import { canvas, withPoints } from "./points";
import { readings } from "./readings";
import { words } from "./words";

/** Milliseconds before a fit is called slow. */
const PATIENCE = 700;

const slow = signal(false);

effect(() => {
  slow.value = false;
  if (!store.active.value || !picture.busy.value || python.status.value.phase !== "ready") return;
  const timer = setTimeout(() => (slow.value = true), PATIENCE);
  return () => clearTimeout(timer);
});

function draw(shown: Picture, size: Size) {
  const clicked = store.state.value.source === "points";
  const spec = clicked ? withPoints(shown.plane) : shown.plane;
  if (!spec) return shown.line ? line("fitted", shown.line, size) : nothing;
  const scales = planeScales(spec, size);
  const rings = shown.mistakes?.map(
    ([x, y]) => `M${scales.x(x) + 6} ${scales.y(y)}a6 6 0 1 0 0 .01`,
  );
  const mistakes = svg`<path class="ringed" stroke-opacity=${Math.min(1, 0.25 + 25 / (rings?.length || 1))} d=${rings?.join("") ?? ""} />`;
  return [plane("fitted", spec, scales, mistakes), clicked ? canvas(scales) : nothing];
}

function stage(shown: Picture | undefined) {
  if (shown?.text && shown.score) return words(shown.text, shown.score);
  const clicked = store.state.value.source === "points";
  if (!(shown?.plane || shown?.line || clicked)) {
    return html`<p class="no-picture">${shown?.note ?? "Nothing is fitted yet."}</p>`;
  }
  const rings = shown?.mistakes?.length
    ? `Rings: ${shown.score?.held ? "held-out " : ""}mistakes.`
    : "";
  return html`
    ${figure({
      id: "fitted",
      title: shown?.slice ? "Slice" : "Regions",
      caption: clicked ? `Click to place a point. ${rings}` : rings,
      draw: (size) => (shown ? draw(shown, size) : nothing),
    })}
    ${shown?.note ? html`<p class="note">${shown.note}</p>` : nothing}`;
}

function template() {
  const shown = picture.result.value;
  const fitting = slow.value ? { doing: "Fitting…", stop } : undefined;
  const bench = () =>
    workbench({
      stage: stage(shown),
      controls: controls(),
      readings: shown?.score ? readings(shown.score) : nothing,
      queries: [picture],
    });
  return html`
    ${activityBar(working.value ?? fitting)}
    ${intake() ?? [sourceBar(), bench()]}
    ${dropHint()}`;
}

export const dataView: View = { id: store.view, title: "Your data", template };
