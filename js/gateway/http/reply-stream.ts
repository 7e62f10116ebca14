// The messages for one HTTP response. A single, quick answer is sent as plain JSON, so that it can carry the server's
// HTTP status. Anything else becomes an event stream, which a client of the handshake era can resume.
import type { ServerResponse } from "node:http";
import { backlogOf, onOneLine } from "../../transport/lines.js";
import type { HttpAnswer } from "../../transport/upstream.js";
import type { Unread } from "./unread.js";

/**
 * If the answer takes longer than this, the stream starts without it, so that the client has an event id to resume
 * from.
 */
const STREAM_AFTER_MS = 1000;
const KEEP_ALIVE_MS = 15_000;
const MAX_UNREAD_BYTES = 64 * 2 ** 20;
const KEPT_EVENTS = 256;
const KEPT_BYTES = 4 * 2 ** 20;

export interface StreamOptions {
  unread: Unread;
  /** What its event ids start with. Unset if it cannot be resumed. */
  name?: string;
  /** Whether the client takes an event with no data, which gives it an id to resume from. */
  primes?: boolean;
  /** The server's `WWW-Authenticate`, as this client can use it. */
  challengeFor?(challenge: string): string;
  /** Everything has been delivered; or the client left, and `canResume` says whether it could come back for the rest. */
  onEnd(canResume: boolean): void;
}

export class ReplyStream {
  readonly #options: StreamOptions;
  #response: ServerResponse | undefined;
  #timer: NodeJS.Timeout | undefined;
  #events: { number: number; bytes: Uint8Array }[] = [];
  #lastNumber = 0;
  #sentNumber = 0;
  #hasStreamed = false;
  isComplete = false;

  constructor(options: StreamOptions) {
    this.#options = options;
  }

  get isAttached(): boolean {
    return this.#response !== undefined;
  }

  /** What it holds for a client that resumes it. */
  get keptBytes(): number {
    return this.#events.reduce((sum, { bytes }) => sum + bytes.length, 0);
  }

  backlog(): Promise<void> | undefined {
    return this.#response && backlogOf(this.#response);
  }

  /** Answers a POST, or with `after` streams to a GET from that event on. */
  attach(response: ServerResponse, after?: number | "unsent"): void {
    const earlier = this.#response;
    this.#response = response;
    earlier?.end();
    clearTimeout(this.#timer);
    response.on("close", () => {
      if (this.#response !== response) return;
      this.#response = undefined;
      clearTimeout(this.#timer);
      this.#options.onEnd(!response.writableFinished && this.#hasStreamed && this.#options.name !== undefined);
    });
    if (typeof after === "number") this.#sentNumber = after;
    if (after === undefined) this.#timer = setTimeout(() => this.#flush(), STREAM_AFTER_MS);
    else this.#flush();
  }

  send(bytes: Uint8Array, isLast = false, http?: HttpAnswer): void {
    this.isComplete ||= isLast;
    if (isLast && this.#response && !this.#response.headersSent) {
      this.#answerAsJson(this.#response, bytes, http);
      return;
    }
    this.#events.push({ number: ++this.#lastNumber, bytes });
    this.#flush();
    let room = KEPT_BYTES;
    const firstKept = this.#events.findLastIndex(({ bytes: { length } }, index) => {
      room -= length;
      return (
        index < this.#events.length - 1 &&
        (room < 0 || this.#events.length - index > KEPT_EVENTS || !this.#options.name)
      );
    });
    this.#events.splice(0, firstKept + 1);
  }

  #answerAsJson(response: ServerResponse, bytes: Uint8Array, http: HttpAnswer | undefined): void {
    const { status = 200, authenticate, retryAfter } = http ?? {};
    if (authenticate !== undefined)
      response.setHeader("WWW-Authenticate", this.#options.challengeFor?.(authenticate) ?? authenticate);
    if (retryAfter !== undefined) response.setHeader("Retry-After", retryAfter);
    // Pass on the server's error status, with three exceptions. A client with a session would take 404 for the end of
    // that session, 407 is from the gateway's own proxy, and no client can follow the server's redirect.
    const isRelayed = status >= 400 && status !== 407 && (status !== 404 || this.#options.name === undefined);
    response.writeHead(isRelayed ? status : 200, { "Content-Type": "application/json" }).end(bytes);
    this.#options.unread.add(response);
  }

  end(): void {
    this.isComplete = true;
    this.#flush();
  }

  #flush(): void {
    const [response, { name, primes }] = [this.#response, this.#options];
    if (!response || response.writableEnded) return;
    const idLine = (number: number): string => (name === undefined ? "" : `id: ${name}-${number}\n`);
    if (!response.headersSent) {
      response
        .writeHead(200, { "Content-Type": "text/event-stream", "Cache-Control": "no-cache", "X-Accel-Buffering": "no" })
        .flushHeaders();
      if (primes) response.write(`${idLine(this.#sentNumber)}retry: 1000\ndata: \n\n`);
      this.#hasStreamed = true;
      clearTimeout(this.#timer);
      this.#timer = setInterval(() => response.writableEnded || response.write(": keep-alive\n\n"), KEEP_ALIVE_MS);
    }
    for (const { number, bytes } of this.#events.filter(({ number }) => number > this.#sentNumber)) {
      response.write(
        Buffer.concat([Buffer.from(`event: message\n${idLine(number)}data: `), onOneLine(bytes), Buffer.from("\n\n")]),
      );
    }
    this.#sentNumber = this.#lastNumber;
    if (this.isComplete) this.#options.unread.add(response.end());
    else if (name === undefined && response.writableLength > MAX_UNREAD_BYTES) response.destroy();
  }
}
