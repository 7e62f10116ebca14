// Finds out who issues a server's tokens, and which scopes the server wants.
import type { AuthorizationServerMetadata } from "@modelcontextprotocol/client";
import { DefsealError } from "../core/errors.js";
import { Endpoint, type Exchange } from "../transport/endpoint.js";
import type { HttpServer } from "../transport/upstream.js";
import { cannotSignIn, quote, USE_A_TOKEN } from "./reasons.js";
import { checkAddress, fetchFor, Unreachable } from "./requests.js";
import * as sdk from "./sdk.js";

const PROBE_MS = 15_000;

/** Some servers let anyone connect, and ask for a token only to list. One on the older HTTP+SSE may take only a GET. */
const PROBES: Omit<Exchange, "signal">[] = [
  {
    method: "POST",
    headers: { "Content-Type": "application/json", Accept: "application/json, text/event-stream" },
    body: '{"jsonrpc":"2.0","id":0,"method":"tools/list"}',
  },
  { method: "GET", headers: { Accept: "text/event-stream" } },
];

export interface Discovery {
  issuer: string;
  /** Absent for a server of revision 2025-03-26 that publishes none, and so has its endpoints at fixed paths. */
  metadata: AuthorizationServerMetadata | undefined;
  resource: string;
  scope?: string | undefined;
}

/** People and servers differ on the slash after an origin. */
export const isSameIssuer = (one: string, other: string): boolean =>
  one.replace(/\/$/, "") === other.replace(/\/$/, "");

function parseChallenge(header: string | undefined): ReturnType<typeof sdk.extractWWWAuthenticateParams> {
  // The SDK reads only the first scheme, and a server may offer another before this one.
  const bearer = /(?:^|,)\s*(Bearer .*)/i.exec(header ?? "")?.[1] ?? header ?? "";
  return sdk.extractWWWAuthenticateParams(new Response(null, { headers: { "WWW-Authenticate": bearer } }));
}

/** `preferredIssuer` chooses among several authorization servers. Otherwise the first is taken. */
export async function discover(server: HttpServer, preferredIssuer: string | undefined): Promise<Discovery> {
  const url = new URL(server.url);
  checkAddress(url, url);
  const challenge = await challengeOf(server);
  const { resourceMetadataUrl, scope } = parseChallenge(challenge);
  const fetchFn = fetchFor(url);
  // The query may hold a key, which is not for the authorization server.
  const address = url.origin + url.pathname;
  const described = await sdk
    .discoverOAuthProtectedResourceMetadata(address, { resourceMetadataUrl }, fetchFn)
    .catch((error: unknown) => {
      if (error instanceof Unreachable || error instanceof DefsealError) throw error;
      // A server of revision 2025-03-26 has no such document, and is its own authorization server.
      return undefined;
    });
  const resource = described?.resource ?? address;
  // Otherwise one server could collect a token that is good at another.
  if (!sdk.checkResourceAllowed({ requestedResource: address, configuredResource: resource })) {
    const reason = `it asks for a token that is meant for another server, ${quote(resource)}`;
    throw cannotSignIn(url, reason, "Check the URL, or tell the server's authors");
  }

  const named = described?.authorization_servers ?? [];
  const issuer = named.find((one) => isSameIssuer(one, preferredIssuer ?? "")) ?? named[0] ?? `${url.origin}/`;
  const metadata = await sdk.discoverAuthorizationServerMetadata(issuer, { fetchFn });
  if (!metadata && named.length > 0) {
    const reason = `its authorization server, ${quote(issuer)}, publishes no metadata`;
    throw cannotSignIn(url, reason, `Tell the server's authors, or ${USE_A_TOKEN}`);
  }
  if (!metadata && challenge === undefined) {
    const remedy = "Use it without signing in, or pass its token with --header.";
    throw new DefsealError("login_failed", `${url.origin} does not ask for OAuth. ${remedy}`);
  }
  return { issuer, metadata, resource, scope: scope ?? described?.scopes_supported?.join(" ") };
}

/** What the server says to a caller with no token, if it refuses one. */
async function challengeOf(server: HttpServer): Promise<string | undefined> {
  const headers = Object.fromEntries(Object.entries(server.headers).filter(([name]) => !/^authorization$/i.test(name)));
  const endpoint = new Endpoint({ ...server, headers });
  try {
    for (const probe of PROBES) {
      const response = await endpoint.request({ ...probe, signal: AbortSignal.timeout(PROBE_MS) });
      response.destroy();
      if (response.statusCode === 401) return response.headers["www-authenticate"] ?? "";
      if (response.statusCode !== 404 && response.statusCode !== 405) break;
    }
    return undefined;
  } catch (error) {
    throw endpoint.unreachable(error);
  } finally {
    endpoint.close();
  }
}
