/** Dates and times as a spreadsheet counts them, in days, so that every spelling gives one number. */
import { de } from "date-fns/locale/de";
import { enUS } from "date-fns/locale/en-US";
import { es } from "date-fns/locale/es";
import { fr } from "date-fns/locale/fr";
import { it } from "date-fns/locale/it";
import { pt } from "date-fns/locale/pt";
import { parse } from "date-fns/parse";
import { DAY, EPOCH } from "./days";

export const ORDERS = ["d M y", "M d y", "y M d"];

/** A year of two digits is the one nearest to this date. */
const CENTURY = new Date(2000, 0);
const TIME =
  /(?:^|T|,? )(\d\d?):([0-5]\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?$/i;
const FILLER = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(of|de)\b|[-/.,年月日년월일]/gi;
/** The formats that each shape may have, where 9 is a digit and A is a word. */
const FORMATS: [RegExp, (order: string) => string][] = [
  [/^9999 99? 99?$/, () => "y M d"],
  [/^99? 99? 9999$/, (order) => (order === "y M d" ? "" : order)],
  [/^99? 99? 99$/, (order) => order.replace("y", "yy")],
  [/^99? A 9999$/, () => "d MMMM y"],
  [/^99? A 99$/, () => "d MMMM yy"],
  [/^A 99? 9999$/, () => "MMMM d y"],
  [/^A 99? 99$/, () => "MMMM d yy"],
  [/^9999 A 99?$/, () => "y MMMM d"],
  [/^A 9999$/, () => "MMMM y"],
];

function dayIn(spelled: string, order: string): number {
  const text = spelled
    .replace(/^((?:19|20)\d\d)(\d\d)(\d\d)$/, "$1 $2 $3")
    .replace(/^(\d{4})[-/年] ?(\d\d?)月?$/, "$1 $2 1")
    .replace(/(\d)(st|nd|rd|th)\b/i, "$1")
    .replace(FILLER, " ")
    .match(/\d+|\p{L}+|\S/gu)
    ?.join(" ");
  const shape = text?.replace(/\d/g, "9").replace(/\p{L}+/gu, "A") ?? "";
  const format = FORMATS.find(([pattern]) => pattern.test(shape))?.[1](order);
  if (!text || !format) return Number.NaN;
  for (const locale of shape.includes("A") ? [enUS, de, fr, es, it, pt] : [enUS]) {
    // Some languages need the point after a short month.
    for (const each of [text, text.replace(/\p{L}+/u, "$&.")]) {
      const date = parse(each, format, CENTURY, { locale });
      const time = Date.UTC(date.getFullYear(), date.getMonth(), date.getDate());
      if (!Number.isNaN(time)) return (time - EPOCH) / DAY;
    }
  }
  return Number.NaN;
}

/** Each cell's date, or NaN. `order` settles a date such as 01/02/2024. */
export function datesIn(cells: string[], order: string): number[] {
  const days = new Map([["", 0]]);
  return cells.map((cell) => {
    if (!cell || cell.length > 60) return Number.NaN;
    const text = cell.normalize("NFKC");
    const [time = "", hour = 0, minute = 0, second = 0, half, sign = "+", ...zone] =
      text.match(TIME) ?? [];
    const day = text.slice(0, text.length - time.length);
    if (!days.has(day)) days.set(day, dayIn(day, order));
    const hours = half ? (+hour % 12) + (/p/i.test(half) ? 12 : 0) : +hour;
    const ahead = Number(`${sign}1`) * (60 * +(zone[0] ?? 0) + +(zone[1] ?? 0));
    return (days.get(day) ?? 0) + (60 * (60 * hours + +minute - ahead) + +second) / 86_400;
  });
}

export const isDate = (cell: string) =>
  ORDERS.some((order) => !Number.isNaN(datesIn([cell], order)[0]));
