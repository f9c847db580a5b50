import { zipSync } from "fflate";
import { loadPyodide, type PyodideAPI } from "pyodide";
import { download, downloadFailure, whole } from "./download";
import type { LazyFiles } from "./files";
import type { Download, Parts, Progress } from "./manifest";
import { unpackStream } from "./pack";

/** In milliseconds. The page redraws for each report. */
const REPORT_EVERY = 100;

/** Download what the first result needs, and start Python as soon as it can be. */
export async function startPython(
  parts: Parts,
  page: string,
  files: LazyFiles,
  onProgress: (progress: Progress) => void,
): Promise<PyodideAPI> {
  const { packs } = parts;
  const counted = [parts.wasm, parts.contents, packs.python, packs.first];
  const total = counted.reduce((sum, file) => sum + file.bytes, 0);
  let [received, reportedAt] = [0, 0];
  const onBytes = (count: number) => {
    received += count;
    if (received < total && performance.now() < reportedAt + REPORT_EVERY) return;
    reportedAt = performance.now();
    onProgress({ received, total });
  };
  const get = (file: Download) => download(file, page, { onBytes });
  const add = async (pack: Download) => files.add(pack, await whole(get(pack), unpackStream));

  const loader = import(new URL(parts.loader.url, page).href).catch(() => {
    throw downloadFailure(parts.loader, "the request failed");
  });
  const wasm = get(parts.wasm);
  const contents = whole<Record<string, string[]>>(get(parts.contents), (file) => file.json());
  const own = add(packs.python);
  // On a slow line the interpreter comes first, and starts while the rest arrives.
  const rest = own.then(() => add(packs.first));

  const served = {
    "pyodide.asm.wasm": wasm.response.then(asWasm),
    // Pyodide insists on this archive, but finds the standard library in a folder too.
    "python_stdlib.zip": Promise.resolve(new Response(zipSync({}) as BodyInit)),
  };
  const interpreter = loader.then((module) =>
    withFiles(served, () =>
      loadPyodide({
        indexURL: new URL(".", page).href,
        createPyodideModule: module.default,
        lockFileContents: { info: parts.pyodide, packages: {} },
        // With no base of its own, Pyodide would look for packages on a CDN.
        packageBaseUrl: new URL(".", page).href,
        env: parts.environment,
        async fsInit(FS, { sitePackages }) {
          // A failure is reported below, and Python must not start after it.
          const [paths] = await Promise.all([contents, own]).catch(
            () => new Promise<never>(() => {}),
          );
          files.mount(
            FS,
            Object.values(packs).map((pack) => [pack, paths[pack.url] ?? []]),
            sitePackages,
          );
        },
      }),
    ),
  );
  const [python] = await Promise.all([
    interpreter,
    contents,
    rest,
    wasm.complete,
    ...Object.values(served),
  ]);
  return python;
}

/** A browser compiles only that type as it streams, and caches the result only if it is as sent. */
function asWasm(response: Response): Response {
  const headers = { "Content-Type": "application/wasm" };
  const typed = response.headers.get("Content-Type") === headers["Content-Type"];
  return typed ? response : new Response(response.body, { headers });
}

/**
 * Answer `fetch` with these files while `task` runs. Pyodide insists on fetching its own, but
 * reports no progress and waits for ever if one fails.
 */
async function withFiles<T>(
  files: Record<string, Promise<Response>>,
  task: () => Promise<T>,
): Promise<T> {
  const network = globalThis.fetch;
  globalThis.fetch = (address, options) =>
    files[String(address).split("/").at(-1) ?? ""] ?? network(address, options);
  try {
    return await task();
  } finally {
    globalThis.fetch = network;
  }
}
