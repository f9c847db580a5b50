/** The rows that code reads from Your data. It gets those that it was written for, or none. */
import { html, nothing } from "lit-html";
import { isHeld } from "../data/engine";
import { store as data, rowsFor } from "../data/model";
import { ROWS_FILE, SOURCES } from "../limits";
import { type State, store } from "./model";

/** The table that is now in Your data, if this code reads one. */
export function tableFor(code: string): State["table"] {
  const { source, title } = data.state.value;
  return code.includes(ROWS_FILE) ? { source, title } : undefined;
}

/** Why the code cannot have its rows, if it cannot. */
function obstacle(): string | undefined {
  const { code, table } = store.state.value;
  const present = tableFor(code);
  if (!present) return undefined;
  if (!table)
    return `This code reads ${ROWS_FILE}, and came with no rows. Load a table in Your data.`;
  if (table.source !== present.source) {
    return `This code was written for the rows of ${table.title}, and Your data now shows another table.`;
  }
  return isHeld(table.source)
    ? undefined
    : `The rows of ${table.title} are gone. Load the file again in Your data.`;
}

export async function rowsFile() {
  const reason = obstacle();
  if (reason) throw new Error(reason);
  return rowsFor(store.state.value.code);
}

export function rowsNotice() {
  const [reason, table] = [obstacle(), tableFor(store.state.value.code)];
  if (!reason || !table) return nothing;
  const adopt = () => store.edit((state) => Object.assign(state, { table }));
  const usable = table.source in SOURCES ? table.source === "points" : isHeld(table.source);
  return html`
    <div class="notice" role="note">
      <p>${reason}</p>
      ${usable ? html`<button class="button small" @click=${adopt}>Use ${table.title}</button>` : nothing}
    </div>`;
}
