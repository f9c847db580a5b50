/** The choices of the last fit, from which the review of a file with its columns starts. */
import { SOURCES } from "../limits";
import type { Review } from "./draft";
import { type State, store } from "./model";
import type { Choices } from "./reader/choices";

/** What a state does not hold is kept for as long as the tab. No cell is among it. */
const KEY = "bayesdoc-review";

let fitted: State | undefined;
let reviewed: Choices = {};
// A browser may forbid storage, and then a reload asks the questions again.
try {
  reviewed = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
} catch {}

store.state.subscribe((state) => {
  if (state && !(state.source in SOURCES)) fitted = state;
});

export function remember({ choices: { mark, order, columns: chosen }, table }: Review): void {
  const given = new Map(chosen?.map((each) => [each.name, each]));
  const columns = table.columns.map(({ name, kind }) => ({ ...given.get(name), name, kind }));
  reviewed = { mark, order, columns };
  try {
    sessionStorage.setItem(KEY, JSON.stringify(reviewed));
  } catch {}
}

/** The last fit's choices, if these names include its label and another of its columns. */
export function recall(title: string, names: string[]): Choices | undefined {
  if (!fitted) return undefined;
  const { columns, label } = fitted;
  const present = new Set(names);
  const shared = columns.filter(({ name }) => present.has(name));
  if (shared.length < 2 || !present.has(columns[label]?.name ?? "")) return undefined;
  // With no header, the names say nothing about the file.
  const unnamed = names.every((name, j) => name === `column ${j + 1}`);
  if (unnamed && (title !== fitted.title || names.length !== columns.length)) return undefined;
  const given = new Map(reviewed.columns?.map((each) => [each.name, each]));
  const same = columns.every(({ name }) => given.has(name));
  return {
    ...(same && reviewed),
    label: columns[label]?.name,
    columns: shared.map(({ name, kind, ticked }) => ({
      // A state does not tell dates from numbers.
      ...(same ? given.get(name) : { kind: kind === "number" ? undefined : kind }),
      name,
      used: ticked,
    })),
  };
}
