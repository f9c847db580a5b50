/** Save a picture as a slide, in a file that needs neither the page nor a browser to be read. */
import { html, render } from "lit-html";
import type { Figure } from "./figure";
import { fitLabel } from "./labels";

/** In the units of a picture. On a whole slide, labels are then 14 points high. */
const SLIDE = { width: 768, height: 432, margin: 20, top: 44 };
/** The pixels of a slide of 13⅓ by 7½ inches. */
const FILE = { width: 1280, height: 720 };
const PNG_SCALE = 3;
const SHAPE_STYLES = `fill fill-opacity fill-rule stroke stroke-width stroke-opacity
  stroke-dasharray stroke-linecap stroke-linejoin opacity`.split(/\s+/);
const TEXT_STYLES = "fill text-anchor font-family font-size font-style font-weight".split(" ");

export function saveAs(name: string, content: Blob): void {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(content);
  anchor.download = name;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

/** Other programs know `rgb()`, but not the `color()` in which browsers report mixed colours. */
function portable(name: string, value: string): string {
  if (name === "font-weight") return Number(value) > 500 ? "bold" : "normal";
  const channels = value.match(/^color\(srgb ([^/]*)\)$/)?.[1]?.split(" ");
  if (channels) return `rgb(${channels.map((part) => Math.round(255 * Number(part))).join(", ")})`;
  return value.replace(/^url\(".*#(.*)"\)$/, "url(#$1)");
}

/** A label's outline needs `paint-order`, without which it hides the label. A patch needs nothing. */
function backing(label: SVGGraphicsElement): Element {
  const patch = document.createElementNS(label.namespaceURI, "rect");
  const { x, y, width, height } = label.getBBox();
  const values = { x, y, width, height, fill: "white", "fill-opacity": 0.8, stroke: "none" };
  for (const [name, value] of Object.entries(values)) patch.setAttribute(name, String(value));
  return patch;
}

/** A copy of a picture that is in the page, with its styles as plain attributes. */
function standalone(picture: Element): Element {
  for (const part of picture.querySelectorAll(".screen-only")) part.remove();
  const copy = picture.cloneNode(true) as Element;
  const copies = copy.querySelectorAll("*");
  picture.querySelectorAll<SVGGraphicsElement>("*").forEach((original, index) => {
    const [style, part] = [getComputedStyle(original), copies[index] as Element];
    for (const name of original.closest("text") ? TEXT_STYLES : SHAPE_STYLES) {
      part.setAttribute(name, portable(name, style.getPropertyValue(name)));
    }
    for (const name of ["class", "style", "tabindex", "role"]) part.removeAttribute(name);
    if (original.matches("text.label")) part.before(backing(original));
  });
  return copy;
}

/** Draw the figure afresh, in light colours and at the size of a slide. */
function slide({ id, title, subtitle = "", draw }: Figure): Blob {
  const { width, height, margin, top } = SLIDE;
  const room = { width: width - 2 * margin, height: height - top - margin / 2 };
  // It is drawn inside the figure, so that the view's styles reach it.
  const holder = document.createElement("div");
  document.getElementById(id)?.append(holder);
  try {
    render(
      html`
        <div class="slide" data-md-color-scheme="default">
          <svg class="plot" viewBox="0 0 ${width} ${height}" width=${FILE.width} height=${FILE.height}>
            <rect width=${width} height=${height} fill="white" />
            <text class="slide-title" x=${margin} y="30">${fitLabel(`${title} ${subtitle}`.trim(), room.width / 1.5)}</text>
            <g transform="translate(${margin} ${top})">${draw(room)}</g>
          </svg>
        </div>`,
      holder,
    );
    const picture = standalone(holder.querySelector("svg") as Element);
    const text = new XMLSerializer().serializeToString(picture);
    // Not every program collapses the templates' indentation as a browser does.
    const tidy = text.replace(/<!--.*?-->/g, "").replace(/\s*\n\s*/g, "");
    return new Blob([tidy], { type: "image/svg+xml" });
  } finally {
    holder.remove();
  }
}

export function saveSvg(figure: Figure): void {
  saveAs(`bayesdoc-${figure.id}.svg`, slide(figure));
}

export async function savePng(figure: Figure): Promise<void> {
  const image = new Image();
  image.src = URL.createObjectURL(slide(figure));
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = new OffscreenCanvas(FILE.width * PNG_SCALE, FILE.height * PNG_SCALE);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  saveAs(`bayesdoc-${figure.id}.png`, await canvas.convertToBlob());
}
