/** What the build wrote into the page, and the one Python that all the views share. */
import { computed } from "@preact/signals-core";
import { Python } from "../../worker/client";

/** A ready-made scene. playground/assemble/presets.py writes these. */
export interface Preset {
  name: string;
  view: string;
  title: string;
  /** One sentence on what to try. */
  hint: string;
  /** The address of its derivation, relative to the book. */
  chapter: string;
  state: unknown;
  /** The engine's answers for `state`, by call, or the address of a file that holds them. */
  answers: Record<string, unknown> | string;
}

export function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found;
}

export const presets: Preset[] = JSON.parse(element("presets").textContent);
export const presetNamed = (name: unknown) => presets.find((preset) => preset.name === name);
export const manifest = JSON.parse(element("manifest").textContent);
export const python = new Python(manifest, location.href);

/** Unlike the whole status, this does not change with every step of the download. */
export const phase = computed(() => python.status.value.phase);
export const ready = computed(() => phase.value === "ready");

/** The text of the last fitted model that was opened. It may hold rows, so no state holds it. */
export const openedFile: { model?: string } = {};

/** Whether this is `index.html?embed`, which shows one view inside another page. */
export const embedded = new URLSearchParams(location.search).has("embed");
