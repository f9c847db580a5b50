/** The ticks and names of a picture's axes. A name needs 36 below the axis, or `leftMargin`. */
import { type ScaleLinear, scaleLinear } from "d3-scale";
import { nothing, svg } from "lit-html";
import { formatTick } from "./format";
import { fitLabel, labelWidth } from "./labels";

export type Scale = ScaleLinear<number, number>;

const SPACING = 70;

function axisName(text: string | undefined, length: number, place: string) {
  if (!text) return nothing;
  return svg`<text class="axis-name" transform=${place}>${fitLabel(text, length / 1.1)}</text>`;
}

const widest = (ticks: number[]) => Math.max(0, ...ticks.map(formatTick).map(labelWidth));

/** The room that the ticks of a vertical axis need to its left, with its name if it has one. */
export function leftMargin(domain: number[], named = true): number {
  return Math.max(24, widest(scaleLinear().domain(domain).ticks(6))) + (named ? 24 : 12);
}

/** The horizontal axis, at the height `bottom`. */
export function across(x: Scale, bottom: number, name?: string) {
  const [left = 0, right = 0] = x.range();
  const spacing = Math.max(SPACING, 1.6 * widest(x.ticks()) + 12);
  const number = (tick: number) => {
    const text = formatTick(tick);
    // A number that would pass the picture's edge is left out.
    if (x(tick) + labelWidth(text) / 2 > right + 8) return nothing;
    return svg`<text x=${x(tick)} y=${bottom + 17} text-anchor="middle">${text}</text>`;
  };
  return svg`
    <g class="axes" aria-hidden="true">
      ${x.ticks(Math.max(2, (right - left) / spacing)).map(
        (tick) => svg`
          <line x1=${x(tick)} x2=${x(tick)} y1=${bottom} y2=${bottom + 4} />${number(tick)}`,
      )}
      <line x1=${left} x2=${right} y1=${bottom} y2=${bottom} />
      ${axisName(name, right - left, `translate(${(left + right) / 2} ${bottom + 32})`)}
    </g>`;
}

/** The vertical axis, with a faint line across the picture at each tick. */
export function upward(x: Scale, y: Scale, name?: string) {
  const [[left = 0, right = 0], [bottom = 0, top = 0]] = [x.range(), y.range()];
  const ticks = y.ticks(Math.min(6, Math.max(bottom - top < 45 ? 1 : 2, (bottom - top) / SPACING)));
  const beside = left - Math.max(24, widest(ticks)) - 12;
  return svg`
    <g class="axes" aria-hidden="true">
      ${ticks.map(
        (tick) => svg`
          <line class="grid" x1=${left} x2=${right} y1=${y(tick)} y2=${y(tick)} />
          <text x=${left - 6} y=${y(tick) + 4} text-anchor="end">${formatTick(tick)}</text>`,
      )}
      ${axisName(name, bottom - top, `translate(${beside} ${(top + bottom) / 2}) rotate(-90)`)}
    </g>`;
}

export function axes(x: Scale, y: Scale, names: { x?: string; y?: string } = {}) {
  return [upward(x, y, names.y), across(x, y.range()[0] ?? 0, names.x)];
}
