/** From the bytes of a file to rows of cells. */
import Papa from "papaparse";
import { isNumber, tally, tidy } from "./cells";
import { type Choices, type Report, type Setting, settle, Unreadable } from "./choices";

export interface Grid {
  rows: string[][];
  settings: Setting[];
}

const SEPARATORS = Object.entries({ "\t": "Tabs", ";": "Semicolons", "|": "Bars", ",": "Commas" });
const SAMPLE = { rows: 200, characters: 1e6 };

function decoded(bytes: Uint8Array): string {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {}
  throw new Unreadable("It is not UTF-8 text. In a spreadsheet, save it as .xlsx or “CSV UTF-8”.");
}

/** Split a text as far as the first row whose quotes are `broken`. If `plain`, quotes are text. */
function split(text: string, delimiter: string, plain: boolean, report?: Report) {
  // Papa takes a quotation mark after a space to be part of the cell.
  const spaced = RegExp(`(^|[${delimiter}]) *("[^"]*(?:""[^"]*)*") *(?=[${delimiter}]|$)`, "gm");
  const rows: string[][] = [];
  let broken = 0;
  Papa.parse<string[]>(plain ? text : text.replace(spaced, "$1$2"), {
    ...{ delimiter, newline: "\n", fastMode: plain || undefined },
    step({ data, errors, meta }, parser) {
      rows.push(data.map(tidy));
      if (errors.length) broken = rows.length;
      if (broken || (!report && rows.length === SAMPLE.rows)) parser.abort();
      report?.(meta.cursor / text.length);
    },
  });
  const lengths = rows.filter((row) => row.some(Boolean)).map((row) => row.length);
  const regular = tally(lengths.filter((length) => length > 1))[0]?.[1] ?? 0;
  return { rows, broken, regular, irregular: lengths.length - regular };
}

/** Of the separators that give most rows one width, the one that leaves the others in fewest cells. */
function separatorOf(text: string): Setting {
  const sample = text.trimStart().slice(0, SAMPLE.characters);
  const trials = SEPARATORS.map(([value]) => ({ value, ...split(sample, value, value === "\t") }));
  const most = Math.max(1, ...trials.map(({ regular }) => regular));
  const rivals = trials.filter(({ regular }) => regular >= 0.8 * most);
  const mixed = (cell: string) =>
    rivals.some(({ value }) => cell.includes(value)) && !isNumber(cell);
  const [best, ...others] = rivals
    .map((one) => ({ ...one, left: one.rows.flat().filter(mixed).length / one.rows.flat().length }))
    .sort((a, b) => a.left - b.left);
  const close = ({ regular, left }: (typeof others)[number]) =>
    best && (regular > best.regular || (best.value !== "\t" && left < 2 * best.left));
  const question = others.some(close) ? "What separates the cells?" : undefined;
  return { topic: "separator", options: SEPARATORS, value: best?.value ?? ",", question };
}

export async function gridOf(bytes: Uint8Array, choices: Choices, report: Report): Promise<Grid> {
  // A workbook is a zip archive.
  if (String.fromCharCode(...bytes.subarray(0, 4)) === "PK\x03\x04") {
    const lost = new Error("The workbook reader could not be downloaded. Check your connection.");
    const { sheetOf } = await import("./workbook").catch(() => Promise.reject(lost));
    return sheetOf(bytes, choices);
  }
  const text = decoded(bytes).replace(/\r\n?/g, "\n");
  if (!text.trim()) throw new Unreadable("It is empty.");
  const separator = settle(choices, separatorOf(text));
  const [usual, tabs] = [split(text, separator.value, false, report), separator.value === "\t"];
  if (usual.broken && !tabs) {
    throw new Unreadable(
      `Row ${usual.broken} has a quotation mark that is not closed where its cell ends.`,
    );
  }
  // A text that starts with a quotation mark can swallow the rows down to the next one.
  const suspect = usual.broken || usual.rows.some((row) => row.some((cell) => cell.includes("\n")));
  const plain = suspect ? split(text, separator.value, true, report) : undefined;
  if (!plain || (!usual.broken && plain.irregular > usual.irregular)) {
    return { rows: usual.rows, settings: [separator] };
  }
  if (usual.broken) return { rows: plain.rows, settings: [separator] };
  const quotes = settle(choices, {
    topic: "quotes",
    options: Object.entries({ plain: "Part of the text", usual: "They enclose a cell" }),
    value: "plain",
    question: tabs ? undefined : "Quotation marks run over several rows. What are they?",
  });
  return { rows: (quotes.value === "plain" ? plain : usual).rows, settings: [separator, quotes] };
}
