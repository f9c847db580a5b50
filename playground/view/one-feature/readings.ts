/** How well the rule does: its risk beside the least possible, its errors and its ROC point. */
import { scaleLinear } from "d3-scale";
import { line } from "d3-shape";
import { html, nothing, svg } from "lit-html";
import { axes } from "../parts/axes";
import { figure, type Size } from "../parts/figure";
import { formatNumber, formatShare } from "../parts/format";
import { lineSwatch } from "../parts/series";
import { datum, statistic } from "../parts/workbench";
import type { Picture, Roc } from "./model";

function risks({ risk, bayesRisk, excess, error, rejectRate }: Picture) {
  return html`
    <dl class="statistics headline">
      ${statistic("risk", "Risk of this rule", risk)}
      ${statistic("bayes-risk", "Bayes risk", bayesRisk)}
      ${statistic("excess", "Excess risk", excess, excess === 0 ? "" : "worse")}
      ${error === null ? nothing : statistic("error", "Error rate", error)}
      ${rejectRate === null ? nothing : statistic("reject-rate", "Reject rate", rejectRate)}
    </dl>`;
}

function rates({ classes, actions, rates }: Picture) {
  return html`
    <div class="scroller" tabindex="0" role="group" aria-label="Decisions for each class">
      <h2>P(decision | truth)</h2>
      <table class="numbers" id="rates">
        <tr>
          <th scope="col">Truth</th>
          ${actions.map((action) => html`<th scope="col">${action}</th>`)}
        </tr>
        ${classes.map(
          (label, j) => html`
            <tr>
              <th scope="row">${lineSwatch(j)} ${label}</th>
              ${rates[j]?.map((_, i, row) => html`<td>${formatShare(row, i)}</td>`)}
            </tr>`,
        )}
      </table>
    </div>`;
}

function rocChart(roc: Roc, { classes, rates }: Picture, { width, height }: Size) {
  const side = Math.min(width - 56, height - 44);
  const left = (width - side + 40) / 2;
  const x = scaleLinear([0, 1], [left, left + side]);
  const y = scaleLinear([0, 1], [8 + side, 8]);
  const path = line<number>(x, (_, i) => y(roc.detection[i] ?? 0)).digits(1);
  const [falseAlarm = 0, detection = 0] = rates.map((row) => row[1]);
  return svg`
    ${axes(x, y, { x: "False alarms", y: `${classes[1]} detected` })}
    <line class="best-cut" x1=${x(0)} y1=${y(0)} x2=${x(1)} y2=${y(1)} />
    <path class="curve series-1 solid" d=${path(roc.falseAlarm)} />
    <circle class="best-point" r="7.5" cx=${x(roc.best[0])} cy=${y(roc.best[1])} />
    <circle id="roc-point" class="rule-point" r="4.5" cx=${x(falseAlarm)} cy=${y(detection)} />
    <g transform="translate(${x(1) - 82} ${y(0) - 30})">
      <text class="slide-only" x="-6" y="-13">area ${formatNumber(roc.area)}</text>
      <circle class="rule-point" r="4.5" />
      <text x="12" y="4">this rule</text>
      <circle class="best-point" r="6" cy="17" />
      <text x="12" y="21">least risk</text>
    </g>`;
}

export function readings(picture: Picture, roc: Roc | null | undefined) {
  const curve = (roc: Roc) =>
    figure({
      id: "roc",
      title: "ROC curve",
      caption: html`area ${datum("roc-area", roc.area)}`,
      draw: (size) => rocChart(roc, picture, size),
    });
  return [risks(picture), roc ? curve(roc) : nothing, rates(picture)];
}
