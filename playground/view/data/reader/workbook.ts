/** One sheet of an .xlsx file, as rows of cells. This module is downloaded when it is first needed. */
import { strFromU8, unzipSync, zipSync } from "fflate";
import readWorkbook from "read-excel-file/universal";
import { MOST_CELLS, MOST_FILE_MEGABYTES } from "../../limits";
import { tidy } from "./cells";
import { type Choices, counted, settle, Unreadable } from "./choices";
import { spelledDate } from "./days";
import type { Grid } from "./grid";

/** The cells from A1 to the furthest that holds a value. The library makes every one of them. */
function area(xml: Uint8Array): number {
  let [width, height] = [0, 0];
  const filled = /<(?:\w+:)?c [^<>]*?\br="([A-Z]+)(\d+)"(?:[^<>]*[^/<>])?>/g;
  for (const [, letters = "", row] of strFromU8(xml).matchAll(filled)) {
    const column = [...letters].reduce((sum, letter) => 26 * sum + letter.charCodeAt(0) - 64, 0);
    [width, height] = [Math.max(width, column), Math.max(height, Number(row))];
  }
  return width * height;
}

/** The workbook without its pictures, once it is known to be within the limits. */
function checked(bytes: Uint8Array): Blob {
  let total = 0;
  const parts = unzipSync(bytes, {
    filter({ name, size, originalSize }) {
      if (!/\.(xml|rels)$/.test(name)) return false;
      total += Math.max(size, originalSize);
      if (total <= MOST_FILE_MEGABYTES * 1e6) return true;
      throw new Unreadable(
        `It unpacks to more than the limit of ${MOST_FILE_MEGABYTES} MB. Save the sheet as “CSV UTF-8”.`,
      );
    },
  });
  if (Object.values(parts).reduce((sum, xml) => sum + area(xml), 0) > MOST_CELLS) {
    throw new Unreadable(
      `Its sheets span over ${counted(MOST_CELLS, "cell")}, which is the limit.`,
    );
  }
  return new Blob([zipSync(parts, { level: 0 }) as Uint8Array<ArrayBuffer>]);
}

function spelled(cell: unknown): string {
  if (cell instanceof Date) return spelledDate(cell);
  if (typeof cell === "boolean") return cell ? "TRUE" : "FALSE";
  if (typeof cell !== "number") return tidy(String(cell ?? ""));
  // A spreadsheet shows 15 digits. The added zero keeps 1.234 from being taken for a thousand.
  return String(Number(cell.toPrecision(15))).replace(/^-?[1-9]\d{0,2}\.\d{3}$/, "$&0");
}

export async function sheetOf(bytes: Uint8Array, choices: Choices): Promise<Grid> {
  const all = await (async () => readWorkbook(checked(bytes)))().catch((error) => {
    if (error instanceof Unreadable) throw error;
    throw new Unreadable("It is damaged, or is not an .xlsx workbook. Save it again as one.");
  });
  const sheets = all.filter(({ data }) => data.length > 1 && (data[0]?.length ?? 0) > 1);
  const [longest] = [...sheets].sort((a, b) => b.data.length - a.data.length);
  if (!longest) throw new Unreadable("None of its sheets holds a table.");
  const setting = settle(choices, {
    topic: "sheet",
    options: sheets.map(({ sheet }) => [sheet, sheet]),
    value: longest.sheet,
    question: sheets.length > 1 ? "Which sheet holds the table?" : undefined,
  });
  const { data } = sheets.find(({ sheet }) => sheet === setting.value) ?? longest;
  return { rows: data.map((row) => row.map(spelled)), settings: [setting] };
}
