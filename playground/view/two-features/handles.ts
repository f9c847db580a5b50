/** What can be dragged: each mean, the two axes of each ellipse, and the query point. */
import { nothing, svg } from "lit-html";
import { formatNumber } from "../parts/format";
import { handle, type Point, snap } from "../parts/handle";
import type { Scales } from "../parts/plane";
import { marker, series } from "../parts/series";
import { type Cov, covOf, move, type Picture, setCov, store } from "./model";

/** The axis handles sit on the outer ellipse, at so many standard deviations. */
const RADIUS = 2;
const SHORTEST_AXIS = 5;
const QUARTER = Math.PI / 2;

/** Where each class's first axis last pointed, so that its handles never trade places. */
const headings: number[] = [];

export const QUERY = svg`<circle class="knob" r="8.5" /><text y="4">?</text>`;

const whole = (values: readonly (number | null)[]) => values.every((value) => value !== null);
const pair = ([x, y]: readonly (number | null)[]) =>
  `${formatNumber(x ?? 0)}, ${formatNumber(y ?? 0)}`;

/** Pixels for each unit of the two features. The second is negative, as pictures count downwards. */
function zoom({ x, y }: Scales): Point {
  const slope = (from: number[], to: number[]) =>
    ((to[1] ?? 0) - (to[0] ?? 0)) / ((from[1] ?? 1) - (from[0] ?? 0));
  return [slope(x.domain(), x.range()), slope(y.domain(), y.range())];
}

function inWindow([left, top]: Point, { x, y }: Scales): Point {
  const [[least = 0, most = 0], [bottom = 0, highest = 0]] = [x.range(), y.range()];
  return [
    Math.min(Math.max(left, least + 2), most - 2),
    Math.min(Math.max(top, highest + 2), bottom - 2),
  ];
}

/** The features' values at a place in the picture. */
function valueAt(place: Point, { unwhiten }: Picture, scales: Scales): Point {
  const [left, top] = inWindow(place, scales);
  const [u, v] = [scales.x.invert(left), scales.y.invert(top)];
  const [across, down] = zoom(scales);
  const feature = ([a, b]: Point) => snap(a * u + b * v, Math.hypot(a / across, b / down));
  return [feature(unwhiten?.[0] ?? [1, 0]), feature(unwhiten?.[1] ?? [0, 1])];
}

/** A handle follows the state where it can, so that it never waits for Python. */
function placeOf(
  own: (number | null)[] | undefined,
  drawn: Point,
  shown: Picture,
  scales: Scales,
): Point {
  const [u, v] = own && whole(own) && !shown.unwhiten ? (own as Point) : drawn;
  return [scales.x(u), scales.y(v)];
}

/** An ellipse as it appears: the direction of its first axis, and the length of each in pixels. */
function shapeOf(index: number, [xx, xy, yy]: Cov<number>, scales: Scales) {
  const [across, down] = zoom(scales);
  const [a, b, c] = [xx * across ** 2, xy * across * down, yy * down ** 2];
  const last = headings[index] ?? 0;
  const isRound = Math.hypot(a - c, 2 * b) < 1e-4 * (a + c);
  const principal = isRound ? last : Math.atan2(2 * b, a - c) / 2;
  const heading = principal + QUARTER * Math.round((last - principal) / QUARTER);
  headings[index] = heading;
  const length = (angle: number) => {
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    return RADIUS * Math.sqrt(Math.max(0, a * cos ** 2 + 2 * b * cos * sin + c * sin ** 2));
  };
  return { heading, lengths: [length(heading), length(heading - QUARTER)] as Point };
}

function covFrom(heading: number, [first, second]: Point, scales: Scales): Cov<number> {
  const [across, down] = zoom(scales);
  const [p, q] = [(first / RADIUS) ** 2, (second / RADIUS) ** 2];
  const [cos, sin] = [Math.cos(heading), Math.sin(heading)];
  const cov = [
    (p * cos ** 2 + q * sin ** 2) / across ** 2,
    ((p - q) * Number((cos * sin).toFixed(9))) / (across * down),
    (p * sin ** 2 + q * cos ** 2) / down ** 2,
  ];
  return cov.map((value) => Number(value.toPrecision(12))) as Cov<number>;
}

function axisHandles(index: number, centre: Point, shown: Picture, scales: Scales) {
  const own = covOf(index);
  const cov = whole(own) ? (own as Cov<number>) : shown.covs[index];
  if (!cov || shown.unwhiten) return nothing;
  const spherical = store.state.value.covariance === "spherical";
  const { heading, lengths } = shapeOf(index, cov, scales);
  return lengths.slice(0, spherical ? 1 : 2).map((length, axis) => {
    const angle = heading - axis * QUARTER;
    const tip: Point = [centre[0] + length * Math.cos(angle), centre[1] + length * Math.sin(angle)];
    const at = inWindow(tip, scales);
    const pull = (to: Point) => {
      const [left, top] = [to[0] - centre[0], to[1] - centre[1]];
      const reach = Math.max(Math.hypot(left, top), SHORTEST_AXIS);
      const turned = Math.atan2(top, left) + axis * QUARTER;
      const next = covFrom(
        turned,
        spherical ? [reach, reach] : (lengths.with(axis, reach) as Point),
        scales,
      );
      headings[index] = turned;
      setCov(index, spherical ? [next[0], 0, next[0]] : next, `axis-${index}-${axis}`);
    };
    return svg`
      <line class="spoke screen-only ${series(index)}" x1=${centre[0]} y1=${centre[1]} x2=${at[0]} y2=${at[1]} />
      ${handle({
        name: `${shown.plane.classes[index]} axis ${axis + 1}`,
        value: length,
        text: `variances ${pair([cov[0], cov[2]])}, covariance ${formatNumber(cov[1])}`,
        at,
        shape: svg`<circle class="knob screen-only" r="4.5" />`,
        classes: series(index),
        onMove: pull,
      })}`;
  });
}

export function handles(shown: Picture, scales: Scales) {
  const { means, query } = store.state.value;
  const centres = shown.centres.map((centre, i) => placeOf(means[i], centre, shown, scales));
  const mean = (at: Point, i: number) =>
    handle({
      name: `${shown.plane.classes[i]} centre`,
      value: means[i]?.[0] ?? 0,
      text: pair(means[i] ?? []),
      at: inWindow(at, scales),
      shape: svg`<path class="marker" d=${marker(i, 170)} />`,
      classes: series(i),
      onMove: (to) =>
        move((state) => state.means.splice(i, 1, valueAt(to, shown, scales)), `mean-${i}`),
    });
  return svg`
    ${centres.map((centre, i) => axisHandles(i, centre, shown, scales))}
    ${centres.map(mean)}
    ${handle({
      name: "query point",
      value: query[0] ?? 0,
      text: `${pair(query)}: ${shown.plane.actions[shown.why.action]}`,
      at: inWindow(placeOf(query, shown.queryAt, shown, scales), scales),
      shape: QUERY,
      classes: "query",
      onMove: (to) =>
        move((state) => Object.assign(state, { query: valueAt(to, shown, scales) }), "query"),
    })}`;
}
