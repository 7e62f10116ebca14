import type { Readable } from "node:stream";
import { createParser } from "eventsource-parser";
import { DefsealError } from "../core/errors.js";
import { MAX_BYTES } from "../core/input.js";
import { Inflow } from "./inflow.js";
import { messageTooLarge, whenFree } from "./lines.js";

const DEFAULT_RETRY_MS = 500;
const MAX_RETRY_MS = 30_000;
/** The parser is slow on lines that it does not know. It takes about 30 ms for this many bytes of them. */
const PIECE_BYTES = 8192;
/** What the parser keeps for each line or piece of an event, besides its text. */
const BYTES_PER_PART = 100;

export interface StreamReader {
  onMessage(bytes: Buffer): void;
  /** In the older transport, the address to post messages to. */
  onEndpoint?(address: string): void;
}

/** The messages of a server-sent event stream, across the responses that resume it. */
export class EventStream {
  lastEventId: string | undefined;
  retryMs = DEFAULT_RETRY_MS;
  readonly #reader: StreamReader;
  readonly #inflow: Inflow;

  constructor(reader: StreamReader, inflow = new Inflow()) {
    this.#reader = reader;
    this.#inflow = inflow;
  }

  /** Reads one response to its end. A broken connection counts as an end if the stream can be resumed. */
  async read(content: Readable, isDone?: () => boolean): Promise<void> {
    try {
      await this.#inflow.holding(content, (hold) => this.#readEvents(content, hold, isDone));
    } catch (error) {
      if (error instanceof DefsealError || this.lastEventId === undefined) throw error;
    }
  }

  async #readEvents(content: Readable, hold: (bytes: number) => void, isDone?: () => boolean): Promise<void> {
    const due: Buffer[] = [];
    // An estimate of the bytes that the parser keeps for the unfinished event. Comments count too, because one line of
    // data keeps the whole piece that it came in from being freed.
    let held = 0;
    const parser = createParser({
      maxBufferSize: MAX_BYTES + "data: ".length,
      onError: ({ type }) => {
        if (type === "max-buffer-size-exceeded") throw messageTooLarge();
      },
      onRetry: (milliseconds) => {
        this.retryMs = Math.min(milliseconds, MAX_RETRY_MS);
      },
      onEvent: ({ id, event = "message", data }) => {
        held = 0;
        this.lastEventId = id || this.lastEventId;
        // The bytes were decoded as Latin-1, so encoding them again restores them exactly. Only the core checks their
        // UTF-8.
        if (event === "message" && data.trim()) due.push(Buffer.from(data, "latin1"));
        if (event === "endpoint") this.#reader.onEndpoint?.(Buffer.from(data, "latin1").toString());
      },
    });
    const feed = (piece: string): void => {
      parser.feed(piece);
      // A blank line leaves nothing in the parser, so the comments that keep an idle stream open do not add up.
      if (piece.endsWith("\n\n") || piece.endsWith("\r\n\r\n")) held = 0;
      else held += piece.length + BYTES_PER_PART * piece.split(/\r\n?|\n/).length;
    };
    for await (const chunk of content as AsyncIterable<Buffer>) {
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
        await this.#inflow.inTurn(() => feed(chunk.toString("latin1", start, start + PIECE_BYTES)));
        for (const message of due.splice(0))
          await whenFree(this.#inflow.backlog, () => this.#reader.onMessage(message));
        hold(held);
      }
      if (isDone?.()) return;
    }
  }
}
