/** A text has no regions, so one is explained: its posteriors, and the words that weighed most. */
import { scaleLinear } from "d3-scale";
import { html, nothing, svg } from "lit-html";
import { across } from "../parts/axes";
import { explanation } from "../parts/explanation";
import { figure, type Size } from "../parts/figure";
import { fitLabel } from "../parts/labels";
import { series } from "../parts/series";
import { type Score, set, store, type Text } from "./model";

const ROW = 22;

function bars({ words, rivals }: Text, classes: string[], { width, height }: Size) {
  const most = Math.max(1, ...words.map(([, weight]) => Math.abs(weight)));
  const x = scaleLinear([-most, most], [12, width - 12]).nice();
  const [middle, bottom] = [x(0), height - 36];
  const step = Math.min(1.6 * ROW, (bottom - 24) / Math.max(1, words.length));
  const bar = ([word, weight]: [string, number], i: number) => svg`
    <g class=${series(classes.indexOf(rivals[weight > 0 ? 0 : 1]))} transform="translate(0 ${24 + step * (i + 0.5)})">
      <path class="marker" d="M${middle} ${-0.32 * step}H${x(weight)}v${0.64 * step}H${middle}Z" />
      <text x=${middle + (weight > 0 ? -6 : 6)} y="4" text-anchor=${weight > 0 ? "end" : "start"}>
        ${fitLabel(word, middle - 20)}
      </text>
    </g>`;
  return svg`
    <text class="label" x="12" y="12">← ${fitLabel(rivals[1], middle - 40)}</text>
    <text class="label" x=${width - 12} y="12" text-anchor="end">${fitLabel(rivals[0], middle - 40)} →</text>
    ${words.length ? words.map(bar) : svg`<text x=${middle} y=${bottom / 2} text-anchor="middle">The model knows none of these words.</text>`}
    ${across(x, bottom, "log odds")}`;
}

export function words(text: Text, score: Score) {
  const typed = ({ target }: { target: HTMLTextAreaElement }) =>
    set({ query: target.value }, "query");
  return html`
    <div class="words">
      <label for="query">Try a text</label>
      <textarea id="query" rows="2" .value=${store.state.value.query ?? text.query} @input=${typed}></textarea>
      ${figure({ id: "words", title: "Words that weigh most", draw: (size) => bars(text, score.classes, size) })}
      ${score.classes.length <= 12 ? explanation(text.why, score, []) : nothing}
    </div>`;
}
