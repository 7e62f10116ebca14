import type { Writable } from "node:stream";
import { type DefsealError, summarised } from "../core/errors.js";
import { MAX_BYTES } from "../core/input.js";
import { Parts } from "./parts.js";

const LF = 0x0a;
const CR = 0x0d;
const NEW_LINE = Buffer.of(LF);

export function messageTooLarge(): DefsealError {
  return summarised("too_large", "A message is larger than 64 MiB", ". The sender must split it or make it smaller.");
}

/**
 * Puts JSON on one line. In JSON, CR and LF can only be white space. But a reader that ends a line at either would
 * split the message into others that nobody has checked.
 */
export function onOneLine(json: Uint8Array): Uint8Array {
  const bytes = Buffer.from(json.buffer, json.byteOffset, json.length);
  return bytes.includes(LF) || bytes.includes(CR)
    ? bytes.map((byte) => (byte === LF || byte === CR ? 0x20 : byte))
    : bytes;
}

export function writeLine(stream: Writable, json: Uint8Array): void {
  stream.write(Buffer.concat([onOneLine(json), NEW_LINE]));
}

const backlogs = new WeakMap<object, Promise<void>>();

/** Resolves when a stream that is behind has caught up or closed; unset if it is not behind. */
export function backlogOf(stream: Pick<Writable, "writableNeedDrain" | "on" | "off">): Promise<void> | undefined {
  if (!stream.writableNeedDrain) return undefined;
  const backlog =
    backlogs.get(stream) ??
    new Promise<void>((resolve) => {
      const done = (): void => {
        stream.off("drain", done).off("close", done);
        backlogs.delete(stream);
        resolve();
      };
      stream.on("drain", done).on("close", done);
    });
  backlogs.set(stream, backlog);
  return backlog;
}

/** Does `work` at a moment when there is no backlog. Others who waited for the same one may have caused the next. */
export async function whenFree<T>(backlog: () => Promise<unknown> | undefined, work: () => T): Promise<T> {
  for (let waiting = backlog(); waiting; waiting = backlog()) await waiting;
  return work();
}

export interface LineEvents {
  /** One line that is not empty, without its ending. */
  line(bytes: Buffer): void;
  /** A line has just passed the limit. */
  overflow?(): void;
  /** A line that passed the limit has ended. These are its two ends. */
  tooLarge?(start: Buffer, end: Buffer): void;
}

/** No work is charged for a blank line, so a flood of them must cost next to nothing. */
function pastBlankLines(chunk: Buffer, from: number): number {
  let at = from;
  while (chunk[at] === LF || chunk[at] === CR) at++;
  return at;
}

/** Splits on the LF byte before anything is decoded, so a character that is split across reads stays whole. */
export class LineSplitter {
  readonly #events: LineEvents;
  #line = new Parts();

  constructor(events: LineEvents) {
    this.#events = events;
  }

  /** The bytes of the line that has not ended yet. */
  get unfinished(): number {
    return this.#line.length;
  }

  /** Stops before a line if `mustWait` says so, and returns the bytes that it has not taken. */
  push(chunk: Buffer, mustWait?: () => unknown): Buffer | undefined {
    let start = this.#line.length === 0 ? pastBlankLines(chunk, 0) : 0;
    for (let end = chunk.indexOf(LF, start); end >= 0; end = chunk.indexOf(LF, start)) {
      if (mustWait?.()) return chunk.subarray(start);
      this.#append(chunk.subarray(start, end));
      this.end();
      start = pastBlankLines(chunk, end);
    }
    if (start < chunk.length) this.#append(chunk.subarray(start));
    return undefined;
  }

  /** Ends the current line; the last one needs no LF. */
  end(): void {
    const parts = this.#line;
    this.#line = new Parts();
    if (parts.length > MAX_BYTES) {
      this.#events.tooLarge?.(...parts.keepEnds());
      return;
    }
    const whole = parts.whole();
    const line = whole.at(-1) === CR ? whole.subarray(0, -1) : whole;
    if (line.length > 0) this.#events.line(line);
  }

  #append(part: Buffer): void {
    const wasWithinLimit = this.#line.length <= MAX_BYTES;
    this.#line.add(part);
    if (this.#line.length <= MAX_BYTES) return;
    this.#line.keepEnds();
    if (wasWithinLimit) this.#events.overflow?.();
  }
}

/** Feeds a stream's lines to `events`, and stops reading it while `backlog` is set. */
export function readLines(
  stream: NodeJS.ReadableStream,
  events: LineEvents,
  backlog: () => Promise<unknown> | undefined,
): void {
  const lines = new LineSplitter(events);
  stream.on("end", () => lines.end());
  stream.on("data", (chunk: Buffer) => {
    let caughtUp: Promise<unknown> | undefined;
    const rest = lines.push(chunk, () => (caughtUp = backlog()));
    if (!rest || !caughtUp) return;
    stream.pause().unshift(rest);
    void caughtUp.then(() => stream.resume());
  });
  stream.resume();
}
