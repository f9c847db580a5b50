/** An answer of the engine that keeps up with a view's state. */
import { batch, computed, effect, signal, untracked } from "@preact/signals-core";
import { type Errors, messageOf, type Python, Refused, Stopped } from "../../worker/client";
import { type Preset, python } from "./page";
import type { Store } from "./view";

/** While the state keeps changing, a slow query rests this many times as long as it last ran. */
const REST = 6;
/** One that ran for longer than this many milliseconds would be felt, and rests longer still. */
const FELT = 150;
/** The state has stopped changing once it has been still for so many milliseconds. */
const STILL = 200;
/** An answer that is out of date, and has not been renewed for so many milliseconds, looks stale. */
const PATIENCE = 500;
/** So many earlier states are tried in search of a valid one. */
const MOST_TRIES = 10;

interface Options<State, Result> {
  /** In a drag it gives way to the others. */
  slow?: boolean;
  /** It waits for the end of a drag. It is a refinement, and never starts Python. */
  still?: boolean;
  /** A Python of the view's own, and the way to put a question to it. */
  own?: { python: Python; ask(name: string, state: State): Promise<Result> };
}

const sleep = (time: number) => new Promise((resolve) => setTimeout(resolve, time));

/** One request is in flight at a time. States that come and go meanwhile are never sent. */
export class Query<State, Result> {
  /** The answer for the last state that had one. */
  readonly result = signal<Result | undefined>(undefined);
  readonly errors = signal<Errors>({});
  /** Whether the answer on show belongs to an earlier state. */
  readonly busy = computed(() => this.#answered.value !== this.store.state.value);
  /** Whether it has been busy, with no new answer, for long enough to mislead. */
  readonly behind = signal(false);
  /** Whether the answer came from Python in this browser, and not from the build. */
  readonly live = signal(false);
  readonly #answered = signal<State | undefined>(undefined);
  readonly #python: Python;
  #running = false;
  #changedAt = 0;
  #restUntil = 0;

  /** `name` is a function of the view's engine. */
  constructor(
    private readonly store: Store<State>,
    private readonly name: string,
    private readonly options: Options<State, Result> = {},
  ) {
    this.#python = options.own?.python ?? python;
    const phase = computed(() => this.#python.status.value.phase);
    effect(() => {
      if (!store.active.value) return;
      const [state, preset, stage] = [store.state.value, store.preset.value, phase.value];
      untracked(() => void this.#update(state, preset, stage));
    });
    effect(() => {
      this.#answered.value; // each new answer starts the wait afresh
      this.behind.value = false;
      if (!this.busy.value || !store.active.value) return;
      const timer = setTimeout(() => (this.behind.value = true), PATIENCE);
      return () => clearTimeout(timer);
    });
  }

  /** Leave the present state with no answer but these `errors`, until it changes or `retry`. */
  giveUp(errors: Errors): void {
    this.#settle(this.store.state.value, this.result.value, errors, true);
  }

  retry(): void {
    this.#settle(undefined, this.result.value, {}, true);
    void this.#run();
  }

  async #update(state: State, preset: Preset | undefined, stage: string): Promise<void> {
    this.#changedAt = performance.now();
    if (stage === "ready") return this.#run();
    if (!this.busy.value || this.options.still) return;
    const built = preset?.state === state ? await builtAnswers(preset) : {};
    if (!(this.name in built)) {
      if (this.#python.status.value.phase === "idle") this.#python.start();
    } else if (this.busy.value && this.store.state.value === state) {
      this.#settle(state, built[this.name] as Result, {}, false);
    }
  }

  async #run(): Promise<void> {
    if (this.#running) return;
    this.#running = true;
    const due = () => this.busy.value || !this.live.value;
    while (due() && this.store.active.value && this.#python.status.value.phase === "ready") {
      const { slow, still } = this.options;
      const rested = still ? Number.POSITIVE_INFINITY : slow ? this.#restUntil : 0;
      const wait = Math.min(rested, this.#changedAt + STILL) - performance.now();
      await (wait > 0 ? sleep(wait) : this.#ask());
    }
    this.#running = false;
  }

  async #ask(): Promise<void> {
    const [state, started] = [this.store.state.value, performance.now()];
    const name = `${this.store.view}.${this.name}`;
    try {
      const result = await (this.options.own?.ask(name, state) ?? python.call<Result>(name, state));
      this.#settle(state, result, {}, true);
    } catch (error) {
      if (error instanceof Stopped) return;
      const errors = error instanceof Refused ? error.errors : { picture: messageOf(error) };
      this.#settle(state, this.result.value ?? (await this.#lastValid(name)), errors, true);
    }
    const took = performance.now() - started;
    this.#restUntil = performance.now() + REST * took * Math.max(1, took / FELT);
  }

  /** After a reload with a bad value, there is no earlier answer to keep on show. */
  async #lastValid(name: string): Promise<Result | undefined> {
    // Such a query may take minutes, and its earlier states may be about another file.
    if (this.options.own) return undefined;
    for (const state of this.store.past().slice(0, MOST_TRIES)) {
      const result = await python.call<Result>(name, state).catch(() => undefined);
      if (result !== undefined) return result;
    }
  }

  #settle(
    state: State | undefined,
    result: Result | undefined,
    errors: Errors,
    live: boolean,
  ): void {
    batch(() => {
      this.result.value = result;
      this.errors.value = errors;
      this.live.value = live;
      this.#answered.value = state;
    });
  }
}

/** What the library computed for a preset at build time. Without it, Python will answer. */
async function builtAnswers({ answers }: Preset): Promise<Record<string, unknown>> {
  if (typeof answers !== "string") return answers;
  return fetch(answers)
    .then((response) => response.json())
    .catch(() => ({}));
}
