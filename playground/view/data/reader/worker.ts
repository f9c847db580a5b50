/** Reads and writes tables off the main thread. The page imports it only to learn its address. */
import { expose } from "comlink";
import type { Mark } from "./cells";
import { type Choices, readTable, writeTable } from "./table";

const bytesOf = async (blob: Blob) => new Uint8Array(await blob.arrayBuffer());

const tables = {
  /** `copy` outlasts any change to the file on disk. */
  async read(file: Blob, choices: Choices) {
    const bytes = await bytesOf(file);
    return { table: readTable(bytes, choices), copy: new Blob([bytes]) };
  },
  async write(added: Blob, own?: { copy: Blob; header: number; mark: Mark }) {
    return writeTable(await added.text(), own && { ...own, bytes: await bytesOf(own.copy) });
  },
};

export type Tables = typeof tables;
export const address = import.meta.url;

if (typeof document === "undefined") expose(tables);
