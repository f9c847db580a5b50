/** Whether the probabilities hold, and what they are worth at other costs. */
import { scaleLinear } from "d3-scale";
import { line } from "d3-shape";
import { html, nothing, svg } from "lit-html";
import { axes, leftMargin } from "../parts/axes";
import { listBox } from "../parts/fields";
import { figure, type Size } from "../parts/figure";
import { formatNumber, formatTick } from "../parts/format";
import { key, lineSample } from "../parts/labels";
import { series } from "../parts/series";
import { OTHER, OURS } from "./charts";
import { type Checks, type Score, set } from "./model";
import { rows } from "./wording";

type Benefit = NonNullable<Checks["benefit"]>;
type Rejections = NonNullable<Checks["rejections"]>;

/** With fewer rows than this, the intervals are so wide that most faults would pass. */
const FEW_ROWS = 200;

/** The scales of a chart, and its key. `looks` gives the classes of each line, by its name. */
function frame({ width, height }: Size, range: [number, number], looks: Record<string, string>) {
  const left = leftMargin(range);
  const entries = Object.entries(looks).map(([label, look]) => ({
    label,
    sample: lineSample(`curve ${look}`),
  }));
  const legend = key(entries, width - left, height / 4);
  const x = scaleLinear([0, 1], [left, width - 10]);
  const y = scaleLinear(range, [height - 38, legend.height + 2]);
  // A curve ends where it leaves the frame.
  const curve = (xs: number[], ys: number[], look: string) => {
    const path = line<number>()
      .defined((value) => value >= range[0])
      .x((_, i) => x(xs[i] ?? 0))
      .y(y);
    return svg`<path class="curve ${look}" d=${path(ys) ?? ""} />`;
  };
  return { x, y, curve, legend: legend.at(left, 0) };
}

const [ours, always, other] = [`${series(OURS)} solid`, `${series(0)} dashed`, series(OTHER)];

function bins({ reliability: { stated, observed, low, high, rows } }: Checks) {
  return stated.map((p, i) => {
    const [least = 0, most = 1] = [low[i], high[i]];
    const off = p < least - 1e-9 || p > most + 1e-9;
    return { p, seen: observed[i] ?? 0, least, most, count: rows[i] ?? 0, off };
  });
}

function reliability(checks: Checks, size: Size) {
  const { x, y, curve, legend } = frame(size, [0, 1], { "if they hold": other });
  const bin = ({ p, seen, least, most, off }: ReturnType<typeof bins>[number]) => svg`
    <g class=${series(off ? 0 : OURS)}>
      <path class="span" d="M${x(p)} ${y(least)}V${y(most)}" />
      <circle class="marker" cx=${x(p)} cy=${y(seen)} r="4" />
    </g>`;
  const stated = `stated probability of ${checks.positive === null ? "the likeliest class" : `“${checks.positive}”`}`;
  return [
    axes(x, y, { x: stated, y: "share that came true" }),
    curve([0, 1], [0, 1], other),
    bins(checks).map(bin),
    legend,
  ];
}

function whetherTheyHold(checks: Checks) {
  const all = bins(checks);
  const [worst] = all.filter(({ off }) => off).sort((a, b) => b.count - a.count);
  if (worst) {
    return html`<b>The probabilities do not hold.</b> On ${rows(worst.count)} the model stated about
      ${formatNumber(worst.p, 2)}, and the share that came true was ${formatNumber(worst.seen, 2)}.`;
  }
  const few = all.reduce((sum, { count }) => sum + count, 0) < FEW_ROWS;
  return html`<b>The probabilities hold${few ? ", as far as so few rows can show" : ""}.</b> What
    came true is within chance of what the model stated.`;
}

function decisionCurve({ threshold, model, all, yours }: Benefit, size: Size) {
  const top = Math.max(0.01, ...model, ...all);
  const { x, y, curve, legend } = frame(size, [-0.2 * top, 1.1 * top], {
    model: ours,
    always,
    never: other,
  });
  const mark = (t: number) => svg`
    <path class="guide" d="M${x(t)} ${y.range()[0]}V${y.range()[1]}" />
    <text class="label" x=${x(t) + (t < 0.6 ? 4 : -4)} y=${y(top)} text-anchor=${t < 0.6 ? "start" : "end"}>your costs</text>`;
  return [
    axes(x, y, { x: "threshold", y: "net benefit" }),
    curve([0, 1], [0, 0], other),
    curve(threshold, all, always),
    curve(threshold, model, ours),
    yours === null ? nothing : mark(yours),
    legend,
  ];
}

function whereItHelps({ threshold, model, all }: Benefit, positive: string | null) {
  const better = threshold.filter((_, i) => (model[i] ?? 0) > Math.max(0, all[i] ?? 0) + 1e-12);
  const [first, last] = [better[0], better.at(-1)];
  const rivals = `always or never saying “${positive}”`;
  if (first === undefined || last === undefined) {
    return html`<b>The model helps at no threshold.</b> It never beats ${rivals}.`;
  }
  const gaps = better.length <= threshold.indexOf(last) - threshold.indexOf(first);
  return html`<b>The model helps at ${gaps ? `${better.length} of the ${threshold.length}` : "all"}
    thresholds${gaps ? ", between" : " from"} ${formatTick(first)} ${gaps ? "and" : "to"} ${formatTick(last)}.</b>
    There it beats ${rivals}. A threshold is the probability from which you would act.`;
}

function rejectionCurve({ rejected, error, promised }: Rejections, size: Size) {
  const top = 1.1 * Math.max(0.01, ...error, ...promised);
  const { x, y, curve, legend } = frame(size, [0, top], { found: ours, promised: other });
  return [
    axes(x, y, { x: "share of the rows reviewed", y: "share left wrong" }),
    curve(rejected, promised, other),
    curve(rejected, error, ours),
    legend,
  ];
}

function whatReviewGains({ rejected, error }: Rejections) {
  const [start = 0] = error;
  if (!start)
    return html`<b>The likeliest class was right on every row.</b> Review would mend nothing here.`;
  const share = rejected[error.findIndex((value) => value <= start / 2 + 1e-12)] ?? 1;
  return html`<b>Reviewing ${formatNumber(100 * share, 2)}% of the rows would halve the
    mistakes,</b> if the least sure rows went first.`;
}

export function checks(shown: Checks, { classes }: Score) {
  const { positive, benefit, rejections } = shown;
  const options = classes.length > 2 ? [null, ...classes] : classes;
  const titles = options.map((name) => name ?? "each row's likeliest");
  const choose = (i: number) => set({ positive: options[i] ?? null });
  const card = (id: string, title: string, words: unknown, draw: (size: Size) => unknown) =>
    html`<div>${figure({ id, title, draw })}<p class="finding fades" id="${id}-finding">${words}</p></div>`;
  return html`
    <div class="checks">
      ${card("reliability", "Reliability", whetherTheyHold(shown), (size) => reliability(shown, size))}
      ${benefit ? card("benefit", "Decision curve", whereItHelps(benefit, positive), (size) => decisionCurve(benefit, size)) : nothing}
      ${rejections ? card("rejections", "Error and review", whatReviewGains(rejections), (size) => rejectionCurve(rejections, size)) : nothing}
    </div>
    <div class="row picker">
      <label for="positive">Class to check</label>
      ${listBox("Class to check", titles, options.indexOf(positive), choose, "positive")}
    </div>`;
}
