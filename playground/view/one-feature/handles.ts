/** What can be dragged: each class's peak and shoulder, and each cut. */
import { nothing, svg } from "lit-html";
import type { Scale } from "../parts/axes";
import { formatNumber } from "../parts/format";
import { handle, snap } from "../parts/handle";
import { labelWidth } from "../parts/labels";
import { marker, series } from "../parts/series";
import { type Picture, ruleOnShow, setCut, setDensity, store } from "./model";

const LEAST_SPREAD = 3;
/** The width of a finger. Cuts that are closer have their knobs at different heights. */
const FINGER = 44;

function perPixel(x: Scale): number {
  const [[first = 0, last = 0], [left = 0, right = 0]] = [x.domain(), x.range()];
  return (last - first) / (right - left);
}

/** A dragged value, kept on the axis. */
function valueAt(x: Scale, left: number): number {
  const [first = 0, last = 0] = x.domain();
  return Math.min(Math.max(snap(x.invert(left), perPixel(x)), first), last);
}

export function bellHandles(picture: Picture, x: Scale, y: Scale) {
  const { means, variances } = store.state.value;
  return picture.bells.map((bell, i) => {
    // A handle follows the state, so that it never waits for Python.
    const mean = means[i] ?? bell.mean;
    const variance = variances[i] ?? 0;
    const spread = variance > 0 ? Math.sqrt(variance) : bell.spread;
    const name = picture.classes[i] ?? "";
    // A name that would pass the picture's edge is left to the key.
    const room = 2 * Math.min(...x.range().map((end) => Math.abs(end - x(mean)) + 8));
    const widen = (left: number) => {
      const next = Math.max(x.invert(left) - mean, LEAST_SPREAD * perPixel(x));
      setDensity("variances", i, snap(next ** 2, next * perPixel(x)));
    };
    return svg`
      <text class="label" text-anchor="middle" x=${x(mean)} y=${y(bell.peak) - 12}>
        ${labelWidth(name) < room ? name : nothing}
      </text>
      ${handle({
        name: `${name} spread`,
        value: spread,
        text: `standard deviation ${formatNumber(spread)}`,
        at: [x(mean + spread), y(bell.shoulder)],
        shape: svg`<circle class="knob screen-only" r="4.5" />`,
        classes: series(i),
        sideways: true,
        onMove: ([left]) => widen(left),
      })}
      ${handle({
        name: `${name} peak`,
        value: mean,
        text: `mean ${formatNumber(mean)}`,
        at: [x(mean), y(bell.peak)],
        shape: svg`<path class="marker" d=${marker(i, 170)} />`,
        classes: series(i),
        sideways: true,
        onMove: ([left]) => setDensity("means", i, valueAt(x, left)),
      })}`;
  });
}

export function cutHandles(picture: Picture, x: Scale, top: number, bottom: number, axis: number) {
  const typed = ruleOnShow(store.state.value)?.cuts ?? [];
  const own = typed.length === picture.cuts.length ? typed : [];
  const cuts = picture.cuts.map((cut, i) => own[i] ?? cut);
  let row = 0;
  return cuts.map((cut, i) => {
    if (cut < picture.window[0] || cut > picture.window[1]) return nothing;
    row = i > 0 && x(cut) - x(cuts[i - 1] ?? cut) < FINGER ? (row + 1) % 3 : 0;
    const level = axis + row * FINGER;
    const between = (value: number) =>
      Math.min(Math.max(value, cuts[i - 1] ?? value), cuts[i + 1] ?? Number.POSITIVE_INFINITY);
    return handle({
      name: cuts.length > 1 ? `cut ${i + 1}` : "cut",
      value: cut,
      text: formatNumber(cut),
      at: [x(cut), level],
      shape: svg`
        <rect class="grip screen-only" x="-5" width="10" y=${top - level} height=${bottom - top} />
        <rect class="knob screen-only" x="-10" y="-7" width="20" height="14" rx="7" />
        <path class="screen-only arrows" d="M-2-3.5-6.5 0-2 3.5zM2-3.5 6.5 0 2 3.5z" />`,
      classes: "cut-handle",
      sideways: true,
      onMove: ([left]) => setCut(i, between(valueAt(x, left))),
    });
  });
}
