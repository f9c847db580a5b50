/** A picture with a caption and an export menu. CSS sizes it, and it is drawn to fit. */
import { type Signal, signal } from "@preact/signals-core";
import { html, nothing } from "lit-html";
import { ref } from "lit-html/directives/ref.js";
import { savePng, saveSvg } from "./export";
import { icon } from "./icons";
import { menu } from "./menu";

/** In sixteenths of a rem, so that lines and letters grow with the page on a projector. */
export interface Size {
  width: number;
  height: number;
}

export interface Figure {
  /** Unique in the page. It is the figure's id, and names the exported file. */
  id: string;
  title: string;
  /** Stands beside the title, on the screen only. */
  caption?: unknown;
  /** Stands beside the title too, and in an export. */
  subtitle?: string;
  /** Buttons that stand beside the export menu. */
  tools?: unknown;
  /**
   * The contents of the <svg>, with a `key`. An export calls it again with the size of a slide,
   * and has the parts of class "slide-only" in place of those of class "screen-only".
   */
  draw(size: Size): unknown;
}

interface Gauge {
  size: Signal<Size | undefined>;
  attach(element?: Element): void;
}

const gauges = new Map<string, Gauge>();

function newGauge(): Gauge {
  const size = signal<Size | undefined>(undefined);
  const observer = new ResizeObserver(([entry]) => {
    const unit = Number.parseFloat(getComputedStyle(document.documentElement).fontSize) / 16;
    const { width = 0, height = 0 } = entry?.contentRect ?? {};
    if (width > 0) size.value = { width: width / unit, height: height / unit };
  });
  const attach = (element?: Element) => {
    observer.disconnect();
    if (element) observer.observe(element);
  };
  return { size, attach };
}

export function figure(spec: Figure) {
  const { id, title, subtitle, caption, tools, draw } = spec;
  const gauge = gauges.get(id) ?? newGauge();
  gauges.set(id, gauge);
  const size = gauge.size.value;
  const commands = { "Save as SVG": () => saveSvg(spec), "Save as PNG": () => savePng(spec) };
  const label = `Export ${title}`;
  const opener = html`
    <summary class="icon-button" aria-label=${label} title=${label}>${icon("save")}</summary>`;
  const plot = (size: Size) => html`
    <svg class="plot" viewBox="0 0 ${size.width} ${size.height}" role="group" aria-label=${title}>
      ${draw(size)}
    </svg>`;
  return html`
    <figure id=${id}>
      <figcaption>
        <span><b>${title}</b> ${subtitle} ${caption}</span>
        ${tools} ${menu(opener, commands)}
      </figcaption>
      <div class="canvas" ${ref(gauge.attach)}>${size ? plot(size) : nothing}</div>
    </figure>`;
}
