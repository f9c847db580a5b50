/** Everything that the reader can change, as one immutable value, with undo and redo. */
import { batch, computed, signal } from "@preact/signals-core";
import { type Preset, presets } from "./page";

/** One view's part. `preset` is the one that it started from, whose hint stays until a class is renamed. */
export interface Slice {
  state: unknown;
  preset?: Preset;
}

export interface Snapshot<Part = Slice> {
  view: string;
  slices: Record<string, Part>;
}

export interface Step<Part = Slice> {
  before: Snapshot<Part>;
  after: Snapshot<Part>;
}

const MOST_STEPS = 500;

export const sliceOf = (preset: Preset): Slice => ({ state: preset.state, preset });

// Each view opens on its first preset.
const now = signal<Snapshot>({
  view: presets[0]?.view ?? "",
  slices: Object.fromEntries(presets.toReversed().map((preset) => [preset.view, sliceOf(preset)])),
});
const done = signal<Step[]>([]);
const undone = signal<Step[]>([]);
let lastGesture: unknown;

export const activeView = computed(() => now.value.view);
export const canUndo = computed(() => done.value.length > 0);
export const canRedo = computed(() => undone.value.length > 0);

export const timeline = computed(() => ({
  now: now.value,
  done: done.value,
  undone: undone.value,
}));

export function setTimeline(next: typeof timeline.value): void {
  batch(() => {
    [now.value, done.value, undone.value] = [next.now, next.done, next.undone];
  });
}

export function slice(view: string): Slice {
  const found = now.value.slices[view];
  if (!found) throw new Error(`The view "${view}" has no preset to open on.`);
  return found;
}

/** Show a view, and perhaps replace its slice, without making a step to undo. */
export function show(view: string, next: Slice = slice(view)): void {
  now.value = { view, slices: { ...now.value.slices, [view]: next } };
  endGesture();
}

const stepOf = (gesture: unknown) =>
  gesture !== undefined && gesture === lastGesture ? done.value.at(-1) : undefined;

/** A view's slice as it was when a gesture began. */
export function sliceBefore(view: string, gesture: unknown): Slice {
  return stepOf(gesture)?.before.slices[view] ?? slice(view);
}

/** The states that a view has had, as far as undo reaches, the latest first. */
export const pastStates = (view: string) => [
  ...new Set(done.value.toReversed().map(({ before }) => before.slices[view]?.state)),
];

/** Replace a view's slice. Changes in a row with the same `gesture` are undone as one. */
export function change(view: string, next: Slice, gesture?: unknown): void {
  const joined = stepOf(gesture);
  const before = joined?.before ?? now.value;
  batch(() => {
    show(view, next);
    const earlier = done.value.slice(-MOST_STEPS, joined ? -1 : undefined);
    done.value = [...earlier, { before, after: now.value }];
    undone.value = [];
  });
  lastGesture = gesture;
}

export function endGesture(): void {
  lastGesture = undefined;
}

function travel(from: typeof done, to: typeof done, end: keyof Step): void {
  const step = from.value.at(-1);
  if (!step) return;
  endGesture();
  batch(() => {
    from.value = from.value.slice(0, -1);
    to.value = [...to.value, step];
    now.value = step[end];
  });
}

export const undo = () => travel(done, undone, "before");
export const redo = () => travel(undone, done, "after");

// A gesture is a drag, or a run of keys in one control.
addEventListener("pointerdown", endGesture, true);
addEventListener("focusin", endGesture, true);
