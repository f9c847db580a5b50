/** Find the table in a file: its separator, its header, and the rows that are data. */

import Papa from "papaparse";
import { MOST_COLUMNS } from "../../limits";
import { counted, isGap, isNumber, quoted, tidy, Unreadable } from "./cells";

/** In the order in which they win a tie, since a comma may be a decimal mark. */
const SEPARATORS = { "\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas" };
const SAMPLE = { rows: 200, characters: 1e6 };
const TOTAL = /^(grand )?(totals?|sum|合计|总计):?$/i;

interface Row {
  /** As a spreadsheet numbers it. */
  number: number;
  cells: string[];
}

export interface Layout {
  separator: string;
  /** The number of the header's row, or 0 if there is none. */
  header: number;
  names: string[];
  rows: Row[];
  /** What was done to get here, for the reader to check. */
  notes: string[];
}

const filled = ({ cells }: Row) => cells.reduce((count, cell) => count + (cell ? 1 : 0), 0);
const reach = ({ cells }: Row) => cells.findLastIndex(Boolean) + 1;

/** The commonest value and its count. Of several, the largest. */
function commonest(values: number[]): [number, number] {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [0, 0];
}

/** The separator that gives the most rows one width. Papa's own guess is misled by a title. */
function separatorOf(text: string): [string, string] {
  const sample = text.trimStart().slice(0, SAMPLE.characters);
  const trials = Object.entries(SEPARATORS).map(([delimiter, name]) => {
    const { data } = Papa.parse<string[]>(sample, {
      delimiter,
      newline: "\n",
      preview: SAMPLE.rows,
    });
    const [width, count] = commonest(data.map((row) => row.length).filter((length) => length > 1));
    return { delimiter, name, width, count };
  });
  const [best] = trials.sort((a, b) => b.count - a.count);
  if (!best?.count) {
    throw new Unreadable(
      "It has only one column. Separate the features and the label by commas, semicolons or tabs.",
    );
  }
  refuseWidth(best.width);
  return [best.delimiter, best.name];
}

function refuseWidth(width: number): void {
  if (width > MOST_COLUMNS) {
    throw new Unreadable(`It has over ${counted(MOST_COLUMNS, "column")}, which is the limit.`);
  }
}

/** The columns in which most of these rows hold a number. */
function numeric(rows: Row[], width: number): number[] {
  return Array.from({ length: width }, (_, j) => j).filter((j) => {
    const cells = rows.map((row) => row.cells[j] ?? "").filter((cell) => !isGap(cell));
    return 2 * cells.filter(isNumber).length > cells.length;
  });
}

const isWord = (cell = "") => !isGap(cell) && !isNumber(cell);

/** Where the table starts, and whether it starts with a header. */
function findStart(rows: Row[]): [number, boolean] {
  const sample = rows.slice(0, SAMPLE.rows);
  const body = sample.slice(sample.length >> 1);
  const [width] = commonest(body.map(reach));
  const [usual] = commonest(body.map(filled));
  const numbers = numeric(body, width);
  const wide = (row: Row) => row.cells.length >= width && filled(row) > Math.max(1, usual / 2);
  let start = Math.max(0, sample.findIndex(wide));
  // A line such as "Exported, 3 May" can pass for a header until a fuller one follows.
  const wordy = (row: Row) => numbers.length > 0 && numbers.every((j) => isWord(row.cells[j]));
  for (const [i, row] of sample.entries()) {
    if (i <= start || !wide(row)) continue;
    if (!wordy(row)) break;
    if (filled(row) > filled(sample[start] ?? row)) start = i;
  }
  const [first, ...rest] = sample.slice(start);
  if (!first || !numbers.length || numbers.some((j) => isWord(first.cells[j])))
    return [start, true];
  // Columns may be named by numbers. Then the name of a column of few labels is none of them.
  const named = first.cells.some((cell, j) => {
    const seen = new Set(rest.map((row) => row.cells[j]));
    const strange = () => !rows.some((row) => row !== first && row.cells[j] === cell);
    return isWord(cell) && 2 * seen.size <= rest.length && strange();
  });
  return [start, named || first.cells.every((cell, j) => cell === String(j))];
}

/** Set aside what stands among the rows and is not one: units, comments, totals, footnotes. */
function withoutAsides(rows: Row[], header: Row | undefined, width: number, notes: string[]) {
  const numbers = numeric(rows.slice(0, SAMPLE.rows), width);
  const alone = (row: Row) => reach(row) === 1;
  const isUnits = ({ cells }: Row) => {
    const words = numbers.filter((j) => isWord(cells[j])).length;
    const bare = cells.every((cell, j) => !cell || numbers.includes(j));
    return !cells.some(isNumber) && words > (bare ? 0 : 1);
  };
  let end = rows.length;
  for (let row = rows[end - 1]; row; row = rows[--end - 1]) {
    const footnote = alone(row) && isWord(row.cells[0]) && (width > 2 || row.cells.length < 2);
    const first = row.cells.find(Boolean) ?? "";
    const total = TOTAL.test(first) && !rows.slice(0, end - 1).some((r) => r.cells.includes(first));
    if (!footnote && !total) break;
  }
  const isAside = (row: Row, i: number) =>
    i >= end ||
    (row.cells[0]?.startsWith("#") && row.cells.length < width) ||
    header?.cells.every((cell, j) => cell === (row.cells[j] ?? "")) ||
    (i === 0 && isUnits(row));
  const asides = new Set(rows.filter(isAside));
  skipped([...asides], "that held no data", notes);
  return rows.filter((row) => !asides.has(row));
}

function skipped(rows: Row[], why: string, notes: string[]): void {
  const [first] = rows;
  if (!first) return;
  const example = `row ${first.number}, ${quoted(first.cells.filter(Boolean).join(" "))}`;
  notes.push(
    `Skipped ${counted(rows.length, "row")} ${why}${rows.length > 1 ? ", from" : ":"} ${example}.`,
  );
}

function uniqueNames(cells: string[]): string[] {
  const taken = new Set<string>();
  return cells.map((cell, j) => {
    let name = cell.replace(/\s+/g, " ") || `column ${j + 1}`;
    while (taken.has(name)) name = `${name} (${j + 1})`;
    taken.add(name);
    return name;
  });
}

/** `headerRow` overrides the search for the header. */
export function layOut(source: string, headerRow?: number): Layout {
  const text = source.replace(/\r\n?/g, "\n");
  if (!text.trim()) throw new Unreadable("It is empty.");
  const [separator, separatorName] = separatorOf(text);
  const { data, errors } = Papa.parse<string[]>(text, { delimiter: separator, newline: "\n" });
  if (errors[0]) {
    throw new Unreadable(
      `Row ${(errors[0].row ?? 0) + 1} has a quotation mark that is not closed where its cell ends.`,
    );
  }
  const all = data.map((cells, i) => ({ number: i + 1, cells: cells.map(tidy) })).filter(filled);
  const [found, headed] = findStart(all);
  const start = headerRow ? all.findIndex(({ number }) => number === headerRow) : found;
  if (start < 0) throw new Unreadable(`Row ${headerRow} is blank, so it cannot be the header.`);
  const header = (headerRow ?? headed) ? all[start] : undefined;
  const notes = [`Cells are separated by ${separatorName}.`];
  skipped(all.slice(0, start), "above the table", notes);

  const below = all.slice(header ? start + 1 : start);
  const width = header ? reach(header) : commonest(below.map(reach))[0];
  const room = (header ?? below[0])?.cells.length ?? 0;
  refuseWidth(room);
  const rows = withoutAsides(below, header, width, notes);
  if (!rows.length) throw new Unreadable("It has no rows beneath its header.");
  for (const row of rows) {
    if (row.cells.length >= width && reach(row) <= room) continue;
    const cure =
      row.cells.length > room
        ? `Put quotes round cells that hold ${separatorName}.`
        : "Fill it out.";
    throw new Unreadable(
      `Row ${row.number} has ${counted(row.cells.length, "cell")}, where the table has ${counted(width, "column")}. ${cure}`,
    );
  }
  const kept = Array.from({ length: room }, (_, j) => j).filter(
    (j) => header?.cells[j] || rows.some((row) => row.cells[j]),
  );
  for (const row of rows) row.cells = kept.map((j) => row.cells[j] ?? "");
  const names = uniqueNames(kept.map((j) => header?.cells[j] ?? ""));
  return { separator, header: header?.number ?? 0, names, rows, notes };
}
