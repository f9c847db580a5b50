/** A plane of two features: regions, boundaries, ellipses and points. */

import { contours } from "d3-contour";
import { scaleLinear } from "d3-scale";
import { nothing, svg } from "lit-html";
import { ASPECT } from "../limits";
import { axes, leftMargin, type Scale } from "./axes";
import type { Size } from "./figure";
import type { Point } from "./handle";
import { type Entry, entryWidth, key, regionEntries } from "./labels";
import { hatch, relativeMarker, series, seriesOfActions } from "./series";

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

/** Where a plane and its key go. */
export interface Layout extends Scales {
  key: unknown;
}

const MARGIN = { top: 6, right: 8, bottom: 36 };
const HATCH = "plane-hatch";

/** The key goes beside the plane if there is room, and otherwise above. `more` is added to it. */
export function planeScales(spec: Plane, { width, height }: Size, more: Entry[] = []): Layout {
  const entries = [...regionEntries(spec.classes, spec.actions, HATCH), ...more];
  const margin = leftMargin(spec.window[1]);
  const [room, tall] = [width - margin - MARGIN.right, height - MARGIN.top - MARGIN.bottom];
  const column = Math.min(room / 3, Math.max(...entries.map(entryWidth)) + 16);
  const beside = room - column > 0.9 * ASPECT * tall;
  const legend = beside ? key(entries, column - 15, tall, true) : key(entries, room, height / 4);
  const [top, aside] = beside ? [MARGIN.top, column] : [legend.height, 0];
  // playground/engine/plane.py gives its windows the same shape.
  const wide = Math.min(room - aside, ASPECT * (height - top - MARGIN.bottom));
  const left = margin + (room - aside - wide) / 2;
  return {
    x: scaleLinear(spec.window[0], [left, left + wide]),
    y: scaleLinear(spec.window[1], [top + wide / ASPECT, top]),
    key: beside ? legend.at(left + wide + 16, top) : legend.at(margin, 0),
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

/**
 * Draw the plane, within a `figure` of that `id`. `inside` is drawn on top of it and clipped to
 * the window. Handles, which should not be clipped, go after it.
 */
export function plane(id: string, spec: Plane, scales: Layout, inside: unknown = nothing) {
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
    ${hatch(HATCH)}
    <g clip-path="url(#${id}-clip)" fill-rule="evenodd">
      ${regions?.rejects.includes(true) ? svg`<path d=${box} fill="url(#${HATCH})" />` : nothing}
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
    ${scales.key}`;
}
