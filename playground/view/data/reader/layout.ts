/** Find the table among a file's rows: its header, its data, and the rows that are skipped. */
import { MOST_CELLS, MOST_COLUMNS } from "../../limits";
import { isGap, isNumber, tally } from "./cells";
import { type Choices, counted, quoted, type Setting, settle, Unreadable } from "./choices";
import { isDate } from "./dates";

const SAMPLE = 200;
const TOTAL = /^((grand |sub-?)?totals?|sum|average|mean|合计|总计):?$/i;

interface Row {
  /** As a spreadsheet numbers it. */
  number: number;
  cells: string[];
}

export interface Layout {
  names: string[];
  /** Whether the header leaves the first column unnamed, as pandas and R do for their index. */
  indexed: boolean;
  rows: Row[];
  /** Those that the person took back are in `rows` too. */
  skipped: { number: number; text: string; reason: string }[];
  settings: Setting[];
  notes: string[];
}

const filled = ({ cells }: Row) => cells.filter(Boolean).length;
const reach = ({ cells }: Row) => cells.findLastIndex(Boolean) + 1;
const textOf = ({ cells }: Row) => quoted(cells.filter(Boolean).slice(0, 30).join(", "));
const isValue = (cell: string) => isNumber(cell) || isDate(cell);

/** Learn what each column holds. The result counts a row's cells that are like it and unlike it. */
function comparer(sample: Row[], width: number) {
  const columns = Array.from({ length: width }, (_, j) => {
    const cells = sample.map((row) => row.cells[j] ?? "").filter((cell) => !isGap(cell));
    const [late, counts] = [cells.slice(cells.length >> 1).slice(-20), new Map(tally(cells))];
    const numeric = 2 * late.filter(isValue).length > late.length;
    // Among names that all recur, a new one stands out.
    const recurring = late.length > 1 && late.every((cell) => counts.get(cell) !== 1);
    return { counts, numeric, recurring };
  });
  return ({ cells }: Row) => {
    const found = { values: 0, words: 0, known: 0, strange: 0 };
    for (const [j, { counts, numeric, recurring }] of columns.entries()) {
      const cell = cells[j] ?? "";
      if (isGap(cell)) continue;
      if (numeric) found[isValue(cell) ? "values" : "words"]++;
      else if ((counts.get(cell) ?? 0) > 1) found.known++;
      else if (recurring) found.strange++;
    }
    return found;
  };
}

type Compare = ReturnType<typeof comparer>;

/** The header is the fullest row of words above the data. Anything less clear is asked. */
function headerOf(sample: Row[], width: number, compare: Compare): Setting {
  const isWordy = (row: Row) => compare(row).words > compare(row).values;
  const isHeading = (row: Row) => isWordy(row) || (compare(row).strange > 0 && !compare(row).known);
  const isData = (row?: Row) => !row || (2 * filled(row) > width && !isHeading(row));
  const start = sample.findIndex((row, i) => isData(row) && isData(sample[i + 1]));
  const lead = sample.slice(0, start < 0 ? 10 : start);
  const wide = lead.filter((row) => 2 * filled(row) >= width && reach(row) > 1);
  const headings = wide.some(isWordy) ? wide.filter(isWordy) : wide.filter(isHeading).reverse();
  const header = headings.sort((a, b) => filled(a) - filled(b)).at(-1);
  const first = header ?? sample[lead.length] ?? { number: 0, cells: [] };
  const { values, words, known } = compare(first);
  const rivals = lead.filter((row) => row !== first && (row.number < first.number || isWordy(row)));
  const sure = header
    ? (words > values || !values) &&
      header.cells.slice(1, width).filter(Boolean).length === width - 1 &&
      rivals.every((row) => filled(row) < filled(header))
    : known > 0 && !lead.length;
  const offered = sample.slice(0, lead.length + 5);
  return {
    topic: "header",
    options: [
      ["0", "No header"],
      ...offered.map((row): [string, string] => [
        `${row.number}`,
        `Row ${row.number}: ${textOf(row)}`,
      ]),
    ],
    value: `${header?.number ?? (values || known ? 0 : first.number)}`,
    question: sure ? undefined : "Which row, if any, names the columns?",
  };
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

export function layOut(grid: string[][], choices: Choices): Layout {
  const all = grid.map((cells, i) => ({ number: i + 1, cells })).filter(reach);
  const sample = all.slice(0, SAMPLE);
  const usual = tally(sample.map(({ cells }) => cells.length).filter((n) => n > 1))[0]?.[0] ?? 1;
  const regular = all.filter(({ cells }) => cells.length === usual);
  const refuseWidth = (width: number) => {
    if (width > MOST_COLUMNS)
      throw new Unreadable(`It has over ${counted(MOST_COLUMNS, "column")}, which is the limit.`);
    if (width * all.length > MOST_CELLS)
      throw new Unreadable(`It has over ${counted(MOST_CELLS, "cell")}, which is the limit.`);
    return width;
  };
  const spanned = refuseWidth(regular.reduce((most, row) => Math.max(most, reach(row)), 0));
  if (spanned < 2) {
    throw new Unreadable(
      "It has only one column. Separate the features and the label by commas, semicolons or tabs.",
    );
  }
  const compare = comparer(sample, spanned);
  const heading = settle(choices, headerOf(sample, spanned, compare));
  const header = all.find(({ number }) => `${number}` === heading.value);
  const width = refuseWidth(Math.max(spanned, header ? reach(header) : 0));
  const below = header ? all.indexOf(header) + 1 : 0;

  const isTotal = (row: Row) => {
    const j = row.cells.findIndex(Boolean);
    const name = row.cells[j] ?? "";
    return TOTAL.test(name) && !all.some((other) => other !== row && other.cells[j] === name);
  };
  const aside = (row: Row, i: number) => {
    if (i < below) return "It is above the header.";
    if (header?.cells.every((cell, j) => cell === (row.cells[j] ?? "")))
      return "It repeats the header.";
    if (i >= all.length - 5 && isTotal(row)) return "It looks like a total.";
    if (i > below && reach(row) > 1) return undefined;
    const { values, words, known, strange } = compare(row);
    if (values || known) return undefined;
    if (reach(row) === 1) return words || strange ? "It looks like a note." : undefined;
    return words ? "It holds words where the columns hold numbers." : undefined;
  };
  const asides = all.map(aside);
  // New cases are often typed at the end, with no separator before the label that they lack.
  const lacksLast = (row: Row) => row.cells.length === width - 1 && !compare(row).words;
  const end = all.findLastIndex((row, i) => !asides[i] && !lacksLast(row));
  const room = Math.max(usual, width, header?.cells.length ?? 0);
  const isRagged = (row: Row, i: number) =>
    !asides[i] &&
    i <= end &&
    row !== header &&
    (row.cells.length < width || row.cells.length > room || reach(row) > width);
  const size = ({ cells }: Row) =>
    `${counted(cells.length, "cell")}, where the table has ${counted(width, "column")}.`;
  const [misfit, ...more] = all.filter(isRagged);
  const ragged =
    misfit &&
    settle(choices, {
      topic: "ragged",
      options: Object.entries({ skip: "Skip such rows", keep: "Fill out or cut their ends" }),
      value: "skip",
      question: `Row ${misfit.number} has ${size(misfit)}${more.length ? ` There are ${counted(more.length + 1, "such row")}.` : ""} Mend the table, or choose.`,
    });

  const [rows, restored] = [[] as Row[], new Set(choices.restored)];
  const skipped: Layout["skipped"] = [];
  for (const [i, row] of all.entries()) {
    if (row === header) continue;
    const reason = ragged?.value === "skip" && isRagged(row, i) ? `It has ${size(row)}` : asides[i];
    if (reason) skipped.push({ number: row.number, text: textOf(row), reason });
    if (!reason || restored.has(row.number)) rows.push(row);
  }
  if (!rows.length && !ragged) throw new Unreadable("It has no rows beneath its header.");

  // R writes no name above its row names.
  const titles = header?.cells.length === width - 1 ? ["", ...header.cells] : (header?.cells ?? []);
  const kept = [...Array(width).keys()].filter(
    (j) => titles[j] || rows.some((row) => row.cells[j]),
  );
  const short = all.filter((_, i) => i > end && !asides[i]).length;
  return {
    names: uniqueNames(kept.map((j) => titles[j] ?? "")),
    indexed: Boolean(header) && !titles[kept[0] ?? 0],
    rows: rows.map(({ number, cells }) => ({ number, cells: kept.map((j) => cells[j] ?? "") })),
    skipped,
    settings: ragged ? [heading, ragged] : [heading],
    notes: short
      ? [`The last cell is missing from the last ${short > 1 ? counted(short, "row") : "row"}.`]
      : [],
  };
}
