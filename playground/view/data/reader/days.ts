/** A spreadsheet's count of days. The page uses this too, so it needs no library. */

export const DAY = 86_400_000;
export const EPOCH = Date.UTC(1899, 11, 30);

/** A date and any time, to the second, in the order of ISO 8601. */
export const spelledDate = (date: Date) =>
  new Date(Math.round(date.getTime() / 1000) * 1000)
    .toISOString()
    .replace(/T00:00:00.*|\.000Z|^1899-12-30T/g, "")
    .replace("T", " ");

export const dateOf = (days: number) => new Date(EPOCH + days * DAY);
