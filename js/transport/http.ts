// The client side of Streamable HTTP, in both protocol eras.
import { setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { summarised } from "../core/errors.js";
import { mediaTypeOf, readBody } from "./body.js";
import { Endpoint } from "./endpoint.js";
import { EventStream } from "./event-stream.js";
import type { HttpAnswer, HttpServer, Outgoing, Upstream, UpstreamEvents } from "./upstream.js";

const GOODBYE_MS = 1000;
/** How many resumptions in a row may bring nothing new before the request fails. */
const MAX_IDLE_RESUMPTIONS = 5;
const LONGEST_RECONNECT_MS = 30_000;
const VERSION = "MCP-Protocol-Version";
const SESSION = "Mcp-Session-Id";

const isOk = ({ statusCode = 0 }: IncomingMessage): boolean => statusCode >= 200 && statusCode < 300;
const isStream = (response: IncomingMessage): boolean =>
  isOk(response) && mediaTypeOf(response) === "text/event-stream";

export class HttpUpstream implements Upstream {
  readonly #endpoint: Endpoint;
  readonly #events: UpstreamEvents;
  readonly #closing = new AbortController();
  readonly #requests = new Map<string, AbortController>();
  /** The session id and protocol version of the handshake era. */
  readonly #session: Record<string, string> = {};
  /** `initialize` and notifications must arrive before what follows them. */
  #inOrder: Promise<void> = Promise.resolve();
  #shouldListen: boolean;

  /** `listens` opens the stream on which a server of the handshake era sends what belongs to no request. */
  constructor(server: HttpServer, events: UpstreamEvents, listens: boolean) {
    this.#endpoint = new Endpoint(server);
    this.#events = events;
    this.#shouldListen = listens;
    setMaxListeners(0, this.#closing.signal);
  }

  send(message: Outgoing): void {
    const { requestId } = message;
    const controller = requestId === null ? this.#closing : new AbortController();
    if (requestId !== null) this.#requests.set(requestId, controller);
    let accepted = (): void => {};
    const turn = this.#inOrder;
    if (requestId === null || message.opensSession) {
      this.#inOrder = new Promise((resolve) => {
        accepted = resolve;
      });
    }
    void turn
      .then(() => this.#post(message, controller.signal, accepted))
      .catch((error: unknown) => {
        if (!controller.signal.aborted) this.#events.failed(requestId, this.#endpoint.unreachable(error));
      })
      .finally(() => {
        accepted();
        if (requestId !== null && this.#requests.get(requestId) === controller) this.#requests.delete(requestId);
      });
  }

  abandon(requestId: string): void {
    this.#requests.get(requestId)?.abort();
  }

  async #post(
    { text, requestId, headers: derived, opensSession }: Outgoing,
    signal: AbortSignal,
    accepted: () => void,
  ): Promise<void> {
    const own = Object.fromEntries(derived);
    // A second `initialize` asks for a new session. With the old id, a server would refuse it.
    if (opensSession) delete this.#session[SESSION];
    const isStateless = "Mcp-Method" in own;
    if (own[VERSION] && !isStateless) this.#session[VERSION] = own[VERSION];
    const session = isStateless ? {} : { ...this.#session };
    const headers = {
      "Content-Type": "application/json",
      Accept: "application/json, text/event-stream",
      ...session,
      ...own,
    };
    const response = await this.#endpoint.request({ method: "POST", headers, body: text, signal });
    const sessionId = response.headers["mcp-session-id"];
    if (isOk(response) && typeof sessionId === "string") this.#session[SESSION] = sessionId;
    if (isOk(response) && requestId === null && session[VERSION]) this.#startListening();
    accepted();

    const { statusCode: status = 0 } = response;
    const refusal: HttpAnswer = { status, authenticate: response.headers["www-authenticate"] };
    if (status === 404 && session[SESSION]) {
      response.resume();
      return this.#events.closed(summarised("server_exited", "The server has ended the session", ". Connect again."));
    }
    if (isStream(response) && requestId !== null) {
      await this.#followStream(response, requestId, signal);
    } else if (mediaTypeOf(response) === "application/json" && status !== 401 && status !== 403 && requestId !== null) {
      // A refusal's body may be the JSON-RPC error that says which era the server speaks.
      const body = await readBody(response).finally(() => response.readableEnded || response.destroy());
      if (isOk(response) || answers(body, requestId))
        this.#events.message(body, requestId, isOk(response) ? undefined : refusal);
    } else {
      response.resume();
    }
    const unanswered = requestId === null ? !isOk(response) : !signal.aborted && this.#events.isAwaited(requestId);
    if (unanswered) this.#events.failed(requestId, this.#endpoint.refused(response), refusal);
  }

  #newStream(requestId: string | null): EventStream {
    return new EventStream((bytes) => this.#events.message(bytes, requestId), this.#events.backlog?.bind(this.#events));
  }

  #get({ lastEventId }: EventStream, signal: AbortSignal): Promise<IncomingMessage> {
    const headers = {
      Accept: "text/event-stream",
      ...this.#session,
      ...(lastEventId && { "Last-Event-ID": lastEventId }),
    };
    return this.#endpoint.request({ method: "GET", headers, signal });
  }

  /** Reads a request's stream, and resumes it for as long as the server closes it before the answer. */
  async #followStream(first: IncomingMessage, requestId: string, signal: AbortSignal): Promise<void> {
    const stream = this.#newStream(requestId);
    const isDone = (): boolean => !this.#events.isAwaited(requestId);
    let response = first;
    for (let idle = 0; idle < MAX_IDLE_RESUMPTIONS; ) {
      const before = stream.lastEventId;
      // A server may leave a resumed stream open after the answer.
      await stream.read(response, response === first ? undefined : isDone);
      if (stream.lastEventId === undefined || isDone()) return;
      idle = stream.lastEventId === before ? idle + 1 : 0;
      await sleep(stream.retryMs, undefined, { signal });
      response = await this.#get(stream, signal);
      if (!isOk(response)) throw this.#endpoint.refused(response.resume());
    }
  }

  #startListening(): void {
    if (this.#shouldListen) void this.#listen().catch(() => {});
    this.#shouldListen = false;
  }

  async #listen(): Promise<void> {
    const [stream, { signal }] = [this.#newStream(null), this.#closing];
    for (let failures = 0; ; ) {
      try {
        const response = await this.#get(stream, signal);
        const { statusCode = 0 } = response;
        if (isStream(response)) await stream.read(response);
        else response.resume();
        // Stop if the server offers no such stream. Try again after a 409, which means that the server has not yet
        // noticed that the last stream closed.
        if (!isStream(response) && statusCode < 500 && statusCode !== 409) return;
        failures = isStream(response) ? 0 : failures + 1;
      } catch {
        failures++;
      }
      await sleep(Math.min(Math.max(stream.retryMs, 50) * 2 ** failures, LONGEST_RECONNECT_MS), undefined, { signal });
    }
  }

  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    for (const request of this.#requests.values()) request.abort();
    if (this.#session[SESSION]) {
      await this.#endpoint
        .request({ method: "DELETE", headers: this.#session, signal: AbortSignal.timeout(GOODBYE_MS) })
        .catch(() => {});
    }
    this.#endpoint.close();
  }
}

/** Whether the body of an HTTP refusal is a JSON-RPC error for this request, and so says more than its status. */
function answers(body: Buffer, requestId: string): boolean {
  try {
    const { id, error } = JSON.parse(body.toString());
    return error !== undefined && JSON.stringify(id) === requestId;
  } catch {
    return false;
  }
}
