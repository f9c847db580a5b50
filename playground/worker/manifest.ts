import type { Lockfile } from "pyodide";

/** A file of the playground. Its address is relative to the page. */
export interface Download {
  url: string;
  bytes: number;
}

/** What a page needs to start Python. playground/assemble/page.py writes it into the playground's. */
export interface Manifest {
  worker: Download;
}

/** What Python is made of. playground/assemble/page.py writes it into the worker's script. */
export interface Parts {
  pyodide: Lockfile["info"];
  environment: Record<string, string>;
  loader: Download;
  wasm: Download;
  /** JSON that gives the paths of the files in each pack, by the pack's address. */
  contents: Download;
  /** playground/assemble/stages.py says what each holds. */
  packs: Record<"python" | "first" | "views" | "library", Download> & Record<string, Download>;
}

export interface Progress {
  received: number;
  total: number;
}
