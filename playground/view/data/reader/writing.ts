/** Write the decisions as a CSV file. */
import Papa from "papaparse";
import type { Report } from "./choices";
import type { Layout } from "./layout";

/** What a spreadsheet would take for a formula. A signed number is none. */
const FORMULA = /^(?![+-][\d.,]+(e[+-]?\d+)?%?$)[=+\-@\t\r]/i;
const BLOCK = 2000;

/**
 * `added` is JSON for a list of columns, each with its name first. They follow the cells of the
 * person's `own` rows, if there are any, as those were spelled.
 */
export function writeTable(
  added: string,
  own: Layout | undefined,
  mark: string,
  report: Report,
): Blob {
  const columns: (string | number | null)[][] = JSON.parse(added);
  const length = columns[0]?.length ?? 0;
  const given = own ? [own.names, ...own.rows.map(({ cells }) => cells)] : [];
  if (own && given.length !== length)
    throw new Error("They do not match the rows. Load the file again.");
  const spelled = (cell: string | number | null = null) =>
    mark === "comma" && typeof cell === "number" ? String(cell).replace(".", ",") : cell;
  const format = { delimiter: mark === "comma" ? ";" : ",", escapeFormulae: FORMULA };
  // Without the byte-order mark, Excel would not read it as UTF-8.
  const parts = ["\ufeff"];
  for (let start = 0; start < length; start += BLOCK) {
    const rows = Array.from({ length: Math.min(BLOCK, length - start) }, (_, i) => [
      ...(given[start + i] ?? []),
      ...columns.map((column) => spelled(column[start + i])),
    ]);
    parts.push(Papa.unparse(rows, format), "\r\n");
    report(start / length);
  }
  return new Blob(parts, { type: "text/csv" });
}
