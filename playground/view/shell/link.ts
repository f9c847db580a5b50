/** A scene's text as a URL fragment: zlib, whose checksum shows damage, then URL-safe base 64. */
import { MOST_LINK_CHARACTERS, MOST_SCENE_MEGABYTES } from "../limits";

const LARGEST_SCENE = MOST_SCENE_MEGABYTES * 1e6;

const TOO_LARGE = "The scene is too large for a link. Share it as a file, with Save.";
const DAMAGED = "It is damaged, perhaps cut short when it was copied.";

export async function pack(text: string): Promise<string> {
  const plain = new Blob([text]);
  if (plain.size > LARGEST_SCENE) throw new Error(TOO_LARGE);
  const stream = plain.stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  if (base64.length > MOST_LINK_CHARACTERS) throw new Error(TOO_LARGE);
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function unpack(packed: string): Promise<string> {
  if (packed.length > MOST_LINK_CHARACTERS) throw new Error(TOO_LARGE);
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(piece, output) {
      size += piece.length;
      if (size > LARGEST_SCENE) output.error();
      else output.enqueue(piece);
    },
  });
  try {
    const binary = atob(packed.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return await new Response(stream.pipeThrough(limit)).text();
  } catch {
    throw new Error(size > LARGEST_SCENE ? TOO_LARGE : DAMAGED);
  }
}
