/** The model's regions with the rows upon them or, for a model of text, the words of one text. */
import { html, nothing, svg } from "lit-html";
import { figure, type Size } from "../parts/figure";
import { line } from "../parts/line";
import { plane, planeScales } from "../parts/plane";
import { type Regions, type Score, store } from "./model";
import { canvas, withPoints } from "./points";
import { words } from "./words";

function draw(shown: Regions, size: Size) {
  const clicked = store.state.value.source === "points";
  const spec = clicked ? withPoints(shown.plane) : shown.plane;
  if (!spec) return shown.line ? line("fitted", shown.line, size) : nothing;
  const ring = { label: "mistake", sample: svg`<circle class="ringed" r="6" />` };
  const scales = planeScales(spec, size, shown.mistakes?.length ? [ring] : []);
  const rings = shown.mistakes?.map(
    ([x, y]) => `M${scales.x(x) + 6} ${scales.y(y)}a6 6 0 1 0 0 .01`,
  );
  const mistakes = svg`<path class="ringed" stroke-opacity=${Math.min(1, 0.25 + 25 / (rings?.length || 1))} d=${rings?.join("") ?? ""} />`;
  return [plane("fitted", spec, scales, mistakes), clicked ? canvas(scales) : nothing];
}

export function regions(shown: Regions, score: Score | null) {
  if (shown.text && score) return words(shown.text, score);
  const clicked = store.state.value.source === "points";
  if (!(shown.plane || shown.line || clicked)) {
    return html`<p class="no-picture">${shown.note}</p>`;
  }
  const rings = shown.mistakes?.length ? `Rings: ${score?.held ? "held-out " : ""}mistakes.` : "";
  return html`
    ${figure({
      id: "fitted",
      title: shown.slice ? "Slice" : shown.plane?.regions === null && !clicked ? "Rows" : "Regions",
      caption: clicked ? `Click to place a point. ${rings}` : rings,
      draw: (size) => draw(shown, size),
    })}
    ${shown.note ? html`<p class="note">${shown.note}</p>` : nothing}`;
}
