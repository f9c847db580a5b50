/** The web worker's entry: Python runs here, so that the page never waits for it. */
import { expose } from "comlink";
import { LazyFiles } from "./files";
import type { Parts, Progress } from "./manifest";
import { startPython } from "./python";

type Emit = (text: string) => void;

declare const PARTS: Parts;

/** The playground's folder, in which this script is files/HASH/worker.js. */
const page = new URL("../..", location.href).href;
const files = new LazyFiles(page);
let progress: Progress | undefined;
let report: ((progress: Progress) => void) | undefined;

// The page is busy drawing at first, so nothing here waits for a word from it.
const starting = startPython(PARTS, page, files, (latest) => {
  progress = latest;
  report?.(latest);
});
// `start` reports the failure.
starting.catch(() => {});

let answer: (name: string, argument: string, data?: Uint8Array, emit?: Emit) => string;
let answered = false;

const respond: typeof answer = (...request) => {
  // The timer runs once the first answer has gone.
  if (!answered) setTimeout(() => files.fetchAhead([PARTS.packs.views, PARTS.packs.library]));
  answered = true;
  return files.guard(() => answer(...request));
};

const engine = {
  /** Load the engine, and tell which versions run it. */
  async start(onProgress: (progress: Progress) => void) {
    report = onProgress;
    if (progress) report(progress);
    const python = await starting;
    answer = python.pyimport("playground.engine").respond;
    const version = (name: string): string => python.pyimport(name).__version__;
    return { bayesdoc: version("bayesdoc"), numpy: version("numpy") };
  },

  respond(name: string, argument: string, data?: Uint8Array, emit?: Emit): string {
    // Python would inspect a Comlink proxy for ever, as it seems to have every property.
    return respond(name, argument, data, emit && ((text) => void emit(text)));
  },

  /** Give a long text as a Blob, which the page can pass on without reading it. */
  respondWithFile(name: string, argument: string): Blob | string {
    const answer = respond(name, argument);
    const { result, errors } = JSON.parse(answer);
    return errors ? answer : new Blob([result]);
  },
};

export type Engine = typeof engine;

expose(engine);
