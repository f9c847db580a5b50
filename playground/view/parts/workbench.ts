/** The layout of a view: its picture, its controls, and what can be read off them. */
import "./workbench.css";
import { html, nothing } from "lit-html";
import type { Query } from "../shell/query";
import { errorMessage } from "./fields";
import { formatNumber } from "./format";

export interface Workbench {
  /** On a phone this stays in sight while the rest scrolls beneath it. */
  stage: unknown;
  controls: unknown;
  readings: unknown;
  /** The main one first. They say whether what is on show is up to date. */
  queries: Pick<Query<unknown, unknown>, "busy" | "behind" | "errors" | "live" | "result">[];
}

export function workbench({ stage, controls, readings, queries }: Workbench) {
  const errors = queries[0]?.errors.value ?? {};
  const stale = Object.keys(errors).length > 0;
  const warning = queries[0]?.result.value
    ? "Showing the last valid values"
    : "Mend the marked value";
  return html`
    <div class="workbench" aria-busy=${queries.some(({ busy }) => busy.value)}
      ?data-answered=${queries[0]?.live.value} ?data-live=${queries.every(({ live }) => live.value)} ?data-stale=${stale}
      ?data-behind=${queries[0]?.behind.value}>
      <section class="stage" aria-label="Picture">
        ${errorMessage("picture-error", errors.picture)} ${stage}
        ${stale ? html`<p class="stale">${warning}</p>` : nothing}
        ${!stale && queries[0]?.behind.value ? html`<p class="stale behind">Updating</p>` : nothing}
      </section>
      <section class="controls" aria-label="Controls">${controls}</section>
      <section class="readings" aria-label="Results">${readings}</section>
    </div>`;
}

/** A number, rounded for the eye and kept in full in the markup. */
export function datum(id: string, value: number | null) {
  return html`<data id=${id} value=${value ?? "Infinity"}>${formatNumber(value)}</data>`;
}

/** One headline number, for a `<dl class="statistics">`. It is undefined until it is known. */
export function statistic(
  id: string,
  label: unknown,
  value: number | null | undefined,
  classes = "",
) {
  return html`
    <div class="statistic ${classes}">
      <dt>${label}</dt>
      <dd>${value === undefined ? "…" : datum(id, value)}</dd>
    </div>`;
}
