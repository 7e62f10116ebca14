// HTTP requests to one MCP endpoint, with its headers, and the errors that they can end in.
import * as http from "node:http";
import * as https from "node:https";
import { DefsealError, summarised } from "../core/errors.js";
import { reveal } from "../core/instance.js";
import { rememberSecret } from "../core/secrets.js";
import { errnoOf } from "../store/read.js";
import { agentFor, USER_AGENT } from "./proxy.js";
import type { HttpServer } from "./upstream.js";

const MAX_REDIRECTS = 3;

export interface Exchange {
  method: "GET" | "POST" | "DELETE";
  headers: Record<string, string>;
  body?: string | Uint8Array;
  signal: AbortSignal;
}

export function urlOf({ url }: HttpServer): URL {
  if (URL.canParse(url) && /^https?:$/.test(new URL(url).protocol)) return new URL(url);
  throw new DefsealError("invalid_argument", "The server's URL is not valid. It must start with http:// or https://.");
}

export const hasAuthorization = (headers: Record<string, string>): boolean =>
  Object.keys(headers).some((name) => name.toLowerCase() === "authorization");

export class Endpoint {
  readonly #url: URL;
  readonly #headers: Record<string, string>;
  readonly #protocol: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #sendSignedIn: HttpServer["sendSignedIn"];

  constructor(server: HttpServer) {
    const { headers, authorization } = server;
    this.#url = urlOf(server);
    const sent = [["password", this.#url.password], ...this.#url.searchParams, ...Object.entries(headers)];
    for (const [name, value = ""] of sent) rememberSecret(value, name);
    for (const [name, value] of Object.entries(headers)) checkHeader(name, value);
    // Node matches names whatever their case, and the later one wins.
    this.#headers = { "User-Agent": USER_AGENT, ...(authorization && { authorization }), ...headers };
    this.#sendSignedIn = hasAuthorization(this.#headers) ? undefined : server.sendSignedIn;
    this.#protocol = this.#url.protocol === "https:" ? https : http;
    this.#agent = agentFor(this.#url);
  }

  request(exchange: Exchange): Promise<http.IncomingMessage> {
    if (!this.#sendSignedIn) return this.#follow(exchange);
    const send = (headers: Record<string, string>): Promise<http.IncomingMessage> =>
      this.#follow({ ...exchange, headers: { ...exchange.headers, ...headers } });
    // Don't refresh the token just to send DELETE: exiting mid-refresh would lose the new refresh token.
    return this.#sendSignedIn(this.#url, send, exchange.method !== "DELETE");
  }

  /** Follows a redirect only within the origin, since the headers hold credentials. */
  async #follow(exchange: Exchange): Promise<http.IncomingMessage> {
    let url = this.#url;
    for (let redirects = 0; ; redirects++) {
      const response = await this.#requestOnce(url, exchange);
      const { location = "" } = response.headers;
      const keepsMethod = response.statusCode === 307 || response.statusCode === 308;
      if (!keepsMethod || redirects === MAX_REDIRECTS || !URL.canParse(location, url.href)) return response;
      url = new URL(location, url);
      if (url.origin !== this.#url.origin) return response;
      response.resume();
    }
  }

  #requestOnce(url: URL, { method, headers, body, signal }: Exchange): Promise<http.IncomingMessage> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const options = { method, agent: this.#agent, headers: { ...this.#headers, ...headers } };
      const request = this.#protocol.request(url, options, resolve).on("error", reject);
      // Node's own `signal` option raises an uncaught error if it fires just as the socket goes back to the pool.
      const abort = (): void => void request.destroy();
      signal.addEventListener("abort", abort);
      request.on("close", () => signal.removeEventListener("abort", abort)).end(body);
    });
  }

  // Messages name the origin alone: some services put a key in the path.

  unreachable(error: unknown): DefsealError {
    if (error instanceof DefsealError) return error;
    const problem = `Cannot reach ${this.#url.origin}: ${errnoOf(error) ?? "the connection failed"}`;
    return summarised("server_unreachable", problem, ". Check the URL, and that the server is running.");
  }

  refused(response: http.IncomingMessage): DefsealError {
    const status = response.statusCode ?? 0;
    const answered = `${this.#url.origin} answered HTTP ${status}`;
    if (status === 401 || status === 403) {
      const [cause, remedy] = this.#sendSignedIn
        ? ["sign in with `defseal login NAME`", "Give it the same --url or --config, or pass a token with --header."]
        : [
            "it refuses the Authorization header",
            "Correct it (--header), or remove it and sign in with `defseal login NAME`.",
          ];
      return summarised("unauthorized", `${answered}: ${cause}`, `. ${remedy}`);
    }
    if (status >= 300 && status < 400)
      return summarised("http_error", `${answered}, a redirect that defseal does not follow`, ". Give the final URL.");
    const type = status < 300 ? ` with ${reveal(response.headers["content-type"] ?? "no content")} and no answer` : "";
    const remedy =
      status >= 500 || status === 429
        ? "Try again later, or check the server's log."
        : "Check that the URL is its Streamable HTTP endpoint, often /mcp, or /mcp/NAME for defseal serve; the older /sse transport is not supported.";
    return summarised("http_error", answered, `${type}. ${remedy}`);
  }

  close(): void {
    this.#agent.destroy();
  }
}

function checkHeader(name: string, value: string): void {
  try {
    http.validateHeaderName(name);
    http.validateHeaderValue(name, value);
  } catch {
    throw new DefsealError(
      "invalid_argument",
      "A header has a character that HTTP does not allow. Write it as 'Name: value'.",
    );
  }
}
