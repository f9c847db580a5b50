/** The limit on review: a share of the rows, which can also be typed as a number of them. */
import { html, nothing } from "lit-html";
import { checkbox, group, numberBox, slider, type Typed } from "../parts/fields";
import { picture, type Score, set, store } from "./model";
import { rows } from "./wording";

/** The rows that a number counts: the new cases if there are any, and else those that are judged. */
function counted({ unlabelled, held, trained }: Score): [number, string] {
  if (unlabelled) return [unlabelled, `${rows(unlabelled)} with no label`];
  return held ? [held, rows(held, "held-out")] : [trained, rows(trained)];
}

export function limitControls(error: string | undefined) {
  const [{ on, share }, score] = [store.state.value.limit, picture.result.value?.score];
  const setShare = (value: Typed) => set({ limit: { on, share: value } }, "limit");
  const count = ([total, words]: [number, string]) => html`
    <div class="row limit-count">
      ${numberBox({
        id: "limit-count",
        name: "most rows sent to review",
        value: share === null ? null : Math.floor(share * total + 1e-9),
        step: 1,
        onInput: (value) => setShare(value === null ? null : Math.min(1, value / total)),
      })}
      <label for="limit-count">of the ${words}</label>
    </div>`;
  const details = () => [
    slider({
      id: "limit",
      label: "At most",
      name: "share sent to review",
      value: share,
      range: [0, 1],
      step: 0.01,
      error,
      onInput: setShare,
    }),
    score ? count(counted(score)) : nothing,
    html`<p class="note">
      The held-out rows, the fitted rows and the rows with no label each get this share, in the
      download too. The places go to the rows that gain most.
    </p>`,
  ];
  return group("Review", [
    checkbox("Limit the rows that are rejected", on, (on) => set({ limit: { on, share } })),
    on ? details() : html`<p class="note">A rejected row goes to a person for review.</p>`,
  ]);
}
