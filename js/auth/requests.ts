// Where OAuth requests may go, and how they are sent.
import * as http from "node:http";
import * as https from "node:https";
import type { FetchLike } from "@modelcontextprotocol/client";
import { DefsealError } from "../core/errors.js";
import { core, reveal } from "../core/instance.js";
import { errnoOf } from "../store/read.js";
import { readBody } from "../transport/body.js";
import { Pace } from "../transport/pace.js";
import { agentFor, USER_AGENT } from "../transport/proxy.js";

/**
 * Under 10 s, because a refresh holds the turn at the login file, and a process on another machine may take over a turn
 * after 10 s.
 */
const REQUEST_SECONDS = 8;
/** The MCP server chooses these addresses, so it could use their answers to stall the gateway. They are paced too. */
const pace = new Pace();

/** The server chooses these addresses. Plain HTTP is only for a sign-in that stays on this machine. */
export function checkAddress(address: URL, server: URL): void {
  const isLocal = core((wasm) => wasm.isLoopback(address.hostname) && wasm.isLoopback(server.hostname));
  if (address.protocol === "https:" || (address.protocol === "http:" && isLocal)) return;
  const problem = `Signing in would use an address that is not https (${reveal(`${address.protocol}//${address.host}`)})`;
  throw new DefsealError("login_failed", `${problem}. Check the URL, or tell the server's authors.`);
}

/** A request got no answer. It is a `TypeError`, as with `fetch`, because that is how the SDK tells it from a refusal. */
export class Unreachable extends TypeError {}

/** Node's own `fetch` takes no agent, so it would not use the proxy that the server's other requests use. */
export function fetchFor(server: URL): FetchLike {
  return async (address, { method, headers, body } = {}) => {
    const url = new URL(address);
    checkAddress(url, server);
    const signal = AbortSignal.timeout(REQUEST_SECONDS * 1000);
    const options = {
      method,
      headers: { "user-agent": USER_AGENT, ...Object.fromEntries(new Headers(headers)) },
      agent: agentFor(url),
      signal,
    };
    try {
      const answer = await new Promise<http.IncomingMessage>((resolve, reject) => {
        const request = (url.protocol === "https:" ? https : http).request(url, options, resolve).on("error", reject);
        pace.watch(request);
        request.end(body?.toString());
      });
      return await responseOf(answer);
    } catch (error) {
      const cause = signal.aborted ? `no answer in ${REQUEST_SECONDS} s` : (errnoOf(error) ?? "the connection failed");
      throw new Unreachable(`cannot reach ${url.origin} (${cause})`);
    } finally {
      options.agent.destroy();
    }
  };
}

async function responseOf(answer: http.IncomingMessage): Promise<Response> {
  const body = await readBody(answer);
  const headers = Object.entries(answer.headers).map(([name, value]): [string, string] => [name, String(value)]);
  return new Response(body.length > 0 ? new Uint8Array(body) : null, { status: answer.statusCode, headers });
}
