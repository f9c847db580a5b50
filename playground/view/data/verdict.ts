/** The answer: what the model's decisions cost, beside the cost of doing nothing. */
import { html } from "lit-html";
import { figure } from "../parts/figure";
import { datum } from "../parts/workbench";
import { intervals, OTHER, OURS } from "./charts";
import type { Score } from "./model";
import { between, rows } from "./wording";

function headline({ held, beyondNothing: { interval } }: Score): string {
  if (!held) return "Hold out some rows for a fair test.";
  if (interval[1] < 0) return "The model costs less than doing nothing.";
  if (interval[0] > 0) return "The model costs more than doing nothing.";
  return "The model is not clearly better than doing nothing.";
}

export function verdict(score: Score) {
  const { cost, nothing, held, trained } = score;
  const says = score.classes.includes(nothing.action);
  const constant = says ? `always to say “${nothing.action}”` : "to send every row to review";
  const bars = [
    { ...cost, name: "Model", look: OURS },
    { ...nothing, name: "No model", look: OTHER },
  ];
  return html`
    <div class="answer">
      <div class="fades">
        <h2>${headline(score)}</h2>
        <p>
          On ${held ? rows(held, "held-out") : `the ${rows(trained, "fitted")}`}, its decisions cost
          <b>${datum("mean-cost", cost.value)}</b> a row (95% interval
          <span id="cost-interval">${between(cost.interval)}</span>). The best that you can do
          without it is ${constant}, which costs
          <b>${datum("baseline-cost", nothing.value)}</b>.
        </p>
      </div>
      ${figure({ id: "cost", title: "Cost", subtitle: "with 95% intervals", draw: (size) => intervals(bars, "mean cost of a row", size) })}
    </div>`;
}
