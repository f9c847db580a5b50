/** How classes and actions are told apart: by colour, and always also by dashes or a shape. */
import {
  type SymbolType,
  symbol,
  symbolCircle,
  symbolCross,
  symbolDiamond,
  symbolSquare,
  symbolStar,
  symbolTriangle,
  symbolWye,
} from "d3-shape";
import { html, svg } from "lit-html";

const COLOURS = 8;
const SHAPES: SymbolType[] = [
  symbolCircle,
  symbolSquare,
  symbolTriangle,
  symbolDiamond,
  symbolCross,
  symbolStar,
  symbolWye,
];

/** The CSS class of a series. A negative index is "reject". */
export function series(index: number): string {
  return index < 0 ? "series-reject" : `series-${index % COLOURS}`;
}

/** An action that names a class looks like that class. Others take the looks that are left. */
export function seriesOfActions(actions: string[], classes: string[]): number[] {
  let spare = classes.length;
  return actions.map((action) => {
    if (classes.includes(action)) return classes.indexOf(action);
    return action === "reject" ? -1 : spare++;
  });
}

/** The outline of a series' marker, about the origin. */
export function marker(index: number, area: number): string {
  return symbol(SHAPES[index % SHAPES.length], area).digits(2)() ?? "";
}

/** The same outline in relative moves, so that many can follow one another in one path. */
export function relativeMarker(index: number, area: number): string {
  if (index % SHAPES.length === 0) {
    const r = Math.round(10 * Math.sqrt(area / Math.PI)) / 10;
    return `m${r} 0a${r} ${r} 0 0 0 ${-2 * r} 0a${r} ${r} 0 0 0 ${2 * r} 0`;
  }
  let [x, y, d] = [0, 0, ""];
  const to = (left: number, top: number) => {
    d += `${d ? "l" : "m"}${(left - x).toFixed(1)} ${(top - y).toFixed(1)}`;
    [x, y] = [left, top];
  };
  const rect = (left: number, top: number, side: number) => {
    to(left, top);
    d += `h${side.toFixed(1)}v${side.toFixed(1)}h${(-side).toFixed(1)}`;
  };
  const pen = { moveTo: to, lineTo: to, rect, closePath() {} };
  SHAPES[index % SHAPES.length]?.draw(pen as unknown as CanvasPath, area);
  return `${d}z`;
}

/** The stripes of rejection, to be used as `fill="url(#id)"`. */
export function hatch(id: string) {
  return svg`
    <pattern id=${id} width="8" height="8" patternUnits="userSpaceOnUse">
      <path class="hatch" d="M-1 1L1-1M0 8L8 0M7 9L9 7" />
    </pattern>`;
}

export function lineSwatch(index: number) {
  return html`
    <svg class="swatch ${series(index)}" viewBox="0 0 24 12" aria-hidden="true">
      <path class="curve" d="M1 6H23" />
    </svg>`;
}

export function markerSwatch(index: number) {
  return html`
    <svg class="swatch ${series(index)}" viewBox="-7 -7 14 14" aria-hidden="true">
      <path class="marker" d=${marker(index, 60)} />
    </svg>`;
}
