/** Scenes in and out: links and files. playground/engine/scenes.py reads the format. */

import { batch, effect, signal } from "@preact/signals-core";
import { messageOf, Refused, Stopped } from "../../worker/client";
import { SCENE_FORMAT, SCENE_VERSION } from "../limits";
import { saveAs } from "../parts/export";
import { checkSize } from "../parts/file-size";
import { views } from "../views";
import { activeView, change, type Slice, slice } from "./history";
import { pack } from "./link";
import { dismiss, notify } from "./notice";
import { openedFile, presetNamed, python, ready } from "./page";
import { type SceneParts, veiled } from "./view";

const FORMAT = { format: SCENE_FORMAT, version: SCENE_VERSION };

/** Set while a scene waits for Python to read it. */
export const opening = signal<object | undefined>(undefined);

export function endOpening(): void {
  batch(() => {
    [opening.value, veiled.value] = [undefined, false];
  });
}

export async function sceneParts(view: string): Promise<SceneParts> {
  const own = views.find(({ id }) => id === view)?.save?.();
  return own ?? python.call("scenes.write", { view, state: slice(view).state });
}

async function sceneText(indent?: number): Promise<string> {
  const view = activeView.value;
  const preset = slice(view).preset?.name ?? null;
  return JSON.stringify({ ...FORMAT, view, preset, ...(await sceneParts(view)) }, null, indent);
}

/** The fragment that opens what is on show. */
export async function fragment(): Promise<string> {
  const { state, preset } = slice(activeView.value);
  if (preset && preset.state === state) return `#preset=${preset.name}`;
  return `#scene=${await pack(await sceneText())}`;
}

export async function link(query = ""): Promise<string> {
  return `${location.origin}${location.pathname}${query}${await fragment()}`;
}

/** Run something that needs the scene, and say why if there is none to be had. */
export async function sharing(task: () => Promise<void>): Promise<void> {
  try {
    await task();
  } catch (error) {
    notify(`${error instanceof Refused ? "Mend the marked value first. " : ""}${messageOf(error)}`);
  }
}

export async function saveFile(): Promise<void> {
  saveAs("bayesdoc-scene.json", new Blob([await sceneText(2)], { type: "application/json" }));
}

/** Open a scene, or a model saved from Python. */
export function openFile(file: File): Promise<void> {
  return open(file.name, change, async () => {
    checkSize(file);
    return file.text();
  });
}

export type Place = (view: string, slice: Slice) => void;

export async function open(name: string, place: Place, text: () => Promise<string>): Promise<void> {
  type Opened = {
    view: string;
    state: unknown;
    preset: string | null;
    notice: string | null;
    beside: boolean;
  };
  const ticket = {};
  opening.value = ticket;
  veiled.value ||= !ready.value;
  dismiss();
  try {
    const whole = await text();
    const opened = await patiently<Opened>("scenes.read", whole);
    if (opening.value !== ticket) return;
    if (opened.beside) openedFile.model = whole;
    const preset = presetNamed(opened.preset);
    place(opened.view, {
      state: opened.state,
      preset: preset?.view === opened.view ? preset : undefined,
    });
    if (opened.notice) notify(opened.notice, "info");
  } catch (error) {
    if (opening.value === ticket) notify(`Could not open ${name}. ${messageOf(error)}`);
  } finally {
    if (opening.value === ticket) endOpening();
  }
}

/** A call that outlasts a failed download, so that Try again still opens the scene. */
async function patiently<Result>(name: string, argument: unknown): Promise<Result> {
  for (;;) {
    try {
      return await python.call(name, argument);
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
    }
    let stop = () => {};
    await new Promise<void>((resolve) => {
      stop = effect(() => void (ready.value && resolve()));
    });
    stop();
  }
}
