/** Read a wheel, or one of the archives that playground/assemble/packs.py writes. */
import { gunzipSync, unzipSync } from "fflate";

export type Files = [name: string, content: Uint8Array][];

/** The browser inflates a pack while it arrives, and faster than a script can. */
export async function unpackStream(pack: Response): Promise<Files> {
  const stream = pack.body?.pipeThrough(new DecompressionStream("gzip"));
  return split(new Uint8Array(await new Response(stream).arrayBuffer()));
}

export function unpack(pack: Uint8Array): Files {
  return split(gunzipSync(pack));
}

export function unzip(wheel: Uint8Array, folder: string): Files {
  return Object.entries(unzipSync(wheel)).map(([name, content]) => [`${folder}/${name}`, content]);
}

function split(bytes: Uint8Array): Files {
  let end = bytes.indexOf("\n".charCodeAt(0)) + 1;
  const sizes: Record<string, number> = JSON.parse(
    new TextDecoder().decode(bytes.subarray(0, end)),
  );
  return Object.entries(sizes).map(([name, size]) => {
    end += size;
    return [name, bytes.subarray(end - size, end)];
  });
}
