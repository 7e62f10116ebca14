// The client side of HTTP+SSE, the transport of revision 2024-11-05. One event stream is the session: its first event
// says where to post messages, and everything from the server comes on it.
import { summarised } from "../core/errors.js";
import { contentOf, discard, isEventStream, isOk } from "./body.js";
import type { Endpoint } from "./endpoint.js";
import { EventStream } from "./event-stream.js";
import type { Inflow } from "./inflow.js";
import type { Outgoing, UpstreamEvents } from "./upstream.js";
import { type Outcome, type Refusal, StreamedAnswers, type Wire } from "./wire.js";

/** How long a new stream may take to say where messages go. */
const GREETING_MS = 10_000;

interface Session {
  postTo: URL;
  answers: StreamedAnswers;
  stop(): void;
}

export class SseWire implements Wire {
  readonly #endpoint: Endpoint;
  readonly #events: UpstreamEvents;
  readonly #inflow: Inflow;
  #session: Session | undefined;

  constructor(endpoint: Endpoint, events: UpstreamEvents, inflow: Inflow) {
    this.#endpoint = endpoint;
    this.#events = events;
    this.#inflow = inflow;
  }

  /** Whether the server has ever shown that it speaks this transport. */
  get isSpoken(): boolean {
    return this.#session !== undefined;
  }

  async post({ text, requestId, headers, opensSession }: Outgoing, signal: AbortSignal): Promise<Outcome> {
    const refusal = opensSession ? await this.#open(signal) : undefined;
    if (refusal) return refusal;
    const session = this.#session;
    if (!session || (session.answers.hasEnded && !opensSession)) return "session_ended";
    const response = await this.#endpoint.request({
      method: "POST",
      url: session.postTo,
      headers: { "Content-Type": "application/json", ...Object.fromEntries(headers) },
      body: text,
      signal,
    });
    discard(response);
    if (response.statusCode === 404 && !opensSession) return "session_ended";
    if (!isOk(response)) return { response };
    if (requestId !== null) session.answers.expect(requestId);
    return "delivered";
  }

  /** Opens a stream, whose session replaces the current one. */
  async #open(signal: AbortSignal): Promise<Refusal | undefined> {
    const headers = { Accept: "text/event-stream" };
    const response = await this.#endpoint.request({ method: "GET", headers, signal });
    if (!isEventStream(response)) return { response: discard(response) };

    const answers = new StreamedAnswers(this.#events);
    const stop = (): void => void response.destroy();
    const timer = setTimeout(stop, GREETING_MS);
    const address = await new Promise<string | undefined>((onEndpoint) => {
      const stream = new EventStream(
        { onMessage: (bytes) => this.#events.message(bytes, null), onEndpoint },
        this.#inflow,
      );
      const onEnd = (): void => {
        onEndpoint(undefined);
        answers.end();
      };
      stream.read(contentOf(response)).then(onEnd, onEnd);
    });
    clearTimeout(timer);
    if (address === undefined) return { response };

    const postTo = this.#endpoint.withinOrigin(address);
    if (!postTo) {
      stop();
      const problem = `${this.#endpoint.origin} asks for its messages to be posted to another origin`;
      throw summarised("http_error", problem, ". Give the URL under which the server knows itself.");
    }
    this.#session?.stop();
    this.#session = { postTo, answers, stop };
    return undefined;
  }

  async close(): Promise<void> {
    this.#session?.stop();
  }
}
