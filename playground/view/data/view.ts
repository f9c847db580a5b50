/** A model fitted to a built-in table, to clicked points, or to the reader's own file. */
import "./style.css";
import "./answer.css";
import { effect, untracked } from "@preact/signals-core";
import { html, nothing } from "lit-html";
import { choice } from "../parts/fields";
import { workbench } from "../parts/workbench";
import { embedded, phase } from "../shell/page";
import type { View } from "../shell/view";
import { checks } from "./checks";
import { confusion, isWide } from "./confusion";
import { builtIn, controls } from "./controls";
import { fitter, isHeld, step } from "./engine";
import { stop } from "./files";
import { dropHint, intake, sourceBar } from "./intake";
import { type Activity, activityBar, working } from "./jobs";
import { type Panel, type Picture, picture, type State, set, store } from "./model";
import { readings } from "./readings";
import { reasons } from "./reasons";
import { regions } from "./regions";
import { rivals } from "./rivals";
import { verdict } from "./verdict";

// Second, so that it finds the downloads in the browser's cache.
effect(() => {
  if (store.active.value && !embedded && phase.value === "ready") untracked(() => fitter.start());
});

function fitting(): Activity | undefined {
  if (!picture.behind.value || fitter.status.value.phase === "failed") return undefined;
  if (fitter.status.value.phase !== "ready") {
    // The page has a bar of its own for the first Python.
    return phase.value === "loading" ? undefined : { doing: "Starting Python…" };
  }
  return { doing: "Fitting…", ...step.value, stop };
}

function panel(shown: Picture | undefined, { panel, source }: State) {
  const score = shown?.score ?? null;
  if (panel === "regions" && (shown?.regions || source === "points")) {
    return regions(shown?.regions ?? { note: "" }, score);
  }
  if (score && panel === "checks" && shown?.checks) return checks(shown.checks, score);
  if (score && panel === "row" && shown?.row) return reasons(shown.row, score);
  if (score && panel === "models" && shown?.models) return rivals(shown.models, score);
  return html`<p class="no-picture">${picture.busy.value ? "Working it out…" : "There is nothing to show yet."}</p>`;
}

/** Why no answer is coming, and a way to try again. */
function interruption() {
  const [status, stopped] = [fitter.status.value, picture.errors.value.stopped];
  const offer = (text: string, action: string, act: () => void) =>
    html`<div class="notice info-notice" role="alert"><p>${text}</p><button class="button" @click=${act}>${action}</button></div>`;
  if (status.phase === "failed" && phase.value !== "failed") {
    return offer(`Python could not be loaded. ${status.message}`, "Try again", () =>
      fitter.start(),
    );
  }
  if (!stopped || picture.busy.value) return nothing;
  const comparing = store.state.value.panel === "models";
  const cure = comparing
    ? "The other panels fit only one model."
    : "Try a lighter model or fewer columns.";
  return offer(`${stopped} ${cure}`, "Fit again", () => picture.retry());
}

function bench(state: State) {
  const shown = picture.result.value;
  const panels: Record<Panel, string> = {
    checks: "Checks",
    regions: state.model === "TextClassifier" ? "Words" : "Regions",
    row: "One row",
    models: "Compare",
  };
  const stage = html`
    ${shown?.score ? verdict(shown.score) : html`<div class="answer"><p>Nothing is fitted yet.</p></div>`}
    ${choice("Panel", panels, state.panel, (panel) => set({ panel }))}
    <div class="panel">${panel(shown, state)}</div>
    ${shown?.score && isWide(shown.score) ? confusion(shown.score) : nothing}`;
  return html`
    ${state.carried ? html`<p class="carried" role="status">${state.carried}</p>` : nothing}
    ${interruption()}
    ${workbench({
      stage,
      controls: controls(),
      readings: shown?.score ? readings(shown.score) : nothing,
      queries: [picture],
    })}`;
}

/** A file's rows last only as long as the page, and its settings last longer. */
function missing(state: State) {
  return html`
    <section class="missing" aria-busy="false" data-live>
      <h2>Load ${state.title} again</h2>
      <p>
        Its rows are gone, because the playground stores none of them. Your settings are kept: the
        label “${state.columns[state.label]?.name}”, the model ${state.model}, the ticks and the
        costs. Choose, drop or paste the file, and they will carry over.
      </p>
      ${builtIn(state)}
    </section>`;
}

function template() {
  const state = store.state.value;
  return html`
    ${activityBar(working.value ?? fitting())}
    ${intake() ?? [sourceBar(), isHeld(state.source) ? bench(state) : missing(state)]}
    ${dropHint()}`;
}

export const dataView: View = { id: store.view, title: "Your data", template };
