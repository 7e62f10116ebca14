// Reads a log's file, in whatever form it is given, as pieces that end where a line does.
import { DefsealError } from "../core/errors.js";
import { encodeText, isBytes } from "../core/input.js";

/** One file of a log. */
export type LogInput = string | Uint8Array | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array | string>;

/** The core's memory never shrinks, so it is fed this much at a time. That is also a full batch of signatures. */
export const PIECE_BYTES = 2 << 20;
const LF = 0x0a;

/**
 * Only the last piece, and those of a very long line, may end in the middle of one. A caller who has finished with a
 * piece can put it in `spent`, to be filled again.
 */
export async function* piecesOf(
  file: LogInput,
  size = PIECE_BYTES,
  spent: Uint8Array[] = [],
): AsyncGenerator<Uint8Array> {
  let [piece, filled]: [Uint8Array, number] = [new Uint8Array(size), 0];
  for await (const chunk of chunksOf(file)) {
    let bytes = typeof chunk === "string" ? encodeText(chunk) : chunk;
    if (!isBytes(bytes)) throw notALog();
    while (filled + bytes.length >= size) {
      piece.set(bytes.subarray(0, size - filled), filled);
      bytes = bytes.subarray(size - filled);
      const [full, end] = [piece, piece.lastIndexOf(LF) + 1 || size];
      [piece, filled] = [new Uint8Array(spent.pop()?.buffer ?? new ArrayBuffer(size)), size - end];
      piece.set(full.subarray(end));
      yield full.subarray(0, end);
    }
    piece.set(bytes, filled);
    filled += bytes.length;
  }
  if (filled > 0) yield piece.subarray(0, filled);
}

function notALog(): DefsealError {
  return new DefsealError("invalid_argument", "Give a log as text, bytes, a Blob or a stream of bytes.");
}

async function* chunksOf(file: LogInput): AsyncGenerator<Uint8Array | string> {
  if (typeof file === "string" || isBytes(file)) return yield file;
  const source = file instanceof Blob ? file.stream() : file;
  if (typeof source !== "object" || source === null) throw notALog();
  if (Symbol.asyncIterator in source) return yield* source as AsyncIterable<Uint8Array | string>;
  // Safari's streams cannot be iterated.
  const reader = (source as ReadableStream<Uint8Array>).getReader?.();
  if (!reader) throw notALog();
  for (let read = await reader.read(); !read.done; read = await reader.read()) yield read.value;
}
