/** What an edit means for the rest of the page: later examples, figures and playground links. */
import type { Editor } from "../../playground/view/python/editor";
import { pack, unpack } from "../../playground/view/shell/link";

const ORIGINAL = "This figure shows the original example. It does not follow your edit.";
const SCENE = "#scene=";

export const editors = new Map<HTMLElement, Editor>();
/** Each edit as it last ran without an error. What is half typed is not here. */
const kept = new Map<HTMLElement, string>();

const all = <Found extends HTMLElement>(selector: string) => [
  ...document.querySelectorAll<Found>(selector),
];
const original = (example: HTMLElement) => example.dataset.code ?? "";
const links = all<HTMLAnchorElement>(`a[href*="playground/index.html${SCENE}"]`).map((link) => ({
  link,
  built: link.hash,
}));

/** The examples that match and stand above an element. One that must fail leaves no names. */
function above(element: Element, selector: string): HTMLElement[] {
  return all(`.example[data-code]:not([data-raises])${selector}`).filter(
    (example) => example.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
}

/** Figures and links use the names of the page's own examples, and not those of a doctest. */
const sourcesOf = (element: Element) => above(element, ":not([data-copy])");

/** The earlier examples whose names this one shares. */
export function codeBefore(example: HTMLElement, version: "edited" | "original"): string {
  return above(example, `[data-scope="${example.dataset.scope}"]`)
    .map((earlier) => (version === "edited" ? kept.get(earlier) : null) ?? original(earlier))
    .join("\n");
}

/** Let later examples build on this code. Figures cannot, since drawing needs Matplotlib. */
export function keep(example: HTMLElement, code: string): void {
  if (code.trim() === original(example)) kept.delete(example);
  else kept.set(example, code);
  for (const figure of all(".plot")) {
    figure.querySelector(".plot-note")?.remove();
    if (!sourcesOf(figure).some((source) => kept.has(source))) continue;
    const note = document.createElement("p");
    note.className = "plot-note";
    note.textContent = ORIGINAL;
    figure.prepend(note);
  }
}

let carrying = Promise.resolve();

/** Make each link to the playground open the examples as they now stand in their editors. */
export function carryEdits(): void {
  // In turn, so that an earlier keystroke cannot finish last.
  carrying = carrying.then(async () => {
    for (const { link, built } of links) {
      // An edit that is too long for a link leaves it as the book wrote it.
      link.hash = await edited(link, built).catch(() => built);
    }
  });
}

async function edited(link: Element, built: string): Promise<string> {
  const sources = sourcesOf(link);
  const codes = sources.map((source) => editors.get(source)?.code() ?? original(source));
  if (sources.every((source, k) => codes[k] === original(source))) return built;
  const scene = JSON.parse(await unpack(built.slice(SCENE.length)));
  return SCENE + (await pack(JSON.stringify({ ...scene, code: `${codes.join("\n\n")}\n` })));
}
