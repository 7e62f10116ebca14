// The requests that bring an access token with no person present.
import type { OAuthClientProvider, OAuthTokens } from "@modelcontextprotocol/client";
import { signedAssertion } from "./clients.js";
import { fetchFor } from "./requests.js";
import { fetchToken, refreshAuthorization } from "./sdk.js";
import type { Grant } from "./store.js";

export function refreshTokens(server: URL, grant: Grant, refreshToken: string): Promise<OAuthTokens> {
  const { issuer, metadata, clientInformation, resource } = grant;
  const how = { addClientAuthentication: signedAssertion(grant), fetchFn: fetchFor(server) };
  return refreshAuthorization(issuer, { metadata, clientInformation, resource, refreshToken, ...how });
}

export function tokensForClient(server: URL, grant: Grant): Promise<OAuthTokens> {
  const { issuer, metadata, clientInformation, resource, scope } = grant;
  // `fetchToken` reads only these members. The rest of a provider is for the browser's flow.
  const provider: Partial<OAuthClientProvider> = {
    clientMetadata: { redirect_uris: [] },
    clientInformation: () => ({ ...clientInformation, issuer: metadata?.issuer ?? issuer }),
    addClientAuthentication: signedAssertion(grant),
    prepareTokenRequest: () => new URLSearchParams({ grant_type: "client_credentials", ...(scope && { scope }) }),
  };
  return fetchToken(provider as OAuthClientProvider, issuer, { metadata, resource, fetchFn: fetchFor(server) });
}
