/** Tell numbers, dates, names and texts apart. Each distinct spelling is looked at once. */
import { amountIn, isGap, isMissing, tally } from "./cells";
import type { Kind } from "./choices";
import { datesIn, isDate, ORDERS } from "./dates";

/** A value for each spelling, or NaN, under one decimal mark or one order of day and month. */
export interface Reading {
  way: string;
  values: number[];
  unit?: string;
}

export interface Survey {
  name: string;
  spellings: string[];
  /** Each row's position in `spellings`. */
  codes: Uint32Array;
  kind: Kind | "date";
  /** The ways that read the most spellings, if most are numbers or dates. */
  readings: Reading[];
}

const SAMPLE = 200;
const countRead = ({ values }: Reading) => values.filter((value) => !Number.isNaN(value)).length;

function numbersIn(spellings: string[], way: "point" | "comma"): Reading {
  const sample = spellings.slice(0, SAMPLE).map((cell) => amountIn(cell, way));
  const unit =
    tally(sample.filter(([value]) => !Number.isNaN(value)).map(([, of]) => of))[0]?.[0] ?? "";
  const values = spellings.map((cell) => {
    const [value, of] = amountIn(cell, way);
    return of === unit ? value : Number.NaN;
  });
  return { way, values, unit };
}

/** The ways that read the most spellings. */
export function readingsOf(spellings: string[], kind: "number" | "date"): Reading[] {
  const all =
    kind === "date"
      ? ORDERS.map((way) => ({ way, values: datesIn(spellings, way) }))
      : [numbersIn(spellings, "point"), numbersIn(spellings, "comma")];
  const counts = all.map(countRead);
  return all.filter((_, k) => counts[k] === Math.max(...counts));
}

/** Texts have several words, most of which have no capital, unlike the names of people. A few that recur are names. */
function isProse(sample: string[], varied: boolean): boolean {
  if (!varied && sample.length <= 20) return false;
  // Chinese and Japanese have no spaces, and about two characters to a word.
  const words = sample.join(" ").match(/[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+/g) ?? [];
  const capitals = words.filter((word) => /^\P{L}?\p{Lu}/u.test(word)).length;
  const least = varied ? 2.5 : 4;
  return words.length >= (2 * capitals > words.length ? 6 : least) * Math.max(1, sample.length);
}

export function survey(name: string, cells: string[]): Survey {
  const positions = new Map<string, number>();
  const codes = new Uint32Array(cells.length);
  cells.forEach((cell, i) => {
    codes[i] = positions.get(cell) ?? positions.set(cell, positions.size).size - 1;
  });
  const spellings = [...positions.keys()];
  const present = spellings.filter((cell) => !isGap(cell));
  const varied = 2 * present.length > cells.filter((cell) => !isMissing(cell)).length;
  const kind =
    2 * present.slice(0, 20).filter(isDate).length > Math.min(20, present.length)
      ? "date"
      : "number";
  const readings = readingsOf(spellings, kind);
  const odd = present.length - (readings[0] ? countRead(readings[0]) : 0);
  const found = { name, spellings, codes, readings: 2 * odd < present.length ? readings : [] };
  // A few odd cells are slips. Many, or any among a handful of recurring values, make names.
  const slips = odd <= Math.max(3, present.length / 10) && (varied || present.length > 12);
  if (found.readings.length && (!odd || slips)) return { ...found, kind };
  return { ...found, kind: isProse(present.slice(0, SAMPLE), varied) ? "text" : "name" };
}
