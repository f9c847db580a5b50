/** Tell numbers, names and texts apart, and turn each column into values. */
import { MOST_TABLE_CLASSES } from "../../limits";
import { counted, isGap, isMissing, type Mark, numberIn, quoted, unitOf } from "./cells";
import type { Layout } from "./layout";

export type Kind = "number" | "name" | "text";

export interface Column {
  name: string;
  kind: Kind;
  /** Numbers, or else positions in `levels`. A gap is NaN. */
  values: Float64Array<ArrayBuffer>;
  /** The spelling of each distinct value, in rising order. Null for numbers too many to be labels. */
  levels: string[] | null;
  distinct: number;
  missing: number;
  /** False for a column that only numbers or names the rows, and for one of damaged numbers. */
  useful: boolean;
}

export interface Columns {
  columns: Column[];
  mark: Mark;
  /** What the reader should look at before fitting. */
  warnings: string[];
  /** Set if the decimal mark cannot be told from the file. */
  question: string | null;
}

/** How a column's cells read under each decimal mark. */
interface Survey {
  cells: string[];
  point: Float64Array<ArrayBuffer>;
  comma: Float64Array<ArrayBuffer>;
  mostlyNumbers: boolean;
  /** Cells that are numbers only with a point, less those that are only with a comma. */
  lean: number;
  /** A cell such as 1,234, whose value depends on the mark, or -1. */
  ambiguous: number;
}

const IDENTIFIER = /^(id|index|row|no\.?|#|unnamed: 0|编号|序号)$|[ _]id$/i;

function survey(cells: string[]): Survey {
  const [point, comma] = [new Float64Array(cells.length), new Float64Array(cells.length)];
  let [balance, lean, ambiguous] = [0, 0, -1];
  cells.forEach((cell, i) => {
    const digit = /[\d０-９]/.test(cell) && cell.length < 400;
    const a = digit ? numberIn(cell, "point") : Number.NaN;
    const b = digit && /[.,]/.test(cell) ? numberIn(cell, "comma") : a;
    [point[i], comma[i]] = [a, b];
    const [noPoint, noComma] = [Number.isNaN(a), Number.isNaN(b)];
    if (!noPoint || !noComma) balance++;
    else if (!isGap(cell)) balance--;
    lean += Number(noComma) - Number(noPoint);
    if (ambiguous < 0 && !noPoint && !noComma && a !== b) ambiguous = i;
  });
  return { cells, point, comma, mostlyNumbers: balance > 0, lean, ambiguous };
}

function numbers(name: string, cells: string[], values: Column["values"]): Column {
  const spellings = new Map<number, string>();
  let missing = 0;
  values.forEach((value, i) => {
    if (Number.isNaN(value)) missing++;
    else if (spellings.size <= MOST_TABLE_CLASSES && !spellings.has(value))
      spellings.set(value, cells[i] ?? "");
  });
  const few = spellings.size <= MOST_TABLE_CLASSES;
  const levels = few ? [...spellings].sort((a, b) => a[0] - b[0]).map(([, cell]) => cell) : null;
  const counts = [0, 1].some((first) => values.every((value, i) => value === first + i));
  const useful = !IDENTIFIER.test(name) && !(counts && values.length > 9);
  return { name, kind: "number", values, levels, distinct: spellings.size, missing, useful };
}

function names(name: string, cells: string[]): Column {
  const codes = new Map<string, number>();
  let missing = 0;
  const values = Float64Array.from(cells, (cell) => {
    if (isMissing(cell)) {
      missing++;
      return Number.NaN;
    }
    if (!codes.has(cell)) codes.set(cell, codes.size);
    return codes.get(cell) ?? 0;
  });
  const levels = [...codes.keys()];
  const sample = levels.slice(0, 200);
  // Chinese and Japanese have no spaces, and about two characters to a word.
  const words = sample.join(" ").match(/[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+/g)?.length ?? 0;
  const varied = 2 * levels.length > cells.length - missing;
  const prose =
    sample.length > 0 && words >= (varied ? 2.5 : levels.length > 20 ? 4 : 6) * sample.length;
  const useful =
    !IDENTIFIER.test(name) && levels.length > 0 && (prose || !varied || levels.length < 6);
  return {
    name,
    kind: prose ? "text" : "name",
    values,
    levels,
    distinct: levels.length,
    missing,
    useful,
  };
}

/** Two names that differ only in case, in width or by a full stop may be a slip. */
function twinWarning({ name, kind, levels }: Column): string[] {
  if (kind !== "name" || !levels || levels.length > MOST_TABLE_CLASSES) return [];
  const seen = new Map<string, string>();
  for (const level of levels) {
    const key = level
      .normalize("NFKC")
      .toLowerCase()
      .replace(/\s+/g, " ")
      .replace(/[.。]$/, "");
    const twin = seen.get(key);
    if (twin)
      return [
        `In ${quoted(name)}, ${quoted(twin)} and ${quoted(level)} are spelled almost alike, and are kept apart.`,
      ];
    seen.set(key, level);
  }
  return [];
}

/** `chosen` overrides the search for the decimal mark. */
export function readColumns({ names: headings, rows, separator }: Layout, chosen?: Mark): Columns {
  const surveys = headings.map((_, j) => survey(rows.map(({ cells }) => cells[j] ?? "")));
  const leans = new Set(surveys.map((one) => (one.mostlyNumbers ? Math.sign(one.lean) : 0)));
  const agreed = leans.has(1) !== leans.has(-1);
  const mark = chosen ?? (agreed && leans.has(-1) ? "comma" : "point");
  const found: Columns = { columns: [], mark, warnings: [], question: null };
  for (const [j, one] of surveys.entries()) {
    const [name, { cells }] = [headings[j] ?? "", one];
    const place = (i: number) =>
      `Row ${rows[i]?.number} of ${quoted(name)} holds ${quoted(cells[i] ?? "")}`;
    if (!one.mostlyNumbers) {
      found.columns.push(names(name, cells));
      continue;
    }
    const values = one[one.lean ? (one.lean > 0 ? "point" : "comma") : mark];
    const plain = separator === "," && !leans.has(-1) && !cells[one.ambiguous]?.includes(",");
    if (!chosen && !agreed && !one.lean && one.ambiguous >= 0 && !plain) {
      found.question ??= `${place(one.ambiguous)}, which could be ${one.point[one.ambiguous]} or ${one.comma[one.ambiguous]}. Choose the decimal mark.`;
    }
    const unit = unitOf(cells[values.findIndex((value) => !Number.isNaN(value))] ?? "");
    const odd = (cell: string, i: number) =>
      Number.isNaN(values[i]) ? !isGap(cell) : unitOf(cell) !== unit;
    const bad = cells.findIndex(odd);
    if (bad < 0) {
      found.columns.push(numbers(name, cells, values));
      continue;
    }
    found.columns.push({ ...names(name, cells), useful: false });
    found.warnings.push(
      `${place(bad)}, which is not a number like the rest (${counted(cells.filter(odd).length, "such cell")}). ` +
        "The column is read as names and left out. To use it as numbers, mend or empty such cells.",
    );
  }
  found.warnings.push(...found.columns.flatMap(twinWarning));
  return found;
}
