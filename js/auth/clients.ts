// Who defseal is to an authorization server: a client that a person registered, one that a document on the web
// describes, or one that it registers itself. That is the specification's order of preference.
import type { AddClientAuthentication } from "@modelcontextprotocol/client";
import { type Discovery, isSameIssuer } from "./discovery.js";
import { cannotSignIn, quote, USE_A_CLIENT, USE_A_TOKEN } from "./reasons.js";
import { fetchFor } from "./requests.js";
import * as sdk from "./sdk.js";
import type { Grant, OwnClient } from "./store.js";

/** An id, with its secret or key, is shown only to the authorization server that it belongs to. */
export function checkIssuer(server: URL, { issuer }: Discovery, expected: string | undefined): void {
  if (expected === undefined || isSameIssuer(issuer, expected)) return;
  const reason = `it names the authorization server ${quote(issuer)}, where ${quote(expected)} was expected`;
  const remedy = "If the service has moved, give the new one with --issuer, and a client that is registered there";
  throw cannotSignIn(server, reason, remedy);
}

export async function identify(
  server: URL,
  { issuer, metadata }: Discovery,
  own: OwnClient,
  wanted: { redirectUrl: string; scope: string | undefined },
): Promise<Grant["clientInformation"]> {
  if (own.id !== undefined) return { client_id: own.id, client_secret: own.secret };
  const takesDocuments = metadata?.client_id_metadata_document_supported === true;
  if (own.metadataUrl !== undefined && takesDocuments) return { client_id: own.metadataUrl };
  if (metadata && !metadata.registration_endpoint) {
    const document = takesDocuments ? ", or give --client-metadata-url" : "";
    const reason = `its authorization server, ${quote(issuer)}, does not let a client register itself`;
    throw cannotSignIn(server, reason, `${USE_A_CLIENT}${document}, or ${USE_A_TOKEN}`);
  }
  const clientMetadata = {
    client_name: "defseal",
    application_type: "native",
    redirect_uris: [wanted.redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
  };
  return sdk.registerClient(issuer, { metadata, clientMetadata, scope: wanted.scope, fetchFn: fetchFor(server) });
}

/** For a client with a private key. The SDK sends a secret by itself. */
export function signedAssertion({ ownClient, clientInformation }: Grant): AddClientAuthentication | undefined {
  if (!ownClient?.key) return undefined;
  const { client_id: id } = clientInformation;
  const { jwk, algorithm } = ownClient.key;
  return sdk.createPrivateKeyJwtAuth({ issuer: id, subject: id, privateKey: jwk, alg: algorithm });
}
