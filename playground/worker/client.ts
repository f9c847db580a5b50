/** The page's end of the worker. It knows nothing of views, so any page can use it. */
import { signal } from "@preact/signals-core";
import { proxy, type Remote, wrap } from "comlink";
import type { Manifest, Progress } from "./manifest";
import type { Engine } from "./worker";

export type Status =
  | { phase: "idle" }
  | { phase: "loading"; progress?: Progress }
  | { phase: "ready"; versions: Awaited<ReturnType<Engine["start"]>> }
  | { phase: "failed"; message: string };

/** The engine's messages, by the control at fault. */
export type Errors = Partial<Record<string, string>>;

export interface Extras {
  /** Bytes too many for JSON. The Python function gets them as `data`. */
  data?: Uint8Array;
  /** Hears the text that the Python function passes to `emit`, while it still runs. */
  emit?: (text: string) => void;
  /** The result is a long text, and comes as a Blob. The other extras do not apply. */
  asFile?: boolean;
}

/** The engine refused the argument. */
export class Refused extends Error {
  constructor(readonly errors: Errors) {
    super(Object.values(errors).join(" "));
  }
}

/** The call was ended by `restart`, or a part of Python could not be downloaded. */
export class Stopped extends Error {}

export class Python {
  readonly status = signal<Status>({ phase: "idle" });
  #worker?: Worker;
  #engine?: Promise<Remote<Engine>>;
  #ready?: Status;
  readonly #waiting = new Set<(error: Error) => void>();

  /** `base` is the address to which the manifest's addresses are relative. */
  constructor(
    private readonly manifest: Manifest,
    private readonly base: string,
  ) {}

  /** Start Python, in `made` or a new worker, unless it has started. After a failure, try again. */
  start(made?: Worker): void {
    // A download that fails after the start leaves Python whole, with all that it holds.
    if (this.#ready) this.status.value = this.#ready;
    if (this.#engine) return;
    const worker =
      made ?? new Worker(new URL(this.manifest.worker.url, this.base), { type: "module" });
    const engine = wrap<Engine>(worker);
    const fail = (message: string) => {
      if (this.#worker !== worker) return;
      this.#end(message);
      this.status.value = { phase: "failed", message };
    };
    const onProgress = proxy((progress: Progress) => {
      if (this.#worker === worker && this.status.peek().phase === "loading") {
        this.status.value = { phase: "loading", progress };
      }
    });
    worker.onerror = (event) => fail(event.message || "Could not download worker.js.");
    this.#worker = worker;
    this.#engine = new Promise((resolve) => {
      engine.start(onProgress).then(
        (versions) => {
          resolve(engine);
          this.status.value = this.#ready = { phase: "ready", versions };
        },
        (error) => fail(messageOf(error)),
      );
    });
    this.status.value = { phase: "loading" };
  }

  /** End whatever Python is doing, and start afresh. All that it held in memory is lost. */
  restart(): void {
    this.#end("Python was stopped.");
    this.start();
  }

  /**
   * Call a function of the engine, such as "one_feature.picture", starting Python if need be.
   * The promise fails with Refused, with Stopped, or with an Error that holds a traceback.
   */
  call<Result>(name: string, argument: unknown, extras: Extras = {}): Promise<Result> {
    this.start();
    const { data, emit, asFile } = extras;
    const text = JSON.stringify(argument);
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      this.#engine
        ?.then(
          (engine): Promise<Blob | string> =>
            asFile
              ? engine.respondWithFile(name, text)
              : engine.respond(name, text, data, emit && proxy(emit)),
        )
        .then((answer) => {
          // An earlier call may have failed since this one was made.
          if (this.#ready) this.status.value = this.#ready;
          const { result, errors } =
            answer instanceof Blob ? { result: answer } : JSON.parse(answer);
          if (errors) throw new Refused(errors);
          resolve(result);
        })
        .catch((error) => {
          if (error.name !== "NetworkError") return reject(error);
          this.status.value = { phase: "failed", message: error.message };
          reject(new Stopped(error.message));
        })
        .finally(() => this.#waiting.delete(reject));
    });
  }

  #end(reason: string): void {
    this.#worker?.terminate();
    this.#worker = this.#engine = this.#ready = undefined;
    for (const reject of this.#waiting) reject(new Stopped(reason));
    this.#waiting.clear();
  }
}

/** The last line, which in a Python traceback is the one that says what happened. */
export function messageOf(error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  return text.trim().split("\n").at(-1) ?? text;
}
