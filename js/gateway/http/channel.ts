// One connection to a server, as HTTP clients use it.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { DefsealError } from "../../core/errors.js";
import type { Arrival } from "../../core/generated.js";
import type { HostMessage, HostSide } from "../relay.js";
import type { ReplyStream } from "./reply-stream.js";
import { Unread } from "./unread.js";

/** With more of its answers unread, a client is behind. */
const BACKLOG_BYTES = 64 * 2 ** 20;

export interface Post extends Arrival {
  body: Buffer;
  request: IncomingMessage;
  response: ServerResponse;
  /** The server's `WWW-Authenticate`, as this client can use it. */
  challengeFor?(challenge: string): string;
}

/** What stands between the clients and the server. */
export interface Link {
  fromHost(bytes: Uint8Array): void;
  abandoned(requestId: string): void;
  /** As `abandoned`, where the server needs no word of it. */
  forgotten(requestId: string): void;
  /** Set while the server is not keeping up. */
  backlog(): Promise<unknown> | undefined;
  /** Does long work once other servers have had their turn. */
  inNextTurn(work: () => void): void;
  close(): Promise<void>;
}

export interface ChannelOptions {
  open(host: Omit<HostSide, "drift">): Link;
  idleMs: number;
  onClose(): void;
}

export abstract class Channel {
  readonly link: Link;
  /** The streams of open requests, keyed by the id under which the server knows each request. */
  protected readonly replies = new Map<string, ReplyStream>();
  protected readonly unread = new Unread();
  readonly #idle: NodeJS.Timeout;
  readonly #onClose: () => void;
  #closing: Promise<void> | undefined;

  constructor({ open, idleMs, onClose }: ChannelOptions) {
    this.#onClose = onClose;
    this.link = open(this);
    this.#idle = setTimeout(
      () => (this.streams().some((stream) => stream.isAttached) ? this.#idle.refresh() : this.close()),
      idleMs,
    );
  }

  abstract post(post: Post): void;
  abstract send(message: HostMessage): void;

  protected streams(): ReplyStream[] {
    return [...this.replies.values()];
  }

  protected touch(): void {
    if (!this.#closing) this.#idle.refresh();
  }

  backlog(): Promise<unknown> | undefined {
    if (this.unread.bytes > BACKLOG_BYTES) return this.unread.progress;
    for (const stream of this.streams()) {
      const waiting = stream.backlog();
      if (waiting) return waiting;
    }
    return undefined;
  }

  closed(_error: DefsealError): void {
    void this.close();
  }

  close(): Promise<void> {
    if (this.#closing) return this.#closing;
    clearTimeout(this.#idle);
    this.#closing = this.link.close().finally(this.#onClose);
    for (const stream of this.streams()) stream.end();
    return this.#closing;
  }

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }
}
