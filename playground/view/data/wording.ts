/** Counts, lists and intervals, as they stand in a sentence. */
import { formatNumber } from "../parts/format";

const MOST_LISTED = 5;

export const rows = (count: number, kind = "") =>
  `${count.toLocaleString("en")} ${kind && `${kind} `}row${count === 1 ? "" : "s"}`;

export function listed(names: string[]): string {
  const rest = names.length - MOST_LISTED;
  const parts = rest > 1 ? [...names.slice(0, MOST_LISTED), `${rest} others`] : names;
  return new Intl.ListFormat("en-GB").format(parts);
}

export const between = ([low, high]: [number, number]) =>
  `${formatNumber(low, 3)} to ${formatNumber(high, 3)}`;
