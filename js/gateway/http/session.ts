// A session of the handshake era: one client, with a connection to the server of its own.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { HostMessage } from "../relay.js";
import { Channel, type Post } from "./channel.js";
import { refuse } from "./refuse.js";
import { ReplyStream } from "./reply-stream.js";

/** How many streams are kept for resuming after their client has disconnected. */
const MAX_RESUMABLE = 64;
const MAX_RESUMABLE_BYTES = 128 * 2 ** 20;
/** The first revision whose clients take an event with no data. */
const PRIMING_SINCE = "2025-11-25";

export class Session extends Channel {
  /** The standing stream: it carries the server's messages that belong to no request. */
  readonly #standing = new ReplyStream({ name: "0", unread: this.unread, onEnd: () => this.touch() });
  readonly #resumable = new Map<string, ReplyStream>();
  #streams = 0;

  protected override streams(): ReplyStream[] {
    return [...super.streams(), this.#standing];
  }

  post({ body, requestId, request, response, challengeFor }: Post): void {
    this.touch();
    if (requestId === null) {
      response.writeHead(202).end();
    } else if (this.replies.has(requestId)) {
      refuse(response, 400, "A request with this id is still open.");
      return;
    } else {
      const name = String(++this.#streams);
      const onEnd = (canResume: boolean): void => {
        // In the handshake era, disconnecting does not cancel a request, so the request itself goes on.
        if (!canResume) this.#resumable.delete(name);
        this.#dropOldestDetached();
        this.touch();
      };
      const stream = new ReplyStream({
        name,
        primes: String(request.headers["mcp-protocol-version"] ?? "") >= PRIMING_SINCE,
        challengeFor,
        unread: this.unread,
        onEnd,
      });
      this.replies.set(requestId, stream);
      this.#resumable.set(name, stream);
      stream.attach(response);
    }
    this.link.fromHost(body);
  }

  #dropOldestDetached(): void {
    const detached = [...this.#resumable].filter(([, stream]) => !stream.isAttached);
    let room = MAX_RESUMABLE_BYTES;
    for (const [newer, [name, stream]] of detached.reverse().entries()) {
      room -= stream.keptBytes;
      if (newer >= MAX_RESUMABLE || room < 0) this.#resumable.delete(name);
    }
  }

  get(request: IncomingMessage, response: ServerResponse): void {
    const [, name = "0", after] = /^(\d+)-(\d+)$/.exec(String(request.headers["last-event-id"])) ?? [];
    const stream = name === "0" ? this.#standing : this.#resumable.get(name);
    if (stream) stream.attach(response, after === undefined ? "unsent" : Number(after));
    else refuse(response, 400, "That stream can no longer be resumed.");
  }

  send({ bytes, requestId, isResponse, http }: HostMessage): void {
    const own = this.replies.get(requestId ?? "");
    if (isResponse) {
      this.replies.delete(requestId ?? "");
      own?.send(bytes, true, http);
      if (own && !own.isAttached) this.#dropOldestDetached();
      return;
    }
    // A server on stdio does not say which request a message belongs to. If the client has not opened the standing
    // stream, use the newest request stream that it still reads.
    const open = this.#standing.isAttached
      ? undefined
      : [...this.replies.values()].findLast((stream) => stream.isAttached);
    (own ?? open ?? this.#standing).send(bytes);
  }

  /** The client cancelled, so no response will come. */
  abandon(requestId: string): void {
    this.replies.get(requestId)?.end();
    this.replies.delete(requestId);
  }
}
