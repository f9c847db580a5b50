/** What a view gives the shell, and the state that the shell keeps for it. */
import { computed, signal } from "@preact/signals-core";
import type { TemplateResult } from "lit-html";
import { activeView, change, pastStates, slice, sliceBefore } from "./history";

/** The parts of a saved scene that come from its view. */
export interface SceneParts {
  /** The library's JSON for a BayesClassifier. */
  problem: unknown;
  settings: Record<string, unknown>;
  code: string | null;
}

export interface View {
  /** Its name in scenes. Its engine is the package of that name, with "_" for "-". */
  id: string;
  title: string;
  /** Drawn again whenever a signal that it reads changes. */
  template(): TemplateResult;
  /** Called when the reader picks this view's tab, with the scene that they are leaving. */
  enter?(previous: () => Promise<SceneParts>): void;
  /** Stands in for the engine's `write`, for a view that must be saved while Python is busy. */
  save?(): SceneParts | Promise<SceneParts>;
}

/** No view is drawn or computed until the page knows which scene it is to show. */
export const veiled = signal(true);

/** Whether a class has changed its name, as opposed to being added or removed. */
function renamed(before: unknown, after: unknown): boolean {
  const names = (state: unknown) => (state as { classes?: unknown[] }).classes ?? [];
  const [old, now] = [names(before), names(after)];
  return old.length === now.length && old.some((name, i) => name !== now[i]);
}

/** A view's state: plain JSON, never changed in place, and covered by undo and redo. */
export class Store<State> {
  readonly state = computed(() => slice(this.view).state as State);
  readonly preset = computed(() => slice(this.view).preset);
  readonly active = computed(() => activeView.value === this.view && !veiled.value);

  constructor(readonly view: string) {}

  /** The states before this one, the latest first. */
  past(): State[] {
    return pastStates(this.view) as State[];
  }

  /** Apply `edit` to a copy of the state. Edits in a row with one `gesture` are undone as one. */
  edit(edit: (state: State) => void, gesture?: unknown): void {
    this.#apply(edit, this.state.value, gesture);
  }

  /** Edit the state as it was when the gesture began, so that values on the way leave no trace. */
  revise(edit: (state: State) => void, gesture: unknown): void {
    this.#apply(edit, sliceBefore(this.view, gesture).state as State, gesture);
  }

  #apply(edit: (state: State) => void, start: State, gesture: unknown): void {
    const state = structuredClone(start);
    edit(state);
    if (JSON.stringify(state) === JSON.stringify(this.state.value)) return;
    // A preset's title and hint speak of its own classes.
    const preset = renamed(this.state.value, state) ? undefined : this.preset.value;
    change(this.view, { state, preset }, gesture);
  }
}
