/** Weighted densities, posteriors and risks, stacked on one axis and cut into regions. */
import { signal } from "@preact/signals-core";
import { scaleLinear } from "d3-scale";
import { area, line } from "d3-shape";
import { nothing, svg } from "lit-html";
import { across, leftMargin, type Scale, upward } from "../parts/axes";
import type { Size } from "../parts/figure";
import { formatNumber, formatTick } from "../parts/format";
import { pointOf, snap } from "../parts/handle";
import { type Entry, hatchSample, key, labelWidth, lineSample } from "../parts/labels";
import { hatch, series, seriesOfActions } from "../parts/series";
import { bellHandles, cutHandles } from "./handles";
import type { Curves, Picture } from "./model";

interface Panel {
  title: string;
  symbols: string;
  curves: Curves;
  series: number[];
  y: Scale;
}

const MARGIN = { top: 22, right: 8, bottom: 36 };
const TITLE_HEIGHT = 24;

/** The value of x under the pointer. */
const pointer = signal<number | undefined>(undefined);

/** The ends of the risk axis. The crossings lie on the least risk, which a dear mistake would dwarf. */
function riskRange({ x, risks }: Picture): number[] {
  const finite = risks.flat().filter((value) => value !== null);
  const least = x.map((_, i) => Math.min(...risks.map((curve) => curve[i] ?? Infinity)));
  const [floor, top] = [Math.min(0, ...finite), Math.max(0, ...finite)];
  const peak = Math.max(floor, ...least.filter(Number.isFinite));
  return [floor, peak > floor ? Math.min(top, floor + 3 * (peak - floor)) : top];
}

function panels(picture: Picture, height: number): [Panel, Panel, Panel] {
  const room = height - MARGIN.top - MARGIN.bottom;
  const scale = (values: (number | null)[], from: number, to: number, headroom = 1) => {
    const finite = values.filter((value) => value !== null);
    const [least, most] = [Math.min(0, ...finite), Math.max(0, ...finite)];
    return scaleLinear()
      .domain([least, most > least ? most * headroom : least + 1])
      .range([MARGIN.top + to * room, MARGIN.top + from * room + TITLE_HEIGHT]);
  };
  const classes = picture.classes.map((_, index) => index);
  return [
    {
      title: "Density × prior",
      symbols: "errors shaded",
      curves: picture.weighted,
      series: classes,
      y: scale(picture.weighted.flat(), 0, 0.52, 1 + 22 / (0.52 * room - TITLE_HEIGHT - 22)),
    },
    {
      title: "Posterior",
      symbols: "P(class | x)",
      curves: picture.posteriors,
      series: classes,
      y: scale([1], 0.52, 0.76),
    },
    {
      title: "Risk",
      symbols: "R(action | x)",
      curves: picture.risks,
      series: seriesOfActions(picture.actions, picture.classes),
      y: scale(riskRange(picture), 0.76, 1).nice(),
    },
  ];
}

function entries({ classes, actions, cuts, best, rejectRate }: Picture): Entry[] {
  const labels = [...new Set([...classes, ...actions])];
  const all = seriesOfActions(labels, classes).map((look, i) => ({
    label: labels[i] ?? "",
    sample: lineSample(`curve ${series(look)}`),
  }));
  if (rejectRate) all.push({ label: "rejected", sample: hatchSample("rejected-hatch") });
  if (`${cuts}` !== `${best.cuts}`) all.push({ label: "best cut", sample: lineSample("best-cut") });
  return all;
}

export function chart(picture: Picture, feature: string, size: Size) {
  const legend = key(entries(picture), size.width, size.height / 3);
  const height = size.height - legend.height;
  return [stack(picture, feature, { ...size, height }), legend.at(0, height + 4)];
}

function stack(picture: Picture, feature: string, { width, height }: Size) {
  const all = panels(picture, height);
  const left = Math.max(40, ...all.map(({ y }) => leftMargin(y.domain(), false)));
  const x = scaleLinear(picture.window, [left, width - MARGIN.right]).clamp(true);
  const [density, posterior, risk] = all;
  const ceiling = (risk.y.range()[1] ?? 0) - 2;
  const bottom = height - MARGIN.bottom;
  const xOf = (_: unknown, index: number) => x(picture.x[index] ?? 0);
  const shade = area<number | null>(xOf, density.y(0), (value) => density.y(value ?? 0)).digits(1);
  const curves = ({ curves, series: looks, y }: Panel) => {
    // A clipped curve is kept near the picture, since a browser still lays out all of its dashes.
    const path = line<number | null>(xOf, (value) => Math.max(y(value ?? 0), -height)).digits(1);
    path.defined((value) => value !== null);
    return curves.map(
      (curve, i) => svg`<path class="curve ${series(looks[i] ?? 0)}" d=${path(curve)} />`,
    );
  };
  const point = (event: PointerEvent) => {
    pointer.value = event.type === "pointerleave" ? undefined : x.invert(pointOf(event)[0]);
  };
  return svg`
    ${hatch("rejected-hatch")}
    ${bands(picture, x, bottom)}
    ${all.map(({ y }) => upward(x, y))}
    ${across(x, bottom, feature)}
    ${picture.rejected.map((curve) => svg`<path fill="url(#rejected-hatch)" d=${shade(curve)} />`)}
    ${picture.errors.map((curve, i) => svg`<path class="mistakes ${series(i)}" d=${shade(curve)} />`)}
    ${[density, posterior].map(curves)}
    <clipPath id="risk-clip"><rect y=${ceiling} width=${width} height=${height - ceiling} /></clipPath>
    <g clip-path="url(#risk-clip)">${curves(risk)}</g>
    ${cutLines(picture.best.cuts, "best-cut", x, bottom)}
    ${cutLines(picture.cuts, "cut", x, bottom)}
    ${all.map(
      ({ title, symbols, y }) => svg`
        <text class="label" x=${left + 6} y=${(y.range()[1] ?? 0) - 7}>
          ${title} <tspan class="soft" dx="3" font-weight="400">${width > 420 ? symbols : ""}</tspan>
        </text>`,
    )}
    <rect class="screen-only" fill="transparent" x=${left} height=${bottom}
      width=${width - left - MARGIN.right} @pointermove=${point} @pointerleave=${point} />
    ${pointer.value === undefined ? nothing : probe(picture, all, pointer.value, x, bottom)}
    ${cutHandles(picture, x, MARGIN.top, bottom, density.y(0))}
    ${bellHandles(picture, x, density.y)}`;
}

function bands(picture: Picture, x: Scale, bottom: number) {
  const looks = seriesOfActions(picture.actions, picture.classes);
  const all = picture.taken.map((action, i) => {
    const left = x(picture.cuts[i - 1] ?? picture.window[0]);
    const width = Math.max(0, x(picture.cuts[i] ?? picture.window[1]) - left);
    const name = picture.actions[action] ?? "";
    const text = picture.classes.includes(name) && width > 150 ? `say ${name}` : name;
    return { action, left, width, text, spare: (width - labelWidth(text)) / 2 - 8 };
  });
  const shown = all.filter(({ width }) => width > 0);
  return shown.map(({ action, left, width, text }, i) => {
    // A label may overflow into the room that its neighbours' leave. Else the key must serve.
    const spare = Math.min(...[i - 1, i + 1].map((j) => shown[j]?.spare ?? MARGIN.right));
    const needed = labelWidth(text);
    const fits = needed <= Math.max(width, width + 2 * spare);
    return svg`
      <g class="band ${series(looks[action] ?? 0)}">
        <rect x=${left} width=${width} height=${bottom} />
        <rect x=${left} width=${width} height=${MARGIN.top - 2} />
        <text x=${left + width / 2} y="14">${fits ? text : ""}</text>
      </g>`;
  });
}

function cutLines(cuts: number[], kind: string, x: Scale, bottom: number) {
  const [first = 0, last = 0] = x.domain();
  return cuts
    .filter((cut) => first <= cut && cut <= last)
    .map(
      (cut) =>
        svg`<line class=${kind} x1=${x(cut)} x2=${x(cut)} y1=${MARGIN.top - 2} y2=${bottom} />`,
    );
}

/** The curves come with six digits, so these two values are seldom exact. */
const reading = (value: number) =>
  value === 0 || value === 1 ? `≈ ${value}` : formatNumber(value, 3);

/** The values of all the curves at the computed point that is nearest to the pointer. */
function probe(picture: Picture, all: Panel[], target: number, x: Scale, bottom: number) {
  const distances = picture.x.map((value) => Math.abs(value - target));
  const at = distances.indexOf(Math.min(...distances));
  const left = x(picture.x[at] ?? 0);
  const side = left > (x.range()[1] ?? 0) - 80 ? -1 : 1;
  const readings = ({ curves, series: looks, y }: Panel) => {
    let below = (y.range()[0] ?? 0) + 9;
    const rising = curves
      .map((curve, i) => ({ value: curve[at] ?? null, look: series(looks[i] ?? 0) }))
      .sort((a, b) => (a.value ?? 0) - (b.value ?? 0));
    return rising.map(({ value, look }) => {
      if (value === null) return nothing;
      const level = Math.max(y(value), (y.range()[1] ?? 0) - 2);
      below = Math.min(level + 4, below - 13);
      return svg`
        ${level > y(value) ? nothing : svg`<circle class="marker ${look}" r="3.5" cy=${level} />`}
        <text class="label reading ${look}" x=${8 * side} y=${below}>${reading(value)}</text>`;
    });
  };
  return svg`
    <g class="probe screen-only" transform="translate(${left})" text-anchor=${side > 0 ? "start" : "end"}>
      <line y1=${MARGIN.top} y2=${bottom} />
      <text class="label at" y=${bottom + 17}>${formatTick(snap(picture.x[at] ?? 0, x.invert(left + 1) - x.invert(left - 1)))}</text>
      ${all.map(readings)}
    </g>`;
}
