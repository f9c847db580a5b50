/** Reads and writes tables off the main thread. The page imports it only to learn its address. */
import { expose } from "comlink";
import type { Choices, Report } from "./choices";
import { Reader } from "./table";
import { writeTable } from "./writing";

/** A worker serves one file. */
let reader: Promise<Reader> | undefined;

function readerOf(copy: Blob): Promise<Reader> {
  reader ??= copy.arrayBuffer().then((bytes) => new Reader(new Uint8Array(bytes)));
  return reader;
}

/** Pass on only whole steps of one per cent, since each is a message to the page. */
function sparing(report: Report): Report {
  let last = 0;
  return (share) => {
    if (share < last + 0.01) return;
    last = share;
    report(share);
  };
}

const tables = {
  async names(copy: Blob, choices: Choices, report: Report) {
    const step = sparing((share) => report(0.4 * share));
    return (await (await readerOf(copy)).layout(choices, step)).names;
  },
  async read(copy: Blob, choices: Choices, packing: boolean, report: Report) {
    const { table, pack } = await (await readerOf(copy)).read(choices, sparing(report));
    return { table, packed: packing && !table.obstacle ? pack() : undefined };
  },
  async write(
    added: Blob,
    own: { copy: Blob; choices: Choices; mark: string } | undefined,
    report: Report,
  ) {
    const step = sparing(report);
    const layout =
      own && (await (await readerOf(own.copy)).layout(own.choices, (share) => step(share / 2)));
    return writeTable(await added.text(), layout, own?.mark ?? "point", (share) =>
      step(0.5 + share / 2),
    );
  },
};

export type Tables = typeof tables;
export const address = import.meta.url;

if (typeof document === "undefined") expose(tables);
