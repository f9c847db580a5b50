/** Run the reader's code, on any page. Give it a Python that nothing else relies on. */
import { signal } from "@preact/signals-core";
import { messageOf, type Python, Stopped } from "../../worker/client";
import type { Line } from "../parts/line";
import type { Plane } from "../parts/plane";

/** playground/engine/python/running.py writes all but `phase`. */
export interface Run {
  phase: "idle" | "running" | "done" | "stopped";
  /** What was printed, which grows while the code runs. */
  output: string;
  /** The `repr` of the last value. */
  value?: string | null;
  /** A traceback, or why the code could not be run. */
  error?: string | null;
  drawing?: { line?: Line; plane?: Plane; note: string } | null;
}

export interface Setting {
  /** Code to run first, in the same namespace and in silence. */
  before?: string;
  /** A file for the code to open. The run begins, and can be stopped, while it is being made. */
  file?: Promise<{ name: string; data: Uint8Array } | undefined>;
}

/** The file that the code needs could not be had, so the code was not run. */
class NoFile extends Error {}

/** Several runners may share a Python. They then take turns, and Stop ends them all. */
export class Runner {
  readonly state = signal<Run>({ phase: "idle", output: "" });
  /** How long the run has lasted, and the library's count of the steps of a long call. */
  readonly seconds = signal(0);
  readonly step = signal("");
  #abandon = () => {};

  constructor(readonly python: Python) {}

  /** Each run starts with no variables. The promise never fails: `state` tells how it went. */
  async run(code: string, { before, file }: Setting = {}): Promise<void> {
    if (this.state.peek().phase === "running") return;
    this.state.value = { phase: "running", output: "" };
    [this.seconds.value, this.step.value] = [0, ""];
    const started = performance.now();
    const clock = setInterval(() => {
      this.seconds.value = Math.round((performance.now() - started) / 1000);
    }, 1000);
    let [output, over] = ["", false];
    // Text travels apart from the answer, and may arrive after it.
    const emit = (text: string) => {
      if (over) return;
      if (text.startsWith("\r") && !text.includes("\n")) {
        this.step.value = text.trim();
      } else {
        output += text;
        this.state.value = { phase: "running", output };
      }
    };
    try {
      const { name, data } = (await this.#waitFor(file)) ?? {};
      const request = { code, before, file: name };
      const answer = await this.python.call<Run>("python.run", request, { emit, data });
      this.state.value = { ...answer, phase: "done" };
    } catch (error) {
      this.state.value = { output, ...this.#failure(error) };
    }
    over = true;
    clearInterval(clock);
  }

  /** Forget the last result. A run that is under way goes on. */
  clear(): void {
    if (this.state.peek().phase !== "running") this.state.value = { phase: "idle", output: "" };
  }

  /** End the run, and undo whatever any run has done to Python. */
  stop(): void {
    this.#abandon();
    this.python.restart();
  }

  #waitFor(file: Setting["file"]): Promise<Awaited<Setting["file"]>> {
    return new Promise((resolve, reject) => {
      this.#abandon = () => reject(new Stopped());
      Promise.resolve(file).then(resolve, (error) => reject(new NoFile(messageOf(error))));
    });
  }

  #failure(error: unknown): Omit<Run, "output"> {
    if (error instanceof NoFile) return { phase: "done", error: error.message };
    if (this.python.status.peek().phase === "failed") {
      return {
        phase: "done",
        error: `Python could not be loaded. ${messageOf(error)} Run it again.`,
      };
    }
    if (error instanceof Stopped) return { phase: "stopped" };
    this.python.restart();
    return { phase: "done", error: `Python broke down, and was restarted. ${messageOf(error)}` };
  }
}
