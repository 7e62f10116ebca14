// The MCP authorization flow: a token for this one resource, by a code with PKCE or by the client's own credentials.
import { DefsealError } from "../core/errors.js";
import { rememberSecret } from "../core/secrets.js";
import type { HttpServer } from "../transport/upstream.js";
import { checkIssuer, identify, signedAssertion } from "./clients.js";
import { type Discovery, discover } from "./discovery.js";
import { cannotSignIn, quote, remedyFor, signInError, USE_A_TOKEN } from "./reasons.js";
import { listenForRedirect } from "./redirect.js";
import { checkAddress, fetchFor } from "./requests.js";
import { scopeToAsk, withOfflineAccess } from "./scopes.js";
import * as sdk from "./sdk.js";
import { type Grant, type Login, loginOf, type OwnClient } from "./store.js";
import { tokensForClient } from "./tokens.js";

export interface SignInOptions {
  /** The last sign-in to this server. Its client and scopes are used again, unless others are given. */
  saved: Login | undefined;
  client: OwnClient | undefined;
  redirectUrl: string | undefined;
  issuer: string | undefined;
  scope: string | undefined;
  timeoutSeconds: number;
  /** Sends the person to the authorization page. */
  visit(address: URL): void;
}

/** A grant whose client is not yet known to the authorization server. */
type Plan = Omit<Grant, "clientInformation"> & { ownClient: OwnClient };

export async function signIn(server: HttpServer, options: SignInOptions): Promise<Login> {
  const url = new URL(server.url);
  const last = options.saved?.grant;
  const ownClient = options.client ?? last?.ownClient ?? {};
  const isLastClient = ownClient.id !== undefined && ownClient.id === last?.ownClient?.id;
  // --issuer moves a client to another authorization server only together with that client's flags, never a saved secret.
  const boundTo = isLastClient && !(options.client && options.issuer) ? last?.issuer : undefined;
  try {
    const found = await discover(server, options.issuer ?? last?.issuer);
    for (const expected of [options.issuer, boundTo]) checkIssuer(url, found, expected);
    const plan: Plan = {
      ...found,
      ownClient,
      scope: scopeToAsk(options.scope, found, options.saved),
      isScopeChosen: options.scope !== undefined,
      redirectUrl: options.redirectUrl ?? (!options.client || isLastClient ? last?.redirectUrl : undefined),
    };
    if (!ownClient.actsAlone) return await signInWithBrowser(url, plan, options);
    const grant = { ...plan, clientInformation: { client_id: ownClient.id ?? "", client_secret: ownClient.secret } };
    return loginOf(grant, await tokensForClient(url, grant));
  } catch (error) {
    throw signInError(url, error);
  }
}

async function signInWithBrowser(url: URL, plan: Plan, options: SignInOptions): Promise<Login> {
  const { issuer, metadata, resource } = plan;
  // An authorization server that does not know PKCE ignores it silently, and then a stolen code is enough for a token.
  if (metadata && !metadata.code_challenge_methods_supported?.includes("S256")) {
    const reason = `its authorization server, ${quote(issuer)}, does not list PKCE with S256 in code_challenge_methods_supported`;
    throw cannotSignIn(url, reason, `Tell the server's authors, or ${USE_A_TOKEN}`);
  }
  const scope = withOfflineAccess(plan.scope, plan);
  const redirect = await listenForRedirect(plan.redirectUrl);
  try {
    const { url: redirectUrl, state } = redirect;
    const clientInformation = await identify(url, plan, plan.ownClient, { redirectUrl, scope });
    const grant = { ...plan, clientInformation };
    const common = { metadata, clientInformation, resource };
    const started = await sdk.startAuthorization(issuer, { ...common, scope, redirectUrl, state });
    checkAddress(started.authorizationUrl, url);
    options.visit(started.authorizationUrl);

    const answer = await redirect.answer(options.timeoutSeconds);
    const tokens = await sdk.exchangeAuthorization(issuer, {
      ...common,
      authorizationCode: codeIn(answer, plan),
      iss: answer.get("iss") ?? undefined,
      codeVerifier: started.codeVerifier,
      redirectUri: redirectUrl,
      addClientAuthentication: signedAssertion(grant),
      fetchFn: fetchFor(url),
    });
    return loginOf(grant, tokens);
  } finally {
    redirect.close();
  }
}

function codeIn(answer: URLSearchParams, { issuer, metadata }: Pick<Discovery, "issuer" | "metadata">): string {
  // RFC 9207: neither a code nor a refusal from one authorization server may be taken for another's.
  sdk.validateAuthorizationResponseIssuer({
    iss: answer.get("iss") ?? undefined,
    expectedIssuer: metadata?.issuer ?? issuer,
    issParameterSupported: metadata?.authorization_response_iss_parameter_supported === true,
  });
  const code = answer.get("code");
  if (!code) {
    const reason = answer.get("error") ?? "no code";
    throw new DefsealError("login_failed", `The sign-in was refused (${quote(reason)}). ${remedyFor(reason)}.`);
  }
  rememberSecret(code);
  return code;
}
