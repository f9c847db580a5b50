/** Python's files. All have their names from the start, and each is filled when it is opened. */
import type { PyodideAPI } from "pyodide";
import { download, downloadNow, whole } from "./download";
import type { Download } from "./manifest";
import { type Files, unpack, unpackStream, unzip } from "./pack";

/** Emscripten's number for the error "Network is down". */
const ENETDOWN = 38;

export class LazyFiles {
  /** The pack of each file that is still empty. */
  readonly #empty = new Map<string, Download>();
  readonly #arrived = new Map<string, Uint8Array>();
  readonly #present = new Set<Download>();
  #ahead?: { pack: Download; control: AbortController };
  #failure?: unknown;

  constructor(private readonly page: string) {}

  add(pack: Download, files: Files): void {
    this.#present.add(pack);
    for (const [path, content] of files) this.#arrived.set(path, content);
  }

  /** Make the empty files. A wheel's belong in the folder `site`. */
  mount(FS: PyodideAPI["FS"], contents: [Download, string[]][], site: string): void {
    for (const [pack, paths] of contents) for (const path of paths) this.#empty.set(path, pack);
    const paths = [...this.#empty.keys()];
    const folders = new Set(paths.map((path) => path.slice(0, path.lastIndexOf("/"))));
    for (const folder of folders) FS.mkdirTree(folder);
    for (const path of paths) FS.create(path);

    const open = FS.open;
    FS.open = (...request: Parameters<typeof open>) => {
      const stream = open(...request);
      const pack = this.#empty.get(stream.path);
      if (!pack) return stream;
      try {
        if (!this.#present.has(pack)) this.#fetchNow(pack, site);
      } catch (error) {
        // Python survives no other kind of error here.
        this.#failure = error;
        FS.close(stream);
        throw new FS.ErrnoError(ENETDOWN);
      }
      this.#empty.delete(stream.path);
      FS.writeFile(stream.path, this.#arrived.get(stream.path), { canOwn: true });
      return stream;
    };
  }

  /** Run Python. If a download fails meanwhile, so does this, whatever Python made of it. */
  guard<T>(task: () => T): T {
    this.#failure = undefined;
    try {
      const result = task();
      if (!this.#failure) return result;
    } catch (error) {
      if (!this.#failure) throw error;
    }
    throw this.#failure;
  }

  /** Fetch packs in the background, in turn. One that fails is left until it is needed. */
  async fetchAhead(packs: Download[]): Promise<void> {
    for (const pack of packs) {
      if (this.#present.has(pack)) continue;
      this.#ahead = { pack, control: new AbortController() };
      const arrival = download(pack, this.page, { signal: this.#ahead.control.signal });
      const files = await whole(arrival, unpackStream).catch(() => undefined);
      if (files) this.add(pack, files);
    }
  }

  #fetchNow(pack: Download, site: string): void {
    // The call is lost already, and Python would next ask for the sources of its traceback.
    if (this.#failure) throw this.#failure;
    // A download in the background cannot finish while Python waits.
    if (this.#ahead?.pack === pack) this.#ahead.control.abort();
    const bytes = downloadNow(pack, this.page);
    this.add(pack, pack.url.endsWith(".whl") ? unzip(bytes, site) : unpack(bytes));
  }
}
