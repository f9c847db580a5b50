/** The charts that several panels share: intervals, and weights of evidence. */
import { scaleLinear } from "d3-scale";
import { svg } from "lit-html";
import { across } from "../parts/axes";
import type { Size } from "../parts/figure";
import { formatTick } from "../parts/format";
import { fitLabel, labelWidth } from "../parts/labels";
import { series } from "../parts/series";
import type { Estimate, Weight } from "./model";

/** The series of the model, and that of whatever it is set against. */
export const [OURS, OTHER] = [1, -1];

const AXIS = 36;
const MOST_LETTERS = 24;

export type Bar = Estimate & { name: string; look: number };

/** A dot for each estimate, on a line that spans its interval. The axis always shows 0. */
export function intervals(bars: Bar[], axis: string, { width, height }: Size) {
  const ends = [0, ...bars.flatMap(({ interval }) => interval)];
  const left = Math.max(...bars.map(({ name }) => labelWidth(name))) + 14;
  const x = scaleLinear([Math.min(...ends), Math.max(...ends) || 1e-9], [left, width - 14]).nice();
  const bottom = height - AXIS;
  const bar = ({ name, look, value, interval: [low, high] }: Bar, i: number) => svg`
    <g class=${series(look)} transform="translate(0 ${((i + 0.5) * bottom) / bars.length})">
      <text y="4">${name}</text>
      <path class="span" d="M${x(low)} 0H${x(high)}" />
      <circle class="marker" cx=${x(value)} r="4.5" />
    </g>`;
  return svg`<path class="guide" d="M${x(0)} 0V${bottom}" />${bars.map(bar)}${across(x, bottom, axis)}`;
}

/** A long text is given by its beginning. */
function describe({ name, value }: Weight): string {
  if (value === "") return name;
  if (typeof value === "number") return `${name}: ${formatTick(Number(value.toPrecision(10)))}`;
  const letters = [...(value ?? "missing")];
  return `${name}: ${letters.length > MOST_LETTERS ? `${letters.slice(0, MOST_LETTERS - 4).join("")}…` : letters.join("")}`;
}

/** What each feature adds to the log odds of the first rival against the second. */
export function weightBars(
  weights: Weight[],
  rivals: [string, string],
  classes: string[],
  { width, height }: Size,
) {
  const finite = weights.flatMap((each) => (each.weight ? [{ ...each, weight: each.weight }] : []));
  // Each side is as wide as its bars, or as the names of the bars on the other side.
  const most = Math.max(1, ...finite.map(({ weight }) => Math.abs(weight)));
  const need = (sign: number) =>
    Math.max(
      60,
      ...finite.map((each) =>
        sign * each.weight > 0 ? (80 * Math.abs(each.weight)) / most : labelWidth(describe(each)),
      ),
    );
  const [left, right] = [need(-1), need(1)];
  const unit = Math.max(
    ...finite.map(({ weight }) => Math.abs(weight) / (weight > 0 ? right : left)),
    0.5 / Math.max(left, right),
  );
  const x = scaleLinear([-unit * left, unit * right], [12, width - 12]);
  const [middle, bottom] = [x(0), height - AXIS];
  // Long names of classes take a line each.
  const top = labelWidth(rivals.join("")) > width - 70 ? 38 : 24;
  const step = Math.min(36, (bottom - top) / Math.max(1, finite.length));
  const bar = (each: (typeof finite)[number], i: number) => svg`
    <g class=${series(classes.indexOf(rivals[each.weight > 0 ? 0 : 1]))} transform="translate(0 ${top + step * (i + 0.5)})">
      <path class="marker" d="M${middle} ${-0.32 * step}H${x(each.weight)}v${0.64 * step}H${middle}Z" />
      <text x=${middle + (each.weight > 0 ? -6 : 6)} y="4" text-anchor=${each.weight > 0 ? "end" : "start"}>
        ${fitLabel(describe(each), each.weight > 0 ? middle - 6 : width - middle - 6)}
      </text>
    </g>`;
  return svg`
    <text class="label" x="12" y="12">← ${fitLabel(rivals[1], width - 40)}</text>
    <text class="label" x=${width - 12} y=${top - 12} text-anchor="end">${fitLabel(rivals[0], width - 40)} →</text>
    ${finite.length ? finite.map(bar) : svg`<text x=${middle} y=${bottom / 2} text-anchor="middle">The model knows nothing that is here.</text>`}
    ${across(x, bottom, "log odds")}`;
}
