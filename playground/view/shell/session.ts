/**
 * Keep every view's work, and the steps to undo, for as long as the browser's tab is open.
 * A state never holds the rows of a file, so they are not stored.
 */
import { type Slice, type Snapshot, type Step, setTimeline, timeline } from "./history";
import { embedded, manifest, presetNamed } from "./page";

const KEY = `${location.pathname}.session`;
/** These addresses hold hashes. States from any other build may have another shape. */
const BUILD = JSON.stringify([manifest, [...document.scripts].map(({ src }) => src)]);
/** The characters that undo and redo may take. A browser gives a site about five million. */
const ROOM = 1_000_000;
/** In milliseconds. Nothing is written in the middle of a drag. */
const PAUSE = 300;

interface Stored {
  build: string;
  /** The mark of the entry in the tab's history where the work was done. */
  entry: number;
  /** Each as JSON, and once only. A snapshot gives their positions. */
  slices: string[];
  now: Snapshot<number>;
  done: Step<number>[];
  undone: Step<number>[];
}

function convert<From, To>({ view, slices }: Snapshot<From>, each: (slice: From) => To) {
  const pairs = Object.entries(slices).map(([name, slice]) => [name, each(slice)] as const);
  return { view, slices: Object.fromEntries(pairs) };
}

const convertStep = <From, To>({ before, after }: Step<From>, each: (slice: From) => To) => ({
  before: convert(before, each),
  after: convert(after, each),
});

/** An untouched preset is known by the identity of its state, so only its name is written. */
function sliceText({ state, preset }: Slice): string {
  return JSON.stringify({ preset: preset?.name, state: state === preset?.state ? null : state });
}

function sliceFrom(text: string): Slice {
  const stored = JSON.parse(text);
  const preset = presetNamed(stored.preset);
  return { state: stored.state ?? preset?.state, preset };
}

function sessionText(entry: number, room: number): string {
  const [slices, positions] = [[] as string[], new Map<Slice, number>()];
  let size = 0;
  const position = (slice: Slice) => {
    if (!positions.has(slice)) {
      const text = sliceText(slice);
      positions.set(slice, slices.push(text) - 1);
      size += text.length;
    }
    return positions.get(slice) as number;
  };
  const latest = (steps: Step[], most: number) => {
    const kept: Step<number>[] = [];
    for (const step of steps.toReversed()) {
      if (size >= most) break;
      kept.unshift(convertStep(step, position));
    }
    return kept;
  };
  const { now, done, undone } = timeline.peek();
  const stored: Stored = {
    build: BUILD,
    entry,
    slices,
    now: convert(now, position),
    undone: latest(undone, size + room / 2),
    done: latest(done, room),
  };
  return JSON.stringify(stored);
}

let due: { entry: number; timer: ReturnType<typeof setTimeout> } | undefined;

function write(): void {
  if (!due) return;
  const { entry, timer } = due;
  clearTimeout(timer);
  due = undefined;
  for (const room of [ROOM, 0]) {
    try {
      // If nothing fits, a reload must open the address, and not older work.
      sessionStorage.removeItem(KEY);
      sessionStorage.setItem(KEY, sessionText(entry, room));
      return;
    } catch {
      // The storage is full or forbidden.
    }
  }
}

addEventListener("pagehide", write);
// A phone may end a hidden page with no further event.
document.addEventListener("visibilitychange", write);

/** Store the work soon, and mark this entry of the tab's history as the one that holds it. */
export function keepSession(): void {
  if (embedded) return;
  if (!history.state?.entry) history.replaceState({ entry: Math.random() }, "");
  clearTimeout(due?.timer);
  due = { entry: history.state.entry, timer: setTimeout(write, PAUSE) };
}

/** Bring back any stored work. It was done "here" if the reader has reloaded, or has come Back. */
export function restoreSession(): "here" | "elsewhere" | undefined {
  if (embedded) return undefined;
  try {
    const stored: Stored | null = JSON.parse(sessionStorage.getItem(KEY) ?? "null");
    if (stored?.build !== BUILD) return undefined;
    const slices = stored.slices.map(sliceFrom);
    const at = (position: number) => slices[position] as Slice;
    setTimeline({
      now: convert(stored.now, at),
      done: stored.done.map((step) => convertStep(step, at)),
      undone: stored.undone.map((step) => convertStep(step, at)),
    });
    return stored.entry === history.state?.entry ? "here" : "elsewhere";
  } catch {
    return undefined;
  }
}
