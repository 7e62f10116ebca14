import { createParser } from "eventsource-parser";
import { DefsealError } from "../core/errors.js";
import { MAX_BYTES } from "../core/input.js";
import { messageTooLarge } from "./lines.js";

const DEFAULT_RETRY_MS = 500;
const MAX_RETRY_MS = 30_000;

export interface StreamReader {
  onMessage(bytes: Buffer): void;
  /** In the older transport, the address to post messages to. */
  onEndpoint?(address: string): void;
  backlog?(): Promise<unknown> | undefined;
}

/** The messages of a server-sent event stream, across the responses that resume it. */
export class EventStream {
  lastEventId: string | undefined;
  retryMs = DEFAULT_RETRY_MS;
  readonly #reader: StreamReader;

  constructor(reader: StreamReader) {
    this.#reader = reader;
  }

  /** Reads one response to its end. A broken connection counts as an end if the stream can be resumed. */
  async read(chunks: AsyncIterable<Buffer> | Iterable<Buffer>, isDone?: () => boolean): Promise<void> {
    let sinceEvent = 0;
    const parser = createParser({
      onRetry: (milliseconds) => {
        this.retryMs = Math.min(milliseconds, MAX_RETRY_MS);
      },
      onComment: () => {
        sinceEvent = 0;
      },
      onEvent: ({ id, event = "message", data }) => {
        sinceEvent = 0;
        this.lastEventId = id || this.lastEventId;
        // The bytes were decoded as Latin-1, so encoding them again restores them exactly. Only the core checks their
        // UTF-8.
        if (event === "message" && data.trim()) this.#reader.onMessage(Buffer.from(data, "latin1"));
        if (event === "endpoint") this.#reader.onEndpoint?.(Buffer.from(data, "latin1").toString());
      },
    });
    try {
      for await (const chunk of chunks) {
        sinceEvent += chunk.length;
        parser.feed(chunk.toString("latin1"));
        if (sinceEvent > MAX_BYTES) throw messageTooLarge();
        if (isDone?.()) return;
        await this.#reader.backlog?.();
      }
    } catch (error) {
      if (error instanceof DefsealError || this.lastEventId === undefined) throw error;
    }
  }
}
