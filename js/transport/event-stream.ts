import { createParser } from "eventsource-parser";
import { DefsealError } from "../core/errors.js";
import { MAX_BYTES } from "../core/input.js";
import { messageTooLarge, whenFree } from "./lines.js";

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
    const due: Buffer[] = [];
    const backlog = () => this.#reader.backlog?.();
    const parser = createParser({
      maxBufferSize: MAX_BYTES + "data: ".length,
      onError: ({ type }) => {
        if (type === "max-buffer-size-exceeded") throw messageTooLarge();
      },
      onRetry: (milliseconds) => {
        this.retryMs = Math.min(milliseconds, MAX_RETRY_MS);
      },
      onEvent: ({ id, event = "message", data }) => {
        this.lastEventId = id || this.lastEventId;
        // The bytes were decoded as Latin-1, so encoding them again restores them exactly. Only the core checks their
        // UTF-8.
        if (event === "message" && data.trim()) due.push(Buffer.from(data, "latin1"));
        if (event === "endpoint") this.#reader.onEndpoint?.(Buffer.from(data, "latin1").toString());
      },
    });
    try {
      for await (const chunk of chunks) {
        parser.feed(chunk.toString("latin1"));
        for (const message of due.splice(0)) await whenFree(backlog, () => this.#reader.onMessage(message));
        if (isDone?.()) return;
      }
    } catch (error) {
      if (error instanceof DefsealError || this.lastEventId === undefined) throw error;
    }
  }
}
