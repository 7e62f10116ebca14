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
const SPELLINGS: Record<string, string> = {
  "mcp-method": "Mcp-Method",
  "mcp-protocol-version": "MCP-Protocol-Version",
};

export class SharedChannel extends Channel {
  readonly #posts = new Map<string, Pick<Post, "requestId" | "progressToken"> & { headers: [string, string][] }>();
  #labels = 0;

  post({ body, requestId, progressToken, request, response }: Post): void {
    this.touch();
    const label = String(++this.#labels);
    const stream = new ReplyStream({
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
    const open = [...this.#posts].filter(
      ([, { headers }]) => !headers.some(([, value]) => value === "subscriptions/listen"),
    );
    return open.length === 1 && Buffer.from(message).includes('"notifications/message"') ? (open[0]?.[0] ?? "") : "";
  }

  send({ bytes, requestId, isResponse, http }: HostMessage): void {
    const label = requestId ?? this.#onlyRequest(bytes);
    const [stream, post] = [this.replies.get(label), this.#posts.get(label)];
    if (!stream || !post) return;
    if (isResponse) this.replies.delete(label);
    const restored = core((wasm) => wasm.restoreLabels(bytes, post.requestId ?? "null", post.progressToken));
    const status = isResponse && !http ? STATUSES.get(errorCodeOf(restored)) : undefined;
    stream.send(restored, isResponse, status ? { status } : http);
  }
}

function errorCodeOf(response: Uint8Array): number {
  // The errors in `STATUSES` are short, so a long response is not parsed to look for one.
  return response.length < 16_384 ? JSON.parse(Buffer.from(response).toString()).error?.code : 0;
}
