// Note which files Python opens: `node trace.mjs PACK`. The input and the output are JSON.
// `traced` in stages.py describes them.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { gunzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { loadPyodide } from "pyodide";

const { env, programs } = JSON.parse(readFileSync(0));
const bytes = gunzipSync(readFileSync(process.argv[2]));
let end = bytes.indexOf("\n") + 1;
const unopened = new Map(Object.entries(JSON.parse(bytes.subarray(0, end))));
let opened = [];
const stages = { python: opened };

// As in the browser, the standard library is a folder, and its archive is empty.
const stdLibURL = `${process.argv[2]}.zip`;
writeFileSync(stdLibURL, zipSync({}));
const python = await loadPyodide({
  stdLibURL,
  stdout: console.error,
  env,
  async fsInit(FS) {
    for (const [path, size] of unopened) {
      FS.mkdirTree(dirname(path));
      FS.writeFile(path, new Uint8Array(bytes.subarray(end, end + size)), { canOwn: true });
      end += size;
    }
    FS.trackingDelegate.onOpenFile = (path) => unopened.delete(path) && opened.push(path);
  },
});
try {
  for (const [name, program] of Object.entries(programs)) {
    stages[name] = opened = [];
    python.runPython(program);
  }
  console.log(JSON.stringify(stages));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
