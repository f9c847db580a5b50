/** What one cell of a table means. */

const MISSING =
  /^(|na|n\/a|n\.a\.|<na>|na[nt]|null|\\n|\?|#(n\/a|div\/0!|(value|ref|num|null)!|name\?))$/i;
/** Among names these could be names. Among numbers they are missing values. */
const NO_NUMBER = /^(none|nil|missing|[-–—.]+)$/i;
/** A currency, or a short word at the end, such as kg or 元. */
const UNIT = /[A-Z]{0,2}\p{Sc}|^[A-Z]{3} |[\p{L}%‰°][\p{L}/]{0,9}[23]?(?=\)?$)/u;
/** A usual number, whose point cannot mark thousands. */
const PLAIN = /^-?\d{1,15}(\.(\d\d?|\d{4,20}))?$/;
// Libraries for numbers drop every group mark, and so read 1,5 as 15. These hold groups to three.
const SPELLINGS = {
  point: /^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[, '’]\d{3})+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i,
  comma: /^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d+)?|,\d+)(?:e[+-]?\d+)?$/i,
};

export function tidy(cell: string): string {
  if (!/^'|[^!-~]/.test(cell)) return cell;
  const text = cell.replace(/[\u200b\ufeff]/g, "").replace(/[\u00a0\u202f]/g, " ");
  // A file of decisions has this apostrophe before what a spreadsheet would take for a formula.
  return text
    .normalize()
    .trim()
    .replace(/^'(?=[=+\-@])/, "");
}

export const isMissing = (cell: string) => MISSING.test(cell);
export const isGap = (cell: string) => MISSING.test(cell) || NO_NUMBER.test(cell);

/** The cell's value with that decimal mark, or NaN, and its unit. */
export function amountIn(cell: string, mark: keyof typeof SPELLINGS): [number, string] {
  // Most cells are plain, and this shorter path saves a file of them about a quarter.
  if (PLAIN.test(cell)) return [mark === "comma" && cell.includes(".") ? Number.NaN : +cell, ""];
  if (cell.length > 400) return [Number.NaN, ""];
  let [text, unit] = [cell, ""];
  if (!SPELLINGS[mark].test(text)) {
    text = cell.normalize("NFKC").replaceAll("−", "-");
    if (!SPELLINGS[mark].test(text)) unit = text.match(UNIT)?.[0] ?? "";
    // Accountants write a negative number as (5) or as 5-.
    text = text
      .replace(unit, "")
      .trim()
      .replace(/^\((.*?) ?\)$|^(.*)-$/, "-$1$2");
    if (!SPELLINGS[mark].test(text)) return [Number.NaN, ""];
  }
  const value = Number(
    text.replace(mark === "point" ? /[, '’]/g : /[. '’]/g, "").replace(",", "."),
  );
  return [Number.isFinite(value) ? value : Number.NaN, unit];
}

export const isNumber = (cell: string) =>
  !Number.isNaN(amountIn(cell, "point")[0]) || !Number.isNaN(amountIn(cell, "comma")[0]);

/** Each distinct item with its count, the commonest first. */
export function tally<Item>(items: Item[]): [Item, number][] {
  const counts = new Map<Item, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}
