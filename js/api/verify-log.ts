import { DefsealError } from "../core/errors.js";
import type { LogRemark, LogVerdict } from "../core/generated.js";
import { encodeText, isBytes, toBytes } from "../core/input.js";
import { oneOrMany, withKeyring } from "../core/keys.js";
import type { JsonInput, KeyInput } from "../core/types.js";
import { knownOptions } from "./options.js";

export type { LogRemark, LogVerdict };

/** One file of a log. */
export type LogInput = string | Uint8Array | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array | string>;

export interface VerifyLogOptions {
  /** Ed25519 public keys. A record passes if any of them signed it. */
  keys?: KeyInput | readonly KeyInput[] | undefined;
  /** HMAC secrets, in hex. */
  hmacKeys?: KeyInput | readonly KeyInput[] | undefined;
  /** A record that was kept elsewhere, or its hash. Without it, a log that was cut short still passes. */
  head?: JsonInput | undefined;
  /** Called with the number of bytes read so far. */
  onProgress?: ((bytes: number) => void) | undefined;
}

/** The core's memory never shrinks, so it is fed this much at a time. */
const PIECE_BYTES = 1 << 20;

/**
 * Verifies a signed log, or its rotated files in any order. It streams, and works the same in a browser.
 *
 * @example (await verifyLog(createReadStream("audit.jsonl"), { keys: publicKeyPem, head })).ok
 * @throws {DefsealError} for a bad key, or none. A bad log is a verdict.
 */
export async function verifyLog(log: LogInput | readonly LogInput[], options: VerifyLogOptions): Promise<LogVerdict> {
  knownOptions("verifyLog", options, { keys: true, hmacKeys: true, head: true, onProgress: true });
  const head = options?.head === undefined ? undefined : toBytes(options.head);
  const verifier = withKeyring(oneOrMany(options?.keys), oneOrMany(options?.hmacKeys), (keyring) =>
    keyring.verifier(head),
  );
  try {
    let total = 0;
    for (const file of oneOrMany(log)) {
      for await (const piece of piecesOf(file)) {
        if (!verifier.use((inner) => inner.push(piece))) break;
        total += piece.length;
        options.onProgress?.(total);
      }
      verifier.use((inner) => inner.endFile());
    }
    return verifier.use((inner) => inner.finish());
  } finally {
    verifier.free();
  }
}

async function* piecesOf(file: LogInput): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunksOf(file)) {
    const bytes = typeof chunk === "string" ? encodeText(chunk) : chunk;
    if (!isBytes(bytes)) throw notALog();
    for (let start = 0; start < bytes.length; start += PIECE_BYTES) yield bytes.subarray(start, start + PIECE_BYTES);
  }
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
