// Lets a client of `serve` sign in to the server behind it. A client accepts only OAuth metadata (RFC 9728) that names
// the address that it dialled. So the gateway serves the server's metadata under its own address, and points there in
// each challenge that it relays.
import type { IncomingMessage, ServerResponse } from "node:http";
import { isTable } from "../../config/host-entries.js";
import { contentOf, isOk, readBody } from "../../transport/body.js";
import { Pace } from "../../transport/pace.js";
import type { HttpServer } from "../../transport/upstream.js";
import { refuse } from "./refuse.js";

export const WELL_KNOWN = "/.well-known/oauth-protected-resource";
const POINTER = /\bresource_metadata=(?:"([^"]*)"|([^\s,]+))/gi;
const FETCH_MS = 8000;

export class ResourceMetadata {
  readonly #server: HttpServer;
  readonly #path: string;
  readonly #pace = new Pace();
  /** Where the server's latest challenge said that its metadata is. */
  #named: string | undefined;

  /** `path` is the server's on the gateway, percent-encoded. */
  constructor(server: HttpServer, path: string) {
    this.#server = server;
    this.#path = path;
  }

  /** The server's `WWW-Authenticate`, as the client that sent `request` can use it. */
  challengeFor(request: IncomingMessage, challenge: string): string {
    return challenge.replace(POINTER, (_, quoted?: string, bare?: string) => {
      this.#named = quoted ?? bare;
      return `resource_metadata="${originOf(request)}${WELL_KNOWN}${this.#path}"`;
    });
  }

  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const metadata = await this.#fetch();
    if (!metadata) return refuse(response, 404, "This server publishes no OAuth metadata for its own address.");
    // A signed copy would still name the server, and would override the rest.
    const own = { ...metadata, resource: originOf(request) + this.#path, signed_metadata: undefined };
    response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify(own));
  }

  /** Asks only the server's own origin, so that a server cannot make the gateway fetch from the network around it. */
  async #fetch(): Promise<object | undefined> {
    const { Endpoint } = await import("../../transport/endpoint.js");
    const dialled = new URL(this.#server.url);
    const endpoint = new Endpoint({ type: "http", url: dialled.origin, headers: {} }, this.#pace);
    const signal = AbortSignal.timeout(FETCH_MS);
    try {
      for (const address of [this.#named, WELL_KNOWN + dialled.pathname.replace(/\/$/, ""), WELL_KNOWN]) {
        const url = address === undefined ? undefined : endpoint.withinOrigin(address);
        if (!url) continue;
        const answer = await endpoint.request({ method: "GET", url, headers: { Accept: "application/json" }, signal });
        const metadata = parsed(await readBody(answer, contentOf(answer)));
        if (isOk(answer) && isTable(metadata) && covers(metadata.resource, dialled)) return metadata;
      }
      return undefined;
    } catch (error) {
      throw endpoint.unreachable(error);
    } finally {
      endpoint.close();
    }
  }
}

/** The gateway's address as the client knows it. `Host` has been admitted; TLS ends at a proxy in front, if at all. */
function originOf({ headers }: IncomingMessage): string {
  return `${/^https\b/i.test(String(headers["x-forwarded-proto"])) ? "https" : "http"}://${headers.host}`;
}

function parsed(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

/** The check that the client would have made of the server, and can no longer make. */
function covers(resource: unknown, dialled: URL): boolean {
  const asFolder = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/?$/, "/");
  return (
    typeof resource === "string" && URL.canParse(resource) && asFolder(dialled).startsWith(asFolder(new URL(resource)))
  );
}
