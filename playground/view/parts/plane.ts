/** A plane of two features: regions, boundaries, ellipses and points. */

import { contours } from "d3-contour";
import { scaleLinear } from "d3-scale";
import { nothing, svg } from "lit-html";
import { ASPECT } from "../limits";
import { axes, type Scale } from "./axes";
import type { Size } from "./figure";
import { fitLabel, labelWidth, widthForEach } from "./format";
import type { Point } from "./handle";
import { hatch, marker, relativeMarker, series, seriesOfActions } from "./series";

/** These four shapes are written by playground/engine/plane.py. */
export interface Regions {
  columns: number;
  rows: number;
  /** For each action, float32s in base 64 that are positive where it is taken. Null if nowhere. */
  margins: (string | null)[];
  rejects: boolean[];
}

export interface Ellipse {
  index: number;
  centre: Point;
  /** The half-axes, one standard deviation long. */
  axes: [Point, Point];
}

export interface Points {
  x: number[];
  y: number[];
  /** The index of each point's class. */
  index: number[];
}

export interface Plane {
  window: [Point, Point];
  names: [string, string];
  classes: string[];
  actions: string[];
  regions: Regions | null;
  ellipses: Ellipse[];
  points: Points | null;
}

export interface Scales {
  x: Scale;
  y: Scale;
}

/** Width over height. playground/engine/plane.py gives its windows the same shape. */
const MARGIN = { top: 24, right: 6, bottom: 36, left: 48 };

export function planeScales({ window }: Plane, { width, height }: Size): Scales {
  const room = width - MARGIN.left - MARGIN.right;
  const wide = Math.min(room, ASPECT * (height - MARGIN.top - MARGIN.bottom));
  const left = MARGIN.left + (room - wide) / 2;
  return {
    x: scaleLinear(window[0], [left, left + wide]),
    y: scaleLinear(window[1], [MARGIN.top + wide / ASPECT, MARGIN.top]),
  };
}

const traced = new WeakMap<Regions, number[][][][]>();

/** Each action's closed curves, in cells. They close just outside the window, out of sight. */
function rings(regions: Regions): number[][][][] {
  const trace = contours().size([regions.columns, regions.rows]);
  const found =
    traced.get(regions) ??
    regions.margins.map((text) => {
      if (text === null) return [];
      const binary = atob(text);
      const bytes = new Uint8Array(binary.length);
      for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
      const values = new Float32Array(bytes.buffer) as unknown as number[];
      return trace.contour(values, 0).coordinates.flat();
    });
  traced.set(regions, found);
  return found;
}

/** The outline of each action's region, as the `d` of a path. */
export function outlines(regions: Regions, { x, y }: Scales): string[] {
  const left = scaleLinear([0.5, regions.columns - 0.5], x.range());
  const top = scaleLinear([0.5, regions.rows - 0.5], y.range());
  const place = ([i = 0, j = 0]: number[]) => `${left(i).toFixed(1)} ${top(j).toFixed(1)}`;
  return rings(regions).map((all) => all.map((ring) => `M${ring.map(place).join(" ")}Z`).join(""));
}

function ellipsePath({ centre, axes: [u, v] }: Ellipse, radius: number, { x, y }: Scales): string {
  const points = Array.from({ length: 72 }, (_, step) => {
    const angle = (step * Math.PI) / 36;
    const [c, s] = [radius * Math.cos(angle), radius * Math.sin(angle)];
    const [left, top] = [x(centre[0] + c * u[0] + s * v[0]), y(centre[1] + c * u[1] + s * v[1])];
    return `${left.toFixed(1)} ${top.toFixed(1)}`;
  });
  return `M${points.join(" ")}Z`;
}

/** One path for each class, however many points it has. */
function scatter(points: Points, { x, y }: Scales) {
  const area = Math.max(9, Math.min(42, 600 / Math.sqrt(points.index.length)));
  const paths = new Map<number, { shape: string; d: string }>();
  points.index.forEach((index, i) => {
    const path = paths.get(index) ?? { shape: relativeMarker(index, area), d: "" };
    path.d += `M${x(points.x[i] ?? 0).toFixed(1)} ${y(points.y[i] ?? 0).toFixed(1)}${path.shape}`;
    paths.set(index, path);
  });
  return [...paths].map(([index, { d }]) => svg`<path class="points ${series(index)}" d=${d} />`);
}

type Keyed = Pick<Plane, "classes" | "actions"> & { regions: Pick<Regions, "rejects"> | null };

export function key({ classes, actions, regions }: Keyed, id: string, { x }: Scales) {
  const [left = 0, right = 0] = x.range();
  const labels = [...new Set([...classes, ...actions])];
  const looks = seriesOfActions(labels, classes);
  const shown = labels.slice(0, Math.floor((right - left) / 40));
  const longest = widthForEach(shown, right - left - 18 * shown.length + 12);
  let next = left;
  return shown.map((label, i) => {
    const [text, start, look] = [fitLabel(label, longest), next, looks[i] ?? 0];
    next += 18 + Math.min(longest, labelWidth(text) + 6);
    const sample = regions?.rejects[actions.indexOf(label)]
      ? svg`<rect class="plane-frame" x="-6" y="-6" width="12" height="12" style="fill: url(#${id}-hatch)" />`
      : classes.includes(label)
        ? svg`<path class="marker" d=${marker(look, 60)} />`
        : svg`<rect class="region" x="-6" y="-6" width="12" height="12" stroke="var(--series)" />`;
    return svg`
      <g class=${series(look)} transform="translate(${start + 6} 10)">
        ${sample}<text x="10" y="4">${text}</text>
      </g>`;
  });
}

/**
 * Draw the plane, within a `figure` of that `id`. `inside` is drawn on top of it and clipped to
 * the window. Handles, which should not be clipped, go after it.
 */
export function plane(id: string, spec: Plane, scales: Scales, inside: unknown = nothing) {
  const [[left = 0, right = 0], [bottom = 0, top = 0]] = [scales.x.range(), scales.y.range()];
  const box = `M${left} ${top}H${right}V${bottom}H${left}Z`;
  const { regions, ellipses, points } = spec;
  const looks = seriesOfActions(spec.actions, spec.classes);
  // A band of rejection may be thinner than a cell, so it is what the other regions leave bare.
  const edges = (regions ? outlines(regions, scales) : []).map((d, i) =>
    regions?.rejects[i] ? "" : d,
  );
  return svg`
    <clipPath id="${id}-clip"><path d=${box} /></clipPath>
    ${hatch(`${id}-hatch`)}
    <g clip-path="url(#${id}-clip)" fill-rule="evenodd">
      ${regions?.rejects.includes(true) ? svg`<path d=${box} fill="url(#${id}-hatch)" />` : nothing}
      ${edges.map((d, i) => svg`<path class="region ${series(looks[i] ?? 0)}" d=${d} />`)}
      ${ellipses.map(
        (ellipse) => svg`
          <g class=${series(ellipse.index)}>
            <path class="ellipse outer" d=${ellipsePath(ellipse, 2, scales)} />
            <path class="ellipse" d=${ellipsePath(ellipse, 1, scales)} />
          </g>`,
      )}
      <g fill-rule="nonzero">${points ? scatter(points, scales) : nothing}</g>
      <path class="edge" d=${edges.join("")} />
      ${inside}
    </g>
    ${axes(scales.x, scales.y, { x: spec.names[0], y: spec.names[1] })}
    <path class="plane-frame" d=${box} />
    ${key(spec, id, scales)}`;
}
