import type { IncomingMessage } from "node:http";
import { pipeline, type Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { summarised } from "../core/errors.js";
import { MAX_BYTES } from "../core/input.js";
import { messageTooLarge } from "./lines.js";
import { Parts } from "./parts.js";

const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);
const LONGEST_BODY = 2 ** 20;
/** How long, and how many, responses that nobody needs may stay open. */
const DISCARD_MS = 5000;
const MAX_DISCARDED = 64;

export const isOk = ({ statusCode = 0 }: IncomingMessage): boolean => statusCode >= 200 && statusCode < 300;

export const isEventStream = (response: IncomingMessage): boolean =>
  isOk(response) && mediaTypeOf(response) === "text/event-stream";

export function mediaTypeOf(message: IncomingMessage): string {
  return message.headers["content-type"]?.split(";")[0]?.trim().toLowerCase() ?? "";
}

/** A response's body, decompressed. defseal asks for no compression, but some servers use it anyway. */
export function contentOf(response: IncomingMessage): Readable {
  const decoder = DECODERS.get(response.headers["content-encoding"]?.toLowerCase() ?? "");
  // A failure reaches whoever reads the result.
  return decoder ? pipeline(response, decoder(), () => {}) : response;
}

/** Reads to the end. `hasRoom` is asked about the declared length, and again as the body grows. */
export async function readParts(
  message: IncomingMessage,
  content: Readable,
  hasRoom: (bytes: number) => boolean,
): Promise<Parts> {
  const fits = (bytes: number): boolean => (bytes > MAX_BYTES ? refuseOverflow() : hasRoom(bytes));
  fits(Number(message.headers["content-length"] ?? 0));
  const parts = new Parts();
  // The connection is left for the caller to close, so that a refusal can still be sent on it.
  for await (const chunk of content.iterator({ destroyOnReturn: false })) {
    parts.add(chunk);
    if (!fits(parts.length)) parts.keepEnds();
  }
  return parts;
}

/** For a body that is parsed here, where the core's budgets do not reach: metadata, a token or an error. */
export async function readBody(message: IncomingMessage, content: Readable = message): Promise<Buffer> {
  const isShort = (bytes: number): boolean => {
    if (bytes <= LONGEST_BODY) return true;
    message.destroy();
    throw summarised("too_large", "An HTTP answer that should be short is larger than 1 MiB", ". Check the URL.");
  };
  return (await readParts(message, content, isShort)).whole();
}

const discarded = new Set<IncomingMessage>();

/** Reads a response that nobody needs, so that its connection can be used again. A server may never end it. */
export function discard(response: IncomingMessage): IncomingMessage {
  if (response.complete || response.destroyed || discarded.has(response)) return response.resume();
  const timer = setTimeout(() => response.destroy(), DISCARD_MS).unref();
  discarded.add(response.on("close", () => discarded.delete(response) && clearTimeout(timer)));
  const [oldest] = discarded;
  if (oldest && discarded.size > MAX_DISCARDED) discarded.delete(oldest.destroy());
  return response.resume();
}

export function refuseOverflow(): never {
  throw messageTooLarge();
}
