/** Any classifier of one feature: weighted densities over its regions, as curves or as bars. */
import { scaleLinear } from "d3-scale";
import { line as path } from "d3-shape";
import { nothing, svg } from "lit-html";
import { across, leftMargin, type Scale, upward } from "./axes";
import type { Size } from "./figure";
import { fitLabel, key, regionEntries } from "./labels";
import { hatch, marker, series, seriesOfActions } from "./series";

/** playground/engine/line.py writes this. */
export interface Line {
  name: string;
  classes: string[];
  actions: string[];
  x: number[];
  /** The label of each `x`, if the feature is discrete. */
  outcomes: string[] | null;
  weighted: number[][];
  /** The two ends of each region, and the index of its action. */
  regions: [number, number, number][];
}

const MARGIN = { right: 8, bottom: 36 };
const MOST_NAMED = 12;

function curves(spec: Line, x: Scale, y: Scale) {
  const d = path<number>((_, i) => x(spec.x[i] ?? 0), y).digits(1);
  return spec.weighted.map((curve, k) => svg`<path class="curve ${series(k)}" d=${d(curve)} />`);
}

function stems(spec: Line, x: Scale, y: Scale) {
  const count = spec.weighted.length;
  return spec.weighted.map((heights, k) =>
    heights.map((height, i) => {
      const left = x((spec.x[i] ?? 0) + (0.6 * (k + 0.5)) / count - 0.3);
      return svg`
        <g class=${series(k)}>
          <path class="curve" d="M${left} ${y(0)}V${y(height)}" />
          <path class="marker" transform="translate(${left} ${y(height)})" d=${marker(k, 60)} />
        </g>`;
    }),
  );
}

function named({ outcomes, x: places, name }: Line, x: Scale, bottom: number) {
  if (!outcomes || outcomes.length > MOST_NAMED) return across(x, bottom, name);
  const room = (width(x) - 8) / outcomes.length;
  return outcomes.map(
    (label, i) => svg`
      <text x=${x(places[i] ?? 0)} y=${bottom + 17} text-anchor="middle">${fitLabel(label, room)}</text>`,
  );
}

const width = (x: Scale) => (x.range()[1] ?? 0) - (x.range()[0] ?? 0);

/** Draw the picture, within a `figure` of that `id`. */
export function line(id: string, spec: Line, size: Size) {
  const [pad, bottom] = [spec.outcomes ? 0.5 : 0, size.height - MARGIN.bottom];
  const ends = [(spec.x[0] ?? 0) - pad, (spec.x.at(-1) ?? 1) + pad];
  const heights = [0, 1.1 * (Math.max(...spec.weighted.map((curve) => Math.max(...curve))) || 1)];
  const left = leftMargin(heights, false);
  const x = scaleLinear(ends, [left, size.width - MARGIN.right]).clamp(true);
  const entries = regionEntries(spec.classes, spec.actions, `${id}-hatch`);
  const legend = key(entries, width(x), size.height / 4);
  const top = legend.height;
  const y = scaleLinear(heights, [bottom, top]);
  const looks = seriesOfActions(spec.actions, spec.classes);
  const band = (from: number, to: number) => `M${from} ${top}H${to}V${bottom}H${from}Z`;
  const regions = spec.regions.map(([lower, upper, action]) => {
    const [look, d] = [looks[action] ?? 0, band(x(lower), x(upper))];
    return look < 0
      ? svg`<path d=${d} fill="url(#${id}-hatch)" />`
      : svg`<path class="region ${series(look)}" d=${d} />`;
  });
  const cuts = spec.regions
    .slice(1)
    .map(([cut]) =>
      x(cut) > left && x(cut) < left + width(x)
        ? svg`<path class="edge" d="M${x(cut)} ${top}V${bottom}" />`
        : nothing,
    );
  return svg`
    ${hatch(`${id}-hatch`)} ${regions} ${upward(x, y)} ${cuts}
    ${(spec.outcomes ? stems : curves)(spec, x, y)} ${named(spec, x, bottom)}
    <text class="label" x=${left + 6} y=${top + 15}>Density × prior</text>
    <path class="plane-frame" d=${band(left, left + width(x))} />
    ${legend.at(left, 0)}`;
}
