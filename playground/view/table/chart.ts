/** Ten thousand cases as a grid of squares, gathered by outcome and coloured by class. */
import { nothing, svg } from "lit-html";
import type { Size } from "../parts/figure";
import { fitLabel, key, labelWidth, markerSample } from "../parts/labels";
import { series } from "../parts/series";
import { casesOf, countTexts, formatCount, type Outcome, type Picture } from "./model";

/** The height of each block's heading, and the gap below the block. */
const HEADING = 18;
const GAP = 8;

/** The height that the text of all the blocks needs, on a phone. */
export function textHeight(picture: Picture): number {
  const heights = picture.outcomes.map((outcome) => counts(outcome, picture, 288).height);
  return heights.reduce((sum, height) => sum + HEADING + height + GAP, 0);
}

/** The outline of the cells from `start` up to `end`, counted along the rows. */
function run(start: number, end: number, columns: number, cell: number): string {
  const [x0, y0] = [(start % columns) * cell, Math.floor(start / columns) * cell];
  const [x1, y1] = [(end % columns) * cell, Math.floor(end / columns) * cell];
  if (y0 === y1) return `M${x0} ${y0}H${x1}v${cell}H${x0}Z`;
  return `M${x0} ${y0}H${columns * cell}V${y1}H${x1}v${cell}H0V${y0 + cell}H${x0}Z`;
}

/** The lines between the cells. */
function lines(rows: number, columns: number, cell: number): string {
  const each = (count: number, line: (at: string) => string) =>
    Array.from({ length: count + 1 }, (_, i) => line((i * cell).toFixed(2))).join("");
  const [width, height] = [columns, rows].map((count) => (count * cell).toFixed(2));
  return each(rows, (y) => `M0 ${y}H${width}`) + each(columns, (x) => `M${x} 0V${height}`);
}

/** The count of each class, which is also the key to the colours. */
function counts(outcome: Outcome, { classes }: Picture, width: number) {
  const entries = countTexts(outcome).map((count, j) => ({
    label: `${count} ${classes[j]}`,
    sample: markerSample(j),
  }));
  return key(entries, width, Infinity);
}

function heading(outcome: Outcome, { actions }: Picture, width: number) {
  const decision = outcome.why ? `→ ${actions[outcome.why.action]}` : "never happens";
  const name = `${outcome.name}: ${formatCount(casesOf(outcome))}`;
  const share = width / 1.2 / (labelWidth(name) + labelWidth(decision));
  const fitted = (text: string) => fitLabel(text, share * labelWidth(text));
  return svg`
    <text class="outcome" y="13">${fitted(name)}</text>
    <text class="outcome" x=${width} y="13" text-anchor="end">${fitted(decision)}</text>`;
}

export function chart(picture: Picture, { width, height }: Size) {
  const { outcomes, cases } = picture;
  const keys = outcomes.map((outcome) => counts(outcome, picture, width));
  const text = keys.reduce((sum, { height }) => sum + HEADING + height + GAP, -GAP);
  const room = Math.max(height - text, 20);
  const rowsOf = (outcome: Outcome, columns: number) => Math.ceil(casesOf(outcome) / columns);
  const fits = (columns: number) =>
    outcomes.reduce((rows, outcome) => rows + rowsOf(outcome, columns), 0) * (width / columns) <=
    room;
  let columns = 100;
  while (!fits(columns) && columns < cases / 10) columns += 10;
  const cell = width / columns;

  let top = 0;
  const blocks = outcomes.map((outcome, k) => {
    const [place, caption] = [top, HEADING + (keys[k]?.height ?? 0)];
    top += caption + rowsOf(outcome, columns) * cell + GAP;
    let start = 0;
    const runs = outcome.counts.map((count, j) => {
      start += count;
      const d = run(start - count, start, columns, cell);
      return count ? svg`<path class="cases ${series(j)}" d=${d} />` : nothing;
    });
    return svg`
      <g transform="translate(0 ${place})">
        ${heading(outcome, picture, width)} ${keys[k]?.at(0, HEADING)}
        <g transform="translate(0 ${caption})">
          ${runs}
          <path class="cell-lines" stroke-width=${cell / 5} d=${lines(rowsOf(outcome, columns), columns, cell)} />
        </g>
      </g>`;
  });
  // A great many outcomes are scaled down to fit a slide.
  return svg`<g transform="scale(${Math.min(1, height / (top - GAP))})">${blocks}</g>`;
}
