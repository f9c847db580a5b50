/** Points that the reader places: by a click, with the cursor's arrow keys, or by typing. */

import { signal } from "@preact/signals-core";
import { html, svg } from "lit-html";
import { CANVAS, PENS } from "../limits";
import { boxes, choice, group, type Typed } from "../parts/fields";
import { handle, type Point, pointOf } from "../parts/handle";
import type { Plane, Scales } from "../parts/plane";
import { series } from "../parts/series";
import { set, store } from "./model";

const WINDOW: Plane["window"] = [[...CANVAS[0]], [...CANVAS[1]]];
const TOOLS = { ...Object.fromEntries(PENS.map((name) => [name, name])), erase: "Erase" };
const ERASER = 0.6;

const pen = signal<string>(PENS[0]);
const cursor = signal<[Typed, Typed]>([6, 8.5]);

const within = (value: Typed, axis: 0 | 1) =>
  Math.min(WINDOW[axis][1], Math.max(0, Math.round(100 * (value ?? 0)) / 100));
const place = (): Point => [within(cursor.value[0], 0), within(cursor.value[1], 1)];

function mark(): void {
  const [x, y] = place();
  store.edit(({ points, classes }) => {
    if (pen.value !== "erase") return void points.push([x, y, classes.indexOf(pen.value)]);
    const distances = points.map((point) => Math.hypot(point[0] - x, point[1] - y));
    const least = Math.min(...distances);
    if (least < ERASER) points.splice(distances.indexOf(least), 1);
  });
}

/** The plane with the points as they are now, which is sooner than Python can answer. */
export function withPoints(answer: Plane | undefined): Plane {
  const { points, classes } = store.state.value;
  const part = (j: 0 | 1 | 2) => points.map((point) => point[j]);
  const bare = {
    names: ["x₁", "x₂"] as Plane["names"],
    classes,
    actions: classes,
    regions: null,
    ellipses: [],
  };
  return {
    ...(answer ?? bare),
    window: WINDOW,
    points: { x: part(0), y: part(1), index: part(2) },
  };
}

export function canvas({ x, y }: Scales) {
  const [[left = 0, right = 0], [bottom = 0, top = 0]] = [x.range(), y.range()];
  const [across, up] = place();
  const move = (to: Point) => {
    cursor.value = [within(x.invert(to[0]), 0), within(y.invert(to[1]), 1)];
  };
  const click = (event: MouseEvent) => {
    move(pointOf(event));
    mark();
  };
  const press = (event: KeyboardEvent) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    mark();
  };
  return svg`
    <path class="sheet screen-only" d="M${left} ${top}H${right}V${bottom}H${left}Z" @click=${click} />
    <g class="cursor screen-only" @keydown=${press}>
      ${handle({
        name: "cursor: Enter places a point",
        value: across,
        text: `${across}, ${up}`,
        at: [x(across), y(up)],
        classes: series(store.state.value.classes.indexOf(pen.value)),
        shape: svg`<path d="M-11 0h6M5 0h6M0-11v6M0 5v6" />`,
        onMove: move,
      })}
    </g>`;
}

export function pointControls() {
  const box = (axis: 0 | 1) => ({
    id: `cursor-${axis}`,
    name: `cursor x${axis + 1}`,
    value: cursor.value[axis],
    step: 0.1,
    onInput: (value: Typed) => {
      cursor.value = axis ? [cursor.value[0], value] : [value, cursor.value[1]];
    },
  });
  const choose = (value: string) => {
    pen.value = value;
  };
  return group(
    "Points",
    [
      choice("Class to place", TOOLS, pen.value, choose),
      boxes("Cursor", [box(0), box(1)], {}),
      html`
      <div class="row">
        <button class="button small" @click=${mark}>${pen.value === "erase" ? "Erase" : "Place"} at the cursor</button>
        <button class="button small" @click=${() => set({ points: [] })}>Clear all</button>
      </div>`,
    ],
    "spaced",
  );
}
