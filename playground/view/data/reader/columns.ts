/** Turn a column's spellings into values, as its kind and the person's choices say. */
import { MOST_TABLE_CLASSES } from "../../limits";
import { isGap, isMissing } from "./cells";
import { type Chosen, counted, type Kind, quoted } from "./choices";
import { dateOf, spelledDate } from "./days";
import type { Reading, Survey } from "./kinds";

export interface Column {
  name: string;
  kind: Kind | "date";
  /** Numbers, or else positions in `levels`. A missing value is NaN. */
  values: Float64Array<ArrayBuffer>;
  /** The spelling of each distinct value. For numbers they rise, and are null unless fit to be classes. */
  levels: string[] | null;
  distinct: number;
  missing: number;
  /** The first distinct values, as they were understood. */
  examples: string[];
  unit?: string;
  /** Where a cell is not of the kind of the rest. */
  odd?: string;
  /** Some names that are spelled almost alike. */
  alike?: string;
  /** A name, such as NA, that can also mark a missing value. */
  mark?: string;
}

const EXAMPLES = 5;

/** Names with one key differ only in case, width, spaces, a full stop or a number's zeros. */
function keyOf(name: string): string {
  const key = name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/[.。]$/, "");
  return /^-?\d{1,9}(\.\d{1,6})?$/.test(key) ? String(Number(key)) : key;
}

function spread(codes: Uint32Array, bySpelling: number[]) {
  const values = new Float64Array(codes.length).map(
    (_, i) => bySpelling[codes[i] ?? 0] ?? Number.NaN,
  );
  return { values, missing: values.filter(Number.isNaN).length };
}

/** Name the first cell that `reading` cannot read. `place` tells where a spelling first stands. */
export function oddCell(one: Survey, { values }: Reading, place: (k: number) => string) {
  const odd = one.spellings.map((cell, k) => Number.isNaN(values[k]) && !isGap(cell));
  if (!odd.includes(true)) return undefined;
  const count = counted(one.codes.filter((k) => odd[k]).length, "such cell");
  return `${place(odd.indexOf(true))}, which is not written like the rest (${count}).`;
}

export function numbers(one: Survey, kind: "number" | "date", reading: Reading): Column {
  const { name, spellings, codes } = one;
  const read = [...reading.values.keys()].filter((k) => !Number.isNaN(reading.values[k]));
  const at = (k: number) => reading.values[k] ?? 0;
  const distinct = new Set(read.map(at)).size;
  const shown = (k: number) => (kind === "date" ? spelledDate(dateOf(at(k))) : String(at(k)));
  const examples = read.slice(0, EXAMPLES).map(shown);
  // As classes, 1.1 and 1.10 would be one.
  const classes = distinct === read.length && distinct <= MOST_TABLE_CLASSES;
  const levels = classes ? read.sort((a, b) => at(a) - at(b)).map((k) => spellings[k] ?? "") : null;
  return {
    name,
    kind,
    levels,
    distinct,
    examples,
    unit: reading.unit,
    ...spread(codes, reading.values),
  };
}

export function names(one: Survey, kind: "name" | "text", { merged, literal }: Chosen): Column {
  const { name, spellings, codes } = one;
  const counts = new Uint32Array(spellings.length);
  for (const k of codes) counts[k] = (counts[k] ?? 0) + 1;
  const present = [...spellings.entries()].filter(([, cell]) =>
    literal ? cell : !isMissing(cell),
  );
  const groups = new Map<string, typeof present>();
  for (const entry of present) {
    const key = kind === "name" ? keyOf(entry[1]) : entry[1];
    if (!groups.get(key)?.push(entry)) groups.set(key, [entry]);
  }
  const [levels, positions] = [[] as string[], spellings.map(() => Number.NaN)];
  for (const group of merged ? groups.values() : present.map((entry) => [entry])) {
    for (const [k] of group) positions[k] = levels.length;
    // Merged names take their commonest spelling.
    levels.push(group.reduce((a, b) => ((counts[b[0]] ?? 0) > (counts[a[0]] ?? 0) ? b : a))[1]);
  }
  const twins = [...groups.values()].filter((group) => group.length > 1).slice(0, 3);
  return {
    ...{ name, kind, levels, distinct: levels.length, ...spread(codes, positions) },
    examples: levels.slice(0, EXAMPLES).map((level) => level.slice(0, 200)),
    alike: twins
      .map((group) =>
        group
          .slice(0, 5)
          .map(([, cell]) => quoted(cell))
          .join(" and "),
      )
      .join("; "),
    mark: spellings.find((cell) => cell && isMissing(cell)),
  };
}
