/** The charts that several panels share: intervals, and weights of evidence. */
import { scaleLinear } from "d3-scale";
import { svg } from "lit-html";
import { across } from "../parts/axes";
import type { Size } from "../parts/figure";
import { fitLabel, labelWidth } from "../parts/labels";
import { series } from "../parts/series";
import type { Estimate } from "./model";

/** The series of the model, and that of whatever it is set against. */
export const [OURS, OTHER] = [1, -1];

const AXIS = 36;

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

export interface Evidence {
  label: string;
  weight: number | null;
}

/** What each feature adds to the log odds of the first rival against the second. */
export function weightBars(
  all: Evidence[],
  rivals: [string, string],
  classes: string[],
  { width, height }: Size,
) {
  const finite = all.flatMap(({ label, weight }) => (weight ? [{ label, weight }] : []));
  const weights = finite.map(({ weight }) => weight);
  const room = Math.max(0.5, ...weights.map(Math.abs)) / 3;
  const x = scaleLinear(
    [Math.min(-room, ...weights), Math.max(room, ...weights)],
    [12, width - 12],
  );
  const [middle, bottom] = [x(0), height - AXIS];
  // Long names of classes take a line each.
  const top = labelWidth(rivals.join("")) > width - 70 ? 36 : 22;
  const step = Math.min(48, (bottom - top) / Math.max(1, finite.length));
  // A label has a line to itself, above its bar. It starts at zero unless that leaves too little room.
  const bar = ({ label, weight }: (typeof finite)[number], i: number) => {
    const length = Math.min(labelWidth(label), width);
    const anchor = weight > 0 ? Math.min(middle, width - length) : Math.max(middle, length);
    return svg`
      <g class=${series(classes.indexOf(rivals[weight > 0 ? 0 : 1]))} transform="translate(0 ${top + step * i})">
        <text x=${anchor} y="10" text-anchor=${weight > 0 ? "start" : "end"}>${fitLabel(label, width)}</text>
        <path class="marker" d="M${middle} 14H${x(weight)}v${0.7 * (step - 14)}H${middle}Z" />
      </g>`;
  };
  return svg`
    <text class="label" x="12" y="12">← ${fitLabel(rivals[1], width - 40)}</text>
    <text class="label" x=${width - 12} y=${top - 10} text-anchor="end">${fitLabel(rivals[0], width - 40)} →</text>
    ${finite.length ? finite.map(bar) : svg`<text x=${width / 2} y=${bottom / 2} text-anchor="middle">The model knows nothing that is here.</text>`}
    ${across(x, bottom, "log odds")}`;
}
