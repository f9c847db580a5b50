/** Which column starts as the label, and which start unused, and why. */
import { ADDED_SUFFIX, DECISION_COLUMNS, MOST_TABLE_CLASSES, POSTERIOR_COLUMN } from "../../limits";
import type { Column } from "./columns";

const LABEL =
  /^(label|class|target|species|category|outcome|diagnosis|survived|churn|类别|标签|分类)$/i;
const IDENTIFIER =
  /^(index|row|rownames|#|unnamed: 0)$|(^|[ _.-])(id|uuid|key|no\.?|nr|number)$|^id[ _]|编号$|序号$/i;

/** Whether whole numbers count or name the rows, rather than measure something. */
function numbersRows(values: Float64Array, distinct: number): boolean {
  const n = values.length;
  if (n < 10 || distinct < 0.95 * n) return false;
  const sorted = values.slice().sort();
  const [least = 0, most = 0] = [sorted[0], sorted.at(-1)];
  // Measurements in this range would coincide at least this often.
  const coincidences = (n * n) / (2 * (most - least + 1));
  const rising = n >= 20 && values.every((value, i) => value === sorted[i]);
  const codes = least >= 1e7 && `${least}`.length === `${most}`.length;
  return coincidences >= 5 * (n - distinct + 1) || (distinct === n && (rising || codes));
}

/** Why a column can tell nothing about new rows, whatever the label is. An `index` has no name. */
export function flawOf(
  { name, kind, values, distinct, missing }: Column,
  index: boolean,
): string | undefined {
  if (distinct < 2) return distinct ? "It has only one value." : "It is empty.";
  if (kind === "text") return undefined;
  const present = values.filter((value) => !Number.isNaN(value));
  if (!present.every(Number.isInteger)) return undefined;
  const varied = 2 * distinct > values.length - missing;
  const named = index || IDENTIFIER.test(name.replace(/([a-z])([A-Z])/g, "$1 $2"));
  if (named && (varied || distinct > 20)) return "It looks like an id.";
  if (kind !== "name") return numbersRows(present, distinct) ? "It numbers the rows." : undefined;
  return varied && distinct > 5 ? "Most of its names occur only once." : undefined;
}

/** Which columns were added by "Download the decisions". A person's own "risk" is not among them. */
export function downloaded(names: string[]): boolean[] {
  const known: readonly string[] = DECISION_COLUMNS;
  const bare = names.map((name) => name.replaceAll(ADDED_SUFFIX, ""));
  const [before = "", after = ""] = POSTERIOR_COLUMN.split("{}");
  const ours = (name = "") =>
    known.includes(name) || (name.startsWith(before) && name.endsWith(after));
  const follows = (name?: string) => ours(name) && name !== known[0];
  const start = bare.findIndex(
    (name, j) => name === known[0] && follows(bare[j + 1]) && follows(bare[j + 2]),
  );
  const plain = (name: string, j: number) => known.includes(name) && name === names[j];
  return bare.map((name, j) => ours(name) && (!plain(name, j) || (start >= 0 && j >= start)));
}

/** Whether the column's values and the classes match one to one, in too many rows for chance. */
export function restates(column: Column, label: Column): boolean {
  if (column.distinct > MOST_TABLE_CLASSES) return false;
  const [classOf, classes] = [new Map<number, number>(), new Set<number>()];
  let rows = 0;
  for (const [i, value] of column.values.entries()) {
    const truth = label.values[i] ?? Number.NaN;
    if (Number.isNaN(value) || Number.isNaN(truth)) continue;
    if (classOf.has(value) ? classOf.get(value) !== truth : classes.has(truth)) return false;
    classOf.set(value, truth);
    classes.add(truth);
    rows++;
  }
  return classes.size > 1 && rows >= Math.max(20, 3 * classes.size);
}

/** The column that looks most like the label, or -1. One with too many classes has no stand-in. */
export function likelyLabel(columns: Column[], flaws: (string | undefined)[]): number {
  const merits = columns.map(({ name, kind, distinct, values }, j): number => {
    if (flaws[j] || kind === "date") return 0;
    if (LABEL.test(name)) return 4;
    if (kind === "name") return 3;
    return 2 * distinct > values.length || distinct > MOST_TABLE_CLASSES ? 0 : name === "y" ? 4 : 2;
  });
  const best = merits.lastIndexOf(Math.max(1, ...merits));
  return (columns[best]?.distinct ?? 0) > MOST_TABLE_CLASSES ? -1 : best;
}
