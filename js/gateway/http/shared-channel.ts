// Clients of the stateless era that have one credential and one set of capabilities share a connection to the server.
import { core } from "../../core/instance.js";
import type { HostMessage } from "../relay.js";
import { Channel, type Post } from "./channel.js";
import { ReplyStream } from "./reply-stream.js";

/** The HTTP status that this era gives some JSON-RPC errors, for a server on stdio. */
const STATUSES = new Map([
  [-32601, 404],
  [-32020, 400],
  [-32021, 400],
  [-32022, 400],
]);
/** It has the status 400 for a request that declares no capabilities, and 200 for a wrong name or arguments. */
const INVALID_PARAMS = -32602;
const SPELLINGS: Record<string, string> = {
  "mcp-method": "Mcp-Method",
  "mcp-protocol-version": "MCP-Protocol-Version",
};

/** For the whole answers of all its clients together. */
const MAX_UNREAD_BYTES = 256 * 2 ** 20;
/** A longer message is none of those that are looked for here, so it is not parsed. */
const SHORT_BYTES = 16_384;
/**
 * The guard is slow to read an answer longer than this, and putting the client's id back into it is as slow. Other
 * servers get a turn between the two.
 */
const LONG_BYTES = 8 * 2 ** 20;

interface OpenPost extends Pick<Post, "requestId" | "progressToken" | "lacksCapabilities"> {
  headers: [string, string][];
  isSubscription: boolean;
}

export class SharedChannel extends Channel {
  readonly #posts = new Map<string, OpenPost>();
  #labels = 0;

  post({ body, requestId, progressToken, lacksCapabilities, request, response, challengeFor }: Post): void {
    this.touch();
    const label = String(++this.#labels);
    const stream = new ReplyStream({
      challengeFor,
      unread: this.unread,
      onEnd: () => {
        this.touch();
        this.#posts.delete(label);
        // In the stateless era, a client cancels a request by disconnecting.
        if (this.replies.delete(label)) this.link.abandoned(label);
      },
    });
    const mirrored = Object.entries(request.headers).filter(
      ([name]) => name.startsWith("mcp-") && name !== "mcp-session-id",
    );
    this.#posts.set(label, {
      requestId,
      progressToken,
      lacksCapabilities,
      isSubscription: request.headers["mcp-method"] === "subscriptions/listen",
      headers: mirrored.map(([name, value]) => [SPELLINGS[name] ?? name, String(value)]),
    });
    this.replies.set(label, stream);
    stream.attach(response);
    this.link.fromHost(core((wasm) => wasm.relabel(body, label)));
  }

  headersFor(label: string): [string, string][] | undefined {
    return this.#posts.get(label)?.headers;
  }

  /**
   * Never pauses the server: one client that does not read must not hold up the others. Its stream is closed instead,
   * once too much is unread.
   */
  override backlog(): undefined {
    return undefined;
  }

  /**
   * A log message from a server on stdio names no request. It is delivered only if exactly one request is open, since
   * otherwise it could reach the wrong client.
   */
  #onlyRequest(message: Uint8Array): string {
    const open = [...this.#posts].filter(([, { isSubscription }]) => !isSubscription);
    return open.length === 1 && Buffer.from(message).includes('"notifications/message"') ? (open[0]?.[0] ?? "") : "";
  }

  send({ bytes, requestId, isResponse, http }: HostMessage): void {
    const cancelled = isResponse ? undefined : cancelledIn(bytes);
    const label = cancelled ?? requestId ?? this.#onlyRequest(bytes);
    const [stream, post] = [this.replies.get(label), this.#posts.get(label)];
    // A server may cancel a subscription, and no other request of a client.
    if (!stream || !post || (cancelled !== undefined && !post.isSubscription)) return;
    if (isResponse) this.replies.delete(label);
    const deliver = (): void => {
      const restored = core((wasm) => wasm.restoreLabels(bytes, post.requestId ?? "null", post.progressToken));
      const code = isResponse && !http ? readShort(restored)?.error?.code : undefined;
      const status = code === INVALID_PARAMS && post.lacksCapabilities ? 400 : STATUSES.get(code ?? 0);
      stream.send(restored, isResponse, status ? { status } : http);
      this.unread.dropDownTo(MAX_UNREAD_BYTES);
    };
    if (isResponse && bytes.length > LONG_BYTES) this.link.inNextTurn(deliver);
    else deliver();
    if (cancelled === undefined) return;
    // Over HTTP, the end of its stream is what ends a subscription.
    this.replies.delete(label);
    this.link.forgotten(label);
    stream.end();
  }
}

interface ShortMessage {
  method?: string;
  params?: { requestId?: unknown };
  error?: { code?: number };
}

function readShort(message: Uint8Array): ShortMessage | undefined {
  return message.length < SHORT_BYTES ? JSON.parse(Buffer.from(message).toString()) : undefined;
}

/** The label of the request that a message cancels, if it is a cancellation. */
function cancelledIn(message: Uint8Array): string | undefined {
  const { method, params } = readShort(message) ?? {};
  return method === "notifications/cancelled" ? JSON.stringify(params?.requestId ?? null) : undefined;
}
