// What the two HTTP transports, Streamable HTTP and the older HTTP+SSE, have in common.
import type { IncomingMessage } from "node:http";
import { summarised } from "../core/errors.js";
import type { Outgoing, UpstreamEvents } from "./upstream.js";

/** An HTTP response that was no success, or that ended without the request's answer. */
export interface Refusal {
  response: IncomingMessage;
  /** Its body, if that is a JSON-RPC error for the request. */
  answer?: Buffer | undefined;
  /** Whether it was the start of a session of the older transport. */
  isOlder?: boolean;
}

/** `session_ended` means that the server has not acted on the message. */
export type Outcome = "delivered" | "session_ended" | Refusal;

export interface Wire {
  /** Calls `accepted` as soon as the server has taken the message, which may be long before it has answered. */
  post(message: Outgoing, signal: AbortSignal, accepted: () => void): Promise<Outcome>;
  close(): Promise<void>;
}

const FEWEST_TO_PRUNE = 64;

/** The requests whose answers must come on one event stream, and that fail when it has ended for good. */
export class StreamedAnswers {
  readonly #events: UpstreamEvents;
  #requestIds: string[] = [];
  #pruneAt = FEWEST_TO_PRUNE;
  hasEnded = false;

  constructor(events: UpstreamEvents) {
    this.#events = events;
  }

  expect(requestId: string): void {
    this.#requestIds.push(requestId);
    if (this.hasEnded) this.end();
    if (this.#requestIds.length < this.#pruneAt) return;
    this.#requestIds = this.#requestIds.filter((id) => this.#events.isAwaited(id));
    this.#pruneAt = FEWEST_TO_PRUNE + 2 * this.#requestIds.length;
  }

  end(): void {
    this.hasEnded = true;
    for (const requestId of this.#requestIds.splice(0)) {
      if (!this.#events.isAwaited(requestId)) continue;
      const problem = "The server accepted the request, but has no event stream open to answer it on";
      this.#events.failed(requestId, summarised("http_error", problem, ". Check the server's log."));
    }
  }
}
