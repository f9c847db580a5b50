import { MOST_FILE_MEGABYTES } from "../limits";

/** Refuse a file that is too large, before any of it is read. */
export function checkSize(file: Blob): void {
  if (file.size > MOST_FILE_MEGABYTES * 1e6) {
    throw new Error(`It is over the limit of ${MOST_FILE_MEGABYTES} MB.`);
  }
}
