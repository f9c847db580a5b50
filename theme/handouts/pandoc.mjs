/** Convert a JSON list of HTML pages on standard input: `node pandoc.mjs FORMAT`. */
import { json } from "node:stream/consumers";
import { convert } from "pandoc-wasm";

const options = { from: "html-auto_identifiers", to: process.argv[2], wrap: "none" };
const results = [];
for (const page of await json(process.stdin)) {
  const { stdout, stderr, warnings } = await convert(options, page, {});
  const faults = warnings.filter(({ type }) => type === "CouldNotConvertTeXMath");
  if (!stdout || faults.length) throw new Error(stderr + faults.map(({ pretty }) => pretty));
  results.push(stdout);
}
console.log(JSON.stringify(results));
