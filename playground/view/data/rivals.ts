/** Every model on the same split, against the one on show, row by row. */
import { html, nothing } from "lit-html";
import { figure } from "../parts/figure";
import { datum } from "../parts/workbench";
import { intervals, OTHER, OURS } from "./charts";
import { type Estimate, type Rival, type Score, set } from "./model";
import { between, listed } from "./wording";

const judged = ({ interval: [low, high] }: Estimate) =>
  high < 0 ? "cheaper" : low > 0 ? "costs more" : "no clear difference";

export function rivals(all: Rival[], { model: shown }: Score) {
  const others = all.flatMap((each) => ("cost" in each && each.model !== shown ? [each] : []));
  const cheaper = others.filter(({ beyond }) => beyond.interval[1] < 0).map(({ model }) => model);
  const bars = others.map(({ model, beyond }) => ({
    ...beyond,
    name: model,
    look: beyond.interval[1] < 0 ? OURS : beyond.interval[0] > 0 ? 0 : OTHER,
  }));
  const most = Math.max(...all.map(({ columns }) => columns));
  const cells = (each: Rival) =>
    "failure" in each
      ? html`<td colspan="2">${each.failure}</td>`
      : html`
        <td>${datum(`cost-${each.model}`, each.cost.value)}</td>
        <td>${each.model === shown ? "in use" : html`${judged(each.beyond)} <small>${between(each.beyond.interval)}</small>`}</td>`;
  const row = (each: Rival) => html`
    <tr class=${each.model === shown ? "chosen" : nothing}>
      <th scope="row">
        <button aria-label="Use ${each.model}" aria-pressed=${each.model === shown} @click=${() => set({ model: each.model })}>${each.model}</button>
        ${each.columns < most ? html`<small>${each.columns} of ${most} columns</small>` : nothing}
      </th>
      ${cells(each)}
    </tr>`;
  return html`
    <p class="finding fades" id="models-finding">
      <b>${cheaper.length ? `${listed(cheaper)} ${cheaper.length > 1 ? "are" : "is"}` : "No other model is"}
        clearly cheaper than ${shown}.</b>
      All are fitted to the same rows, and judged on the same rows under your costs.
    </p>
    <div class="rivals">
      <table class="numbers fades">
        <tr><th scope="col">Model</th><th scope="col">Cost</th><th scope="col">Difference</th></tr>
        ${all.map(row)}
      </table>
      ${figure({
        id: "differences",
        title: "Difference",
        subtitle: "with 95% intervals",
        draw: (size) => intervals(bars, `cost beyond ${shown}`, size),
      })}
    </div>
    <p class="note">
      Press a name to use that model. If you pick the cheapest of many, its cost here flatters it a little.
    </p>`;
}
