/** The figures behind the answer, and what can be downloaded. */
import { html, nothing } from "lit-html";
import { icon } from "../parts/icons";
import { statistic } from "../parts/workbench";
import { confusion, isWide } from "./confusion";
import { datesOf } from "./engine";
import { downloadDecisions, downloadModel } from "./files";
import { type Model, reads, type Score, type State, store } from "./model";
import { listed, rows } from "./wording";

/** What someone who is given the model's file can learn of the table. */
function contents(model: Model) {
  if (model === "AutoClassifier") {
    return html`<b>This model holds rows of the table.</b> Share it only as you would share them.`;
  }
  const lists = reads(model, "text") ? ", but it lists the names and words that it saw" : "";
  return `This model holds no rows${lists}.`;
}

/** The model's file knows nothing of how the table was read. */
function expectations({ source, columns, label, model }: State) {
  const dates = datesOf(source);
  const used = columns.filter(({ ticked, kind }, j) => ticked && j !== label && reads(model, kind));
  const dated = used.flatMap(({ name }) => (dates.includes(name) ? [`“${name}”`] : []));
  return dated.length ? `Give it ${listed(dated)} as days since 30 December 1899.` : nothing;
}

export function readings(score: Score) {
  const { trained, held, unlabelled, rejectRate } = score;
  const { credit, model, limit, reject } = store.state.value;
  return html`
    <div>
      <h2>On ${held ? rows(held, "held-out") : `the ${rows(trained, "fitted")}`}</h2>
      <dl class="statistics">
        ${statistic("error-rate", "Error rate", score.errorRate)}
        ${statistic("promised-cost", "Promised cost", score.promised)}
        ${rejectRate === null ? nothing : statistic("reject-rate", "Reject rate", rejectRate)}
      </dl>
      <p class="note">
        ${held ? `The model was fitted to the other ${trained.toLocaleString("en")}.` : nothing}
        The promised cost is what its own probabilities expect.
      </p>
      ${score.warnings.map((text) => html`<p class="error">${text}</p>`)}
    </div>
    ${isWide(score) ? nothing : confusion(score)}
    <div class="downloads">
      <button class="button" @click=${downloadDecisions}>${icon("save")} Download the decisions</button>
      <p class="note">Every row is decided${unlabelled ? `, including the ${rows(unlabelled)} with no label` : ""}.</p>
      <button class="button" aria-describedby="model-contents" @click=${downloadModel}>${icon("save")} Download the model</button>
      <p class="note" id="model-contents">
        ${contents(model)} ${reject.allowed && limit.on ? "It has your costs, but not the limit on review." : nothing}
        ${expectations(store.state.value)}
      </p>
      ${credit ? html`<p class="note">Data: ${credit}</p>` : nothing}
    </div>`;
}
