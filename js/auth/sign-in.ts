// The MCP authorization flow: discovery, registration, and a code with PKCE for this one resource.

import { DefsealError } from "../core/errors.js";
import { reveal } from "../core/instance.js";
import { rememberSecret } from "../core/secrets.js";
import { Endpoint } from "../transport/endpoint.js";
import type { HttpServer } from "../transport/upstream.js";
import { listenForRedirect, type Redirect } from "./redirect.js";
import { checkAddress, fetchFor, reasonOf } from "./requests.js";
import * as sdk from "./sdk.js";
import { type Login, loginOf } from "./store.js";

const PROBE_MS = 15_000;

export interface SignInOptions {
  scope: string | undefined;
  timeoutSeconds: number;
  /** Sends the person to the authorization page. */
  visit(address: URL): void;
}

export async function signIn(server: HttpServer, options: SignInOptions): Promise<Login> {
  const challenge = await challengeOf(server);
  const url = new URL(server.url);
  const redirect = await listenForRedirect();
  try {
    return await authorize(url, challenge, redirect, options);
  } catch (error) {
    if (error instanceof DefsealError) throw error;
    const remedy = "Try again, or pass a token with --header 'Authorization: Bearer TOKEN'.";
    throw new DefsealError("login_failed", `Cannot sign in to ${url.origin}: ${reasonOf(error)}. ${remedy}`);
  } finally {
    redirect.close();
  }
}

/** What the server says to a caller with no token, if it refuses one. */
async function challengeOf(server: HttpServer): Promise<string | undefined> {
  const headers = Object.fromEntries(Object.entries(server.headers).filter(([name]) => !/^authorization$/i.test(name)));
  const endpoint = new Endpoint({ ...server, headers });
  try {
    checkAddress(new URL(server.url), new URL(server.url));
    const response = await endpoint.request({
      method: "POST",
      headers: { "Content-Type": "application/json", Accept: "application/json, text/event-stream" },
      body: '{"jsonrpc":"2.0","id":0,"method":"ping"}',
      signal: AbortSignal.timeout(PROBE_MS),
    });
    return response.resume().statusCode === 401 ? (response.headers["www-authenticate"] ?? "") : undefined;
  } catch (error) {
    throw endpoint.unreachable(error);
  } finally {
    endpoint.close();
  }
}

async function authorize(
  url: URL,
  challenge: string | undefined,
  redirect: Redirect,
  options: SignInOptions,
): Promise<Login> {
  const fetchFn = fetchFor(url);
  // The query may hold a key, which is not for the authorization server.
  const address = url.origin + url.pathname;
  const asked = sdk.extractWWWAuthenticateParams(
    new Response(null, { headers: { "WWW-Authenticate": challenge ?? "" } }),
  );
  const {
    authorizationServerUrl: issuer,
    authorizationServerMetadata: metadata,
    resourceMetadata,
  } = await sdk.discoverOAuthServerInfo(address, { resourceMetadataUrl: asked.resourceMetadataUrl, fetchFn });
  if (challenge === undefined && !metadata) {
    const remedy = "Use it without signing in, or pass its token with --header.";
    throw new DefsealError("login_failed", `${url.origin} does not ask for OAuth. ${remedy}`);
  }
  const resource = resourceMetadata?.resource ?? address;
  // Otherwise one server could collect a token that is good at another.
  if (!sdk.checkResourceAllowed({ requestedResource: address, configuredResource: resource }))
    throw new Error("it asks for a token that is meant for another server");

  const scope = options.scope ?? asked.scope ?? resourceMetadata?.scopes_supported?.join(" ");
  const clientMetadata = {
    client_name: "defseal",
    application_type: "native",
    redirect_uris: [redirect.url],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
  };
  const clientInformation = await sdk.registerClient(issuer, { metadata, clientMetadata, scope, fetchFn });
  const grant = { issuer, metadata, clientInformation, resource };
  const { authorizationUrl, codeVerifier } = await sdk.startAuthorization(issuer, {
    ...grant,
    scope,
    redirectUrl: redirect.url,
    state: redirect.state,
  });
  checkAddress(authorizationUrl, url);
  options.visit(authorizationUrl);

  const authorizationCode = codeIn(await redirect.answer(options.timeoutSeconds), metadata?.issuer ?? issuer);
  const exchange = { authorizationCode, codeVerifier, redirectUri: redirect.url, fetchFn };
  return loginOf(grant, await sdk.exchangeAuthorization(issuer, { ...grant, ...exchange }));
}

function codeIn(answer: URLSearchParams, issuer: string): string {
  // RFC 9207: a code from one authorization server must not be handed to another.
  if ((answer.get("iss") ?? issuer) !== issuer) throw new Error("the answer came from another authorization server");
  const code = answer.get("code");
  if (!code) {
    const reason = reveal(answer.get("error")?.slice(0, 80) ?? "no code");
    throw new DefsealError("login_failed", `The sign-in was refused (${reason}). Try again, and allow the access.`);
  }
  rememberSecret(code);
  return code;
}
