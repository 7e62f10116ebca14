// One server's Streamable HTTP endpoint: it finds or opens the channel for each request.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { asDefsealError } from "../../core/errors.js";
import type { Caller, ListenSettings } from "../../core/generated.js";
import { core } from "../../core/instance.js";
import { mediaTypeOf } from "../../transport/body.js";
import type { Channel, ChannelOptions, Link, Post } from "./channel.js";
import { Intake } from "./intake.js";
import { refuse } from "./refuse.js";
import type { ResourceMetadata } from "./resource-metadata.js";
import { Session } from "./session.js";
import { SharedChannel } from "./shared-channel.js";

export type OpenLink = (caller: Caller, host: Parameters<ChannelOptions["open"]>[0]) => Link;

const KNOWN_VERSION = /^\d{4}-\d\d-\d\d$/;

export class Mount {
  /** Keyed by the caller together with the session id or, in the stateless era, the audience. */
  readonly channels = new Map<string, Channel>();
  /** Set for an HTTP server. */
  readonly metadata: ResourceMetadata | undefined;
  readonly #open: OpenLink;
  readonly #listen: ListenSettings;
  readonly #capacity: number;
  readonly #intake = new Intake();

  constructor(open: OpenLink, listen: ListenSettings, isChild: boolean, metadata?: ResourceMetadata) {
    this.metadata = metadata;
    this.#open = open;
    this.#listen = listen;
    this.#capacity = listen.maxSessions ?? (isChild ? 64 : 1024);
  }

  async handle(request: IncomingMessage, response: ServerResponse, caller: Caller): Promise<void> {
    const keyOf = (name: string): string => `${caller.key} ${name}`;
    const post = request.method === "POST" ? await readPost(request, response, this.#intake) : null;
    if (post === undefined) return;
    if (post) post.challengeFor = (challenge) => this.metadata?.challengeFor(request, challenge) ?? challenge;

    if (post?.audience) {
      if (post.requestId === null) return void response.writeHead(202).end();
      return deliver(this.#channel(keyOf(post.audience), caller, SharedChannel, response), post);
    }
    const sessionId = request.headers["mcp-session-id"];
    if (sessionId === undefined) {
      if (!post) return refuse(response, 405, "Without a session, only POST is served.", { Allow: "POST" });
      if (!post.opensSession) return refuse(response, 400, "The request has no Mcp-Session-Id. Send initialize first.");
      const id = randomUUID();
      const session = this.#channel(keyOf(`session ${id}`), caller, Session, response);
      if (session) response.setHeader("Mcp-Session-Id", id);
      // If the first request fails, the client never learns the session's id and cannot end it. So end it here.
      response.on("close", () => (response.statusCode === 200 && response.writableFinished) || session?.close());
      return deliver(session, post);
    }

    const session = this.channels.get(keyOf(`session ${sessionId}`));
    if (!(session instanceof Session) || session.isClosed)
      return refuse(response, 404, "There is no such session. Initialize again.");
    if (!KNOWN_VERSION.test(String(request.headers["mcp-protocol-version"] ?? "2025-03-26"))) {
      return refuse(response, 400, "MCP-Protocol-Version is no protocol revision.");
    }
    if (post) return deliver(session, post);
    if (request.method === "GET") return session.get(request, response);
    if (request.method !== "DELETE")
      return refuse(response, 405, "This method is not served.", { Allow: "GET, POST, DELETE" });
    await session.close();
    response.writeHead(200).end();
  }

  #channel(
    key: string,
    caller: Caller,
    Kind: new (options: ChannelOptions) => Channel,
    response: ServerResponse,
  ): Channel | undefined {
    const known = this.channels.get(key);
    if (known && !known.isClosed) return known;
    if (!known && this.channels.size >= this.#capacity) {
      refuse(response, 503, "This server has as many sessions as listen.maxSessions allows.", { "Retry-After": "10" });
      return undefined;
    }
    const channel: Channel = new Kind({
      open: (host) => this.#open(caller, host),
      idleMs: (this.#listen.idleTimeoutSeconds ?? 600) * 1000,
      onClose: () => this.channels.get(key) === channel && this.channels.delete(key),
    });
    this.channels.set(key, channel);
    return channel;
  }

  async close(): Promise<void> {
    await Promise.all([...this.channels.values()].map((channel) => channel.close()));
  }
}

async function deliver(channel: Channel | undefined, post: Post): Promise<void> {
  const backlog = channel?.link.backlog();
  // A client that gives up must not leave its request here.
  if (backlog) await Promise.race([backlog, once(post.response, "close")]);
  if (channel?.isClosed) refuse(post.response, 502, "The server is gone.");
  else if (!post.response.destroyed) channel?.post(post);
}

/** Answers the request itself, and returns nothing, if it cannot be served. */
async function readPost(request: IncomingMessage, response: ServerResponse, intake: Intake): Promise<Post | undefined> {
  const accepts = (type: string): boolean =>
    [type, "*/*"].some((wanted) => (request.headers.accept ?? "*/*").includes(wanted));
  if (mediaTypeOf(request) !== "application/json")
    return void refuse(response, 415, "Send Content-Type: application/json.");
  if (!accepts("application/json") || !accepts("text/event-stream")) {
    return void refuse(response, 406, "Accept both application/json and text/event-stream.");
  }
  let body: Buffer | undefined;
  try {
    body = await intake.read(request, response);
  } catch (error) {
    request.resume();
    return void refuse(response, 413, asDefsealError(error).message);
  }
  if (!body) return undefined;
  const headers = Buffer.from(JSON.stringify(request.headers));
  const arrival = core((wasm) => wasm.arrival(body, headers));
  if (arrival.rejection === null) return { ...arrival, body, request, response };
  response.writeHead(400, { "Content-Type": "application/json" }).end(arrival.rejection);
  return undefined;
}
