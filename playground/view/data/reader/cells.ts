/** What one cell of a table means. */

export type Mark = "point" | "comma";

/** The file cannot be read, and the message says why. */
export class Unreadable extends Error {}

const MISSING = /^(|na|n\/a|n\.a\.|#n\/a|<na>|nan|null|\\n|\?)$/i;
/** Among names these could be names. Among numbers they are gaps. */
const NO_NUMBER = /^(none|nil|missing|[-–—.]+)$/i;
const UNIT = /[$€£¥%]/;
/** The usual spelling, which needs no more work. */
const PLAIN = /^-?\d{1,15}(\.\d+)?$/;
const SPELLINGS = {
  point: /^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[, '’]\d{3})+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i,
  comma: /^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d+)?|,\d+)(?:e[+-]?\d+)?$/i,
};

export function tidy(cell: string): string {
  if (!/[^!-~]/.test(cell)) return cell;
  const text = cell.replace(/[\u200b\ufeff]/g, "").normalize();
  const bare = text.trim();
  // After a space, the parser takes quotes to be part of the cell.
  return text.startsWith(" ") && /^"[^"]*"$/.test(bare) ? bare.slice(1, -1).trim() : bare;
}

export const isMissing = (cell: string) => MISSING.test(cell);
export const isGap = (cell: string) => MISSING.test(cell) || NO_NUMBER.test(cell);
export const unitOf = (cell: string) => cell.match(UNIT)?.[0] ?? "";

/** The cell's value with that decimal mark, or NaN. A currency or per cent sign is left off. */
export function numberIn(cell: string, mark: Mark): number {
  if (mark === "point" && PLAIN.test(cell)) return Number(cell);
  let text = cell;
  if (!SPELLINGS[mark].test(text)) {
    if (!/[^\d.,-]|-$/.test(cell)) return Number.NaN;
    text = cell.normalize("NFKC").replace("−", "-").replace(UNIT, "").trim();
    // Accountants write a negative number as (5) or as 5-.
    text = text.replace(/^\((.*)\)$|^(.*)-$/, "-$1$2");
    if (!SPELLINGS[mark].test(text)) return Number.NaN;
  }
  const digits =
    mark === "point" ? text.replace(/[, '’]/g, "") : text.replace(/[. '’]/g, "").replace(",", ".");
  const value = Number(digits);
  return Number.isFinite(value) ? value : Number.NaN;
}

export const isNumber = (cell: string) =>
  !Number.isNaN(numberIn(cell, "point")) || !Number.isNaN(numberIn(cell, "comma"));

export const quoted = (cell: string) => `“${cell.length > 40 ? `${cell.slice(0, 40)}…` : cell}”`;

export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
