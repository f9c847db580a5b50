/** A text has no regions, so one is explained: its posteriors, and the words that weighed most. */
import { html, nothing } from "lit-html";
import { explanation } from "../parts/explanation";
import { figure } from "../parts/figure";
import { weightBars } from "./charts";
import { type Score, set, store, type Text } from "./model";

export function words(text: Text, score: Score) {
  const typed = ({ target }: { target: HTMLTextAreaElement }) =>
    set({ query: target.value }, "query");
  const weights = text.words.map(([label, weight]) => ({ label, weight }));
  return html`
    <div class="words">
      <label for="query">Try a text</label>
      <textarea id="query" rows="2" .value=${store.state.value.query ?? text.query} @input=${typed}></textarea>
      ${figure({ id: "words", title: "Words that weigh most", draw: (size) => weightBars(weights, text.rivals, score.classes, size) })}
      ${score.classes.length <= 12 ? explanation(text.why, score, []) : nothing}
    </div>`;
}
