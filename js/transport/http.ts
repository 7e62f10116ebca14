// A connection to an HTTP server: the order of its messages, their retries, and which transport carries them.
import { setMaxListeners } from "node:events";
import { summarised } from "../core/errors.js";
import { Endpoint } from "./endpoint.js";
import { Inflow } from "./inflow.js";
import { Retries } from "./retry.js";
import { SseWire } from "./sse.js";
import { StreamableWire } from "./streamable.js";
import type { Unfinished } from "./unfinished.js";
import type { HttpAnswer, HttpServer, Outgoing, Upstream, UpstreamEvents } from "./upstream.js";
import type { Outcome } from "./wire.js";

/** The answers to `initialize` after which the protocol has a client try the older transport. */
const MAY_BE_OLDER = [400, 404, 405];
/** What a message's place in the queue counts for, besides its text. */
const BYTES_PER_MESSAGE = 16_384;
/** With more than this queued, the server is behind. */
const BACKLOG_BYTES = 16 * 2 ** 20;

export class HttpUpstream implements Upstream {
  readonly #endpoint: Endpoint;
  readonly #events: UpstreamEvents;
  readonly #streamable: StreamableWire;
  readonly #older: SseWire;
  readonly #closing = new AbortController();
  readonly #requests = new Map<string, AbortController>();
  /** `initialize` and notifications must arrive before what follows them. */
  #inOrder: Promise<void> = Promise.resolve();
  /** Of notifications and responses. A request stays open until it is answered, and is bounded as such. */
  unsent = 0;
  #backlog: Promise<void> | undefined;

  /** `listens` opens the stream on which a server of the handshake era sends what belongs to no request. */
  constructor(server: HttpServer, events: UpstreamEvents, listens: boolean, unfinished: Unfinished) {
    const inflow = new Inflow(events, unfinished);
    this.#endpoint = new Endpoint(server, events.pace);
    this.#events = events;
    this.#streamable = new StreamableWire(this.#endpoint, events, inflow, listens);
    this.#older = new SseWire(this.#endpoint, events, inflow);
    setMaxListeners(0, this.#closing.signal);
  }

  send(message: Outgoing): void {
    const { requestId } = message;
    const controller = requestId === null ? this.#closing : new AbortController();
    if (requestId !== null) this.#requests.set(requestId, controller);
    const size = requestId === null ? BYTES_PER_MESSAGE + message.text.length : 0;
    this.unsent += size;
    let accepted = (): void => {};
    const turn = this.#inOrder;
    if (requestId === null || message.opensSession) {
      this.#inOrder = new Promise((resolve) => {
        accepted = resolve;
      });
    }
    void turn
      .then(() => this.#postWithRetries(message, controller.signal, accepted))
      .then((outcome) => controller.signal.aborted || this.#report(message, outcome))
      .catch((error: unknown) => {
        if (!controller.signal.aborted) this.#events.failed(requestId, this.#endpoint.unreachable(error));
      })
      .finally(() => {
        this.unsent -= size;
        accepted();
        if (requestId !== null && this.#requests.get(requestId) === controller) this.#requests.delete(requestId);
      });
  }

  backlog(): Promise<void> | undefined {
    if (this.unsent > BACKLOG_BYTES) this.#backlog ??= this.#inOrder.then(() => (this.#backlog = undefined));
    return this.#backlog;
  }

  abandon(requestId: string): void {
    this.#requests.get(requestId)?.abort();
  }

  async #postWithRetries(message: Outgoing, signal: AbortSignal, accepted: () => void): Promise<Outcome> {
    const { requestId, mayRepeat } = message;
    if (!mayRepeat) {
      this.#endpoint.dropIdleConnections();
      return this.#post(message, signal, accepted);
    }
    const retries = new Retries(signal);
    do {
      try {
        const outcome = await this.#post(message, signal, accepted);
        if (typeof outcome === "string" || !(await retries.afterRefusal(outcome.response))) return outcome;
      } catch (error) {
        if (!(await retries.afterError(error))) throw error;
      }
    } while (requestId === null || this.#events.isAwaited(requestId));
    // It was answered before its connection broke, or has been given up.
    return "delivered";
  }

  async #post(message: Outgoing, signal: AbortSignal, accepted: () => void): Promise<Outcome> {
    if (this.#older.isSpoken) return this.#older.post(message, signal);
    const outcome = await this.#streamable.post(message, signal, accepted);
    if (typeof outcome === "string" || outcome.answer || !message.opensSession) return outcome;
    if (!outcome.isOlder && !MAY_BE_OLDER.includes(outcome.response.statusCode ?? 0)) return outcome;
    const second = await this.#older.post(message, signal);
    // If neither transport works, the first refusal says more, unless only the second asks for credentials.
    const asksForCredentials = typeof second === "object" && second.response.statusCode === 401;
    return this.#older.isSpoken || asksForCredentials ? second : outcome;
  }

  #report(message: Outgoing, outcome: Outcome): void {
    if (outcome === "delivered") return;
    if (outcome === "session_ended") {
      if (this.#events.sessionEnded) this.#events.sessionEnded(message);
      else this.#events.closed(summarised("server_exited", "The server has ended the session", ". Connect again."));
      return;
    }
    const [{ requestId }, { response, answer }] = [message, outcome];
    const http: HttpAnswer = {
      status: response.statusCode ?? 0,
      authenticate: response.headers["www-authenticate"],
      retryAfter: response.headers["retry-after"],
    };
    if (answer) this.#events.message(answer, requestId, http);
    if (requestId === null || this.#events.isAwaited(requestId))
      this.#events.failed(requestId, this.#endpoint.refused(response), http);
  }

  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    for (const request of this.#requests.values()) request.abort();
    await Promise.all([this.#older.close(), this.#streamable.close()]);
    this.#endpoint.close();
  }
}
