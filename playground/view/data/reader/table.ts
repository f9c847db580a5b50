/** From the bytes of a CSV file to a table, and back with decisions. It needs no page. */

import Papa from "papaparse";
import { MOST_TABLE_CLASSES } from "../../limits";
import { counted, type Mark, Unreadable } from "./cells";
import { type Column, readColumns } from "./columns";
import { layOut } from "./layout";

/** The reader's answers, where the file itself leaves doubt. */
export interface Choices {
  header?: number;
  mark?: Mark;
}

export interface Table {
  columns: Omit<Column, "values" | "levels">[];
  rows: number;
  /** The first rows as they were understood. A gap is null. */
  preview: (string | number | null)[][];
  header: number;
  mark: Mark;
  /** The column that looks most like the label, or -1 if that has too many classes or too few. */
  label: number;
  notes: string[];
  warnings: string[];
  question: string | null;
  /** For playground/engine/data/tables.py: a line of JSON, then each column as float64s. */
  packed: Blob;
}

const PREVIEW_ROWS = 6;
const LABEL = /^(label|class|target|y|species|category|outcome|diagnosis|类别|标签|分类)$/i;
/** What a spreadsheet would take for a formula. A signed number is none. */
const FORMULA = /^(?![+-][\d.,]+(e[+-]?\d+)?%?$)[=+\-@\t\r]/i;

function decoded(bytes: Uint8Array): string {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {}
  throw new Unreadable("It is not UTF-8 text. In a spreadsheet, save it as “CSV UTF-8”.");
}

function likelyLabel(columns: Column[], rows: number): number {
  // A label with too many classes is refused, and no feature is put in its place.
  const last = columns.at(-1);
  const meant =
    columns.findLast(({ name }) => LABEL.test(name) && name !== "y") ??
    (last?.kind === "name" && last.useful ? last : undefined);
  if (meant && meant.distinct > MOST_TABLE_CLASSES) return -1;
  const merit = ({ name, kind, distinct }: Column): number => {
    if (distinct < 2 || distinct > MOST_TABLE_CLASSES) return 0;
    if (LABEL.test(name)) return 4;
    return 2 * distinct > rows ? 1 : kind === "name" ? 3 : 2;
  };
  const merits = columns.map(merit);
  const best = Math.max(...merits);
  return best ? merits.lastIndexOf(best) : -1;
}

export function readTable(bytes: Uint8Array, choices: Choices = {}): Table {
  const layout = layOut(decoded(bytes), choices.header);
  const { columns, mark, warnings, question } = readColumns(layout, choices.mark);
  const [{ header, notes }, rows] = [layout, layout.rows.length];
  const missing = columns.reduce((sum, column) => sum + column.missing, 0);
  if (mark === "comma") notes.push("Decimals are written with a comma.");
  if (!header) notes.push("There is no header.");
  if (missing) notes.push(`${counted(missing, "cell")} ${missing > 1 ? "are" : "is"} missing.`);
  const understood = ({ kind, values, levels }: Column, i: number) => {
    const value = values[i] ?? Number.NaN;
    if (Number.isNaN(value)) return null;
    return kind === "number" ? value : (levels?.[value]?.slice(0, 200) ?? null);
  };
  const preview = layout.rows
    .slice(0, PREVIEW_ROWS)
    .map((_, i) => columns.map((column) => understood(column, i)));
  const described = JSON.stringify(columns.map(({ values, ...rest }) => rest));
  return {
    columns: columns.map(({ values, levels, ...rest }) => rest),
    label: likelyLabel(columns, rows),
    packed: new Blob([described, "\n", ...columns.map(({ values }) => values)]),
    ...{ rows, preview, header, mark, notes, warnings, question },
  };
}

/**
 * Write a CSV file. `added` is JSON for a list of columns, each with its name first. They follow
 * the cells of the reader's own rows, if there are any, as those were spelled.
 */
export function writeTable(
  added: string,
  own?: { bytes: Uint8Array; header: number; mark: Mark },
): Blob {
  const columns: (string | number | null)[][] = JSON.parse(added);
  const layout = own && layOut(decoded(own.bytes), own.header);
  const given = layout ? [layout.names, ...layout.rows.map(({ cells }) => cells)] : [];
  const comma = own?.mark === "comma";
  const spelled = (cell: string | number | null = null) =>
    comma && typeof cell === "number" ? String(cell).replace(".", ",") : cell;
  const rows = (columns[0] ?? []).map((_, i) => [
    ...(given[i] ?? []),
    ...columns.map((column) => spelled(column[i])),
  ]);
  const text = Papa.unparse(rows, { delimiter: comma ? ";" : ",", escapeFormulae: FORMULA });
  // Without the byte-order mark, Excel would not read it as UTF-8.
  return new Blob(["\ufeff", text, "\r\n"], { type: "text/csv" });
}
