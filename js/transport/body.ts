import type { IncomingMessage } from "node:http";
import { pipeline, type Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { summarised } from "../core/errors.js";
import { MAX_BYTES } from "../core/input.js";
import { LineSplitter, messageTooLarge, whenFree } from "./lines.js";
import { Parts } from "./parts.js";

const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);
const BYTE_ORDER_MARK = Buffer.from("\ufeff");
const WHITE_SPACE = Buffer.from(" \t\r\n");
/** A longer first line is not parsed to see whether it is a whole message. What comes before an answer is short. */
const LONGEST_FIRST_LINE = 65_536;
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

/**
 * Reads a response of the type `application/json`. That is usually one message, which may span lines. But if its first
 * line is a whole message, each line is passed on as it arrives: some servers stream a subscription that way.
 */
export async function readJsonMessages(
  response: IncomingMessage,
  onMessage: (bytes: Buffer) => void,
  backlog: () => Promise<unknown> | undefined,
): Promise<void> {
  const deliver = (bytes: Buffer): void => onMessage(withoutMark(bytes));
  const pushAll = async (splitter: LineSplitter, chunk: Buffer): Promise<void> => {
    let waiting: Promise<unknown> | undefined;
    for (let rest: Buffer | undefined = chunk; rest; await waiting)
      rest = splitter.push(rest, () => (waiting = backlog()));
  };
  const chunks: Buffer[] = [];
  let length = 0;
  let lines: LineSplitter | undefined;
  let hasFirstLine = false;
  for await (const chunk of contentOf(response) as AsyncIterable<Buffer>) {
    if (lines) {
      await pushAll(lines, chunk);
      continue;
    }
    await backlog();
    // A server may send blank lines first, to keep the connection open.
    const part = length === 0 ? withoutLeadingSpace(chunk) : chunk;
    if (part.length === 0) continue;
    chunks.push(part);
    length += part.length;
    if (length > MAX_BYTES) throw messageTooLarge();
    if (hasFirstLine || !part.includes("\n")) continue;
    hasFirstLine = true;
    if (!startsWithWholeLine(Buffer.concat(chunks, Math.min(length, LONGEST_FIRST_LINE)))) continue;
    lines = new LineSplitter({ line: deliver, overflow: refuseOverflow });
    await pushAll(lines, Buffer.concat(chunks.splice(0)));
  }
  if (lines) lines.end();
  else if (length > 0) await whenFree(backlog, () => deliver(Buffer.concat(chunks)));
}

function refuseOverflow(): never {
  throw messageTooLarge();
}

function withoutLeadingSpace(bytes: Buffer): Buffer {
  const start = bytes.findIndex((byte) => !WHITE_SPACE.includes(byte));
  return bytes.subarray(start < 0 ? bytes.length : start);
}

function withoutMark(bytes: Buffer): Buffer {
  return bytes.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK)
    ? bytes.subarray(BYTE_ORDER_MARK.length)
    : bytes;
}

function startsWithWholeLine(start: Buffer): boolean {
  try {
    JSON.parse(withoutMark(start.subarray(0, Math.max(start.indexOf("\n"), 0))).toString());
    return true;
  } catch {
    return false;
  }
}
