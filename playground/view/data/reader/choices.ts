/** What the reader asks about a file, what the person answers, and the words for both. */

export type Kind = "number" | "name" | "text";
export type Topic = "sheet" | "separator" | "quotes" | "header" | "ragged" | "mark" | "order";

/** What was chosen for one column. What is absent is left to the reader. */
export interface Chosen {
  name: string;
  kind?: Kind | "date";
  used?: boolean;
  /** Whether names that are spelled almost alike are one name. */
  merged?: boolean;
  /** Whether cells that are not of the column's kind count as missing. */
  lenient?: boolean;
  /** Whether a mark such as NA is a name, and not a missing value. */
  literal?: boolean;
}

export interface Choices extends Partial<Record<Topic, string>> {
  label?: string;
  columns?: Chosen[];
  /** The numbers of the skipped rows that were taken back. */
  restored?: number[];
}

export interface Setting {
  topic: Topic;
  /** Each value, with its title. */
  options: [string, string][];
  value: string;
  /** Set while the file leaves the value in doubt and the person has not chosen. It blocks Fit. */
  question?: string;
}

/** Take the person's answer, or else the guess with any question about it. */
export function settle(choices: Choices, guess: Setting): Setting {
  const answer = guess.options.find(([value]) => value === choices[guess.topic]);
  return answer ? { ...guess, value: answer[0], question: undefined } : guess;
}

/** Hears the share of a step that is done. */
export type Report = (share: number) => void;

/** The file cannot be read, and the message says why. */
export class Unreadable extends Error {}

export const quoted = (cell = "") => `“${cell.length > 60 ? `${cell.slice(0, 60)}…` : cell}”`;

export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
