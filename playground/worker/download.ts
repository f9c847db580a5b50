import type { Download } from "./manifest";

const LOST = "the connection failed";
const DAMAGED = "it arrived damaged";

export function downloadFailure(file: Download, reason: string): Error {
  const message = `Could not download ${file.url.split("/").at(-1)}: ${reason}.`;
  // Of an error's kind, only its name reaches the page.
  return Object.assign(new Error(message), { name: "NetworkError" });
}

const refusal = (file: Download, status: number) =>
  downloadFailure(file, `the server answered ${status}`);

export interface Arrival {
  /** Its body can be read while it is still arriving. */
  response: Promise<Response>;
  /** Fails with the reason unless the whole file arrives. */
  complete: Promise<void>;
}

/** Fetch a file. `onBytes` hears the size of each piece as it arrives. */
export function download(
  file: Download,
  page: string,
  { onBytes, signal }: { onBytes?: (count: number) => void; signal?: AbortSignal },
): Arrival {
  const lost = () => {
    throw downloadFailure(file, LOST);
  };
  const response = fetch(new URL(file.url, page), { signal }).then((answer) => {
    if (!answer.ok) throw refusal(file, answer.status);
    return answer;
  }, lost);
  const complete = response.then(async (answer) => {
    let size = 0;
    const write = (piece: Uint8Array) => {
      size += piece.length;
      onBytes?.(piece.length);
    };
    await answer.clone().body?.pipeTo(new WritableStream({ write })).catch(lost);
    if (size !== file.bytes) throw downloadFailure(file, DAMAGED);
  });
  return { response, complete };
}

/** Read a file while it arrives. If the download fails, its reason is the one that is given. */
export async function whole<T>(
  { response, complete }: Arrival,
  read: (response: Response) => Promise<T>,
): Promise<T> {
  const result = response.then(read);
  await Promise.allSettled([complete, result]);
  await complete;
  return result;
}

/** Fetch a file, and hold up the worker until it is here. Python cannot wait in any other way. */
export function downloadNow(file: Download, page: string): Uint8Array {
  const request = new XMLHttpRequest();
  request.open("GET", new URL(file.url, page), false);
  request.responseType = "arraybuffer";
  try {
    request.send();
  } catch {
    throw downloadFailure(file, LOST);
  }
  if (request.status !== 200) throw refusal(file, request.status);
  if (request.response.byteLength !== file.bytes) throw downloadFailure(file, DAMAGED);
  return new Uint8Array(request.response);
}
