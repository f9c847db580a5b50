/** Settle the decimal mark, and the order of day and month, for columns that read in two ways. */
import { type Choices, type Setting, settle } from "./choices";
import { dateOf } from "./days";
import type { Reading, Survey } from "./kinds";

const IN_WORDS = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
const TITLES: Record<string, string> = {
  point: "Point",
  comma: "Comma",
  "d M y": "Day first",
  "M d y": "Month first",
  "y M d": "Year first",
};

/** `pick` takes one of a column's readings. Where they differ, it adds a setting to `settings`. */
export function picker(
  surveys: Survey[],
  settings: Setting[],
  choices: Choices,
  place: (one: Survey, k: number) => string,
) {
  // A column that reads with only one decimal mark speaks for those that read with both.
  const numeric = surveys.filter(
    ({ kind, readings }) => kind === "number" && readings.length === 1,
  );
  const marks = new Set(numeric.map(({ readings }) => readings[0]?.way));
  const mark = marks.size === 1 && marks.has("comma") ? "comma" : "point";
  const commas = settings.some(({ topic, value }) => topic === "separator" && value === ",");

  function pick(one: Survey, kind: "number" | "date", readings: Reading[]): Reading | undefined {
    const at = (k: number) => [...new Set(readings.map(({ values }) => values[k] ?? 0))];
    const differ = (value: number, k: number) =>
      readings.some(({ values }) => !Object.is(values[k], value));
    const k = readings[0]?.values.findIndex(differ) ?? -1;
    if (k < 0) return readings[0];
    const dates = kind === "date";
    const could = at(k)
      .filter(Number.isFinite)
      .map((value) => (dates ? IN_WORDS.format(dateOf(value)) : value));
    const known =
      marks.size === 1 ||
      (commas && !marks.size && !one.spellings.some((cell) => cell.includes(",")));
    const ask = dates ? "How are the dates written?" : "What marks the decimals?";
    const setting = settle(choices, {
      topic: dates ? "order" : "mark",
      options: readings.map(({ way }) => [way, TITLES[way] ?? way]),
      value: dates ? (readings[0]?.way ?? "") : mark,
      question:
        known && !dates
          ? undefined
          : `${place(one, k)}, which could be ${could.join(" or ")}. ${ask}`,
    });
    const earlier = settings.find(({ topic }) => topic === setting.topic);
    if (!earlier) settings.push(setting);
    else if (setting.question && !earlier.question) Object.assign(earlier, setting);
    return readings.find(({ way }) => way === setting.value);
  }
  return { mark, pick };
}
