/** Text in a picture, which is always whole: how wide it is, and the key that names each look. */
import { signal } from "@preact/signals-core";
import { nothing, svg } from "lit-html";
import { marker, series, seriesOfActions } from "./series";

export interface Entry {
  label: string;
  /** What it looks like in the picture, drawn about the origin and at most 18 wide. */
  sample: unknown;
}

export interface Key {
  height: number;
  /** Draw it with its top left corner there. */
  at(left: number, top: number): unknown;
}

const ROW = 17;
const SAMPLE = 22;
const GAP = 10;

const ruler = document.createElement("canvas").getContext("2d");
const fontsLoaded = signal(0);
document.fonts.addEventListener("loadingdone", () => fontsLoaded.value++);

/** How wide a label is, in the units of a picture. Pictures are redrawn when the font arrives. */
export function labelWidth(label: string): number {
  void fontsLoaded.value;
  if (!ruler) return 0;
  ruler.font = '600 11.5px "Inter Variable", sans-serif';
  return ruler.measureText(label).width;
}

/** A label for a <text>, in smaller type if that is needed to fit a width. */
export function fitLabel(label: string, width: number) {
  const share = Math.max(width, 0) / labelWidth(label);
  return share < 1 ? svg`<tspan font-size="${share}em">${label}</tspan>` : label;
}

export const entryWidth = ({ label }: Entry) => SAMPLE + labelWidth(label);

/** Lay entries out in rows, or in one column. Those that pass the height are only counted. */
export function key(entries: Entry[], width: number, height: number, column = false): Key {
  let [left, row] = [0, 0];
  const placed = entries.map((entry) => {
    if (left && (column || left + entryWidth(entry) > width)) [left, row] = [0, row + 1];
    const place = { ...entry, left, row };
    left += entryWidth(entry) + GAP;
    return place;
  });
  const last = Math.max(1, Math.floor(height / ROW) - 1);
  const shown = row > last ? placed.filter((entry) => entry.row < last) : placed;
  const others = svg`
    <text class="soft" y=${ROW * last + 12}>and ${entries.length - shown.length} more</text>`;
  return {
    height: ROW * (Math.min(row, last) + 1) + 5,
    at: (left, top) => svg`
      <g class="key" transform="translate(${left} ${top})">
        ${shown.map(
          ({ label, sample, left, row }) => svg`
            <g transform="translate(${left + 9} ${ROW * row + 8})">
              ${sample}<text x=${SAMPLE - 9} y="4">${fitLabel(label, width - SAMPLE)}</text>
            </g>`,
        )}
        ${row > last ? others : nothing}
      </g>`,
  };
}

export const lineSample = (classes: string) => svg`<path class=${classes} d="M-9 0H9" />`;

export const markerSample = (index: number) =>
  svg`<path class="marker ${series(index)}" d=${marker(index, 60)} />`;

/** A patch of the stripes whose pattern has that id. */
export const hatchSample = (id: string) =>
  svg`<path class="plane-frame" d="M-6-6H6V6H-6Z" style="fill: url(#${id})" />`;

/** An entry for each class, and for the region of each action that names no class. */
export function regionEntries(classes: string[], actions: string[], hatch: string): Entry[] {
  const labels = [...new Set([...classes, ...actions])];
  return seriesOfActions(labels, classes).map((look, i) => {
    const patch = svg`<path class="region patch ${series(look)}" d="M-6-6H6V6H-6Z" />`;
    const sample = i < classes.length ? markerSample(look) : look < 0 ? hatchSample(hatch) : patch;
    return { label: labels[i] ?? "", sample };
  });
}
