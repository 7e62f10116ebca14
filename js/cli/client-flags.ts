// The flags of `login` that say which OAuth client signs in. A secret comes from a variable or a file, never from argv.
import { createPrivateKey, type JsonWebKey } from "node:crypto";
import type { SignInOptions } from "../auth/sign-in.js";
import type { OwnClient } from "../auth/store.js";
import { DefsealError } from "../core/errors.js";
import { core } from "../core/instance.js";
import { rememberSecret } from "../core/secrets.js";
import { labelOf, readRaw, readSaved } from "../store/read.js";

const SECRET_VARIABLE = "DEFSEAL_CLIENT_SECRET";
/** By a key's curve, or its type if it has no curve. */
const ALGORITHMS: Record<string, string> = {
  RSA: "RS256",
  "P-256": "ES256",
  "P-384": "ES384",
  "P-521": "ES512",
  Ed25519: "EdDSA",
};

export interface ClientFlags {
  clientId?: string;
  clientSecretFile?: string;
  clientKey?: string;
  clientCredentials?: boolean;
  clientMetadataUrl?: string;
  redirectUrl?: string;
  issuer?: string;
}

function need(condition: unknown, message: string): void {
  if (!condition) throw new DefsealError("usage", message);
}

export async function clientOptions(
  flags: ClientFlags,
): Promise<Pick<SignInOptions, "client" | "redirectUrl" | "issuer">> {
  const { redirectUrl, issuer } = flags;
  need(
    redirectUrl === undefined || isLoopbackAddress(redirectUrl),
    "--redirect-url must be an http address on this machine, such as http://127.0.0.1:8976/callback.",
  );
  need(
    issuer === undefined || /^https?:$/.test(URL.parse(issuer)?.protocol ?? ""),
    "--issuer must be the authorization server's address, such as https://auth.example.com.",
  );
  return { client: await clientOf(flags), redirectUrl, issuer };
}

function isLoopbackAddress(text: string): boolean {
  const url = URL.parse(text);
  return url?.protocol === "http:" && !url.hash && core((wasm) => wasm.isLoopback(url.hostname));
}

function isDocumentAddress(text: string): boolean {
  const url = URL.parse(text);
  return url?.protocol === "https:" && url.pathname !== "/" && !url.hash && !url.username && !url.password;
}

async function clientOf(flags: ClientFlags): Promise<OwnClient | undefined> {
  const { clientId: id, clientSecretFile, clientKey, clientCredentials, clientMetadataUrl: metadataUrl } = flags;
  need(id === undefined || metadataUrl === undefined, "Give --client-id or --client-metadata-url, not both.");
  need(
    clientSecretFile === undefined || clientKey === undefined,
    "Give --client-secret-file or --client-key, not both.",
  );
  if (id === undefined) {
    need(
      clientSecretFile === undefined && clientKey === undefined && !clientCredentials,
      "--client-secret-file, --client-key and --client-credentials need --client-id.",
    );
    if (metadataUrl === undefined) return undefined;
    need(
      isDocumentAddress(metadataUrl),
      "--client-metadata-url must be an https address with a path, such as https://example.com/defseal.json.",
    );
    return { metadataUrl };
  }
  need(id.trim(), "--client-id is empty. Give the id that the service issued.");
  const key = clientKey === undefined ? undefined : await readKey(clientKey);
  const secret = key ? undefined : await readSecret(clientSecretFile);
  need(
    !clientCredentials || key || secret,
    `--client-credentials needs the client's secret or key. Set ${SECRET_VARIABLE}, or give --client-secret-file or --client-key.`,
  );
  return { id, secret, key, actsAlone: clientCredentials };
}

async function readSecret(path: string | undefined): Promise<string | undefined> {
  const secret = (path === undefined ? process.env[SECRET_VARIABLE] : (await readSaved(path)).toString())?.trim();
  if (path !== undefined && !(secret && /^.+$/.test(secret)))
    throw new DefsealError("invalid_argument", `${labelOf(path)} must hold the client's secret alone, on one line.`);
  if (secret) rememberSecret(secret, SECRET_VARIABLE);
  return secret || undefined;
}

async function readKey(path: string): Promise<OwnClient["key"]> {
  const jwk = privateKeyIn(await readRaw(path));
  const algorithm = ALGORITHMS[jwk?.crv ?? jwk?.kty ?? ""];
  if (jwk && algorithm) return { jwk, algorithm };
  const remedy = "Give an RSA, P-256, P-384, P-521 or Ed25519 key in PEM, with no passphrase.";
  throw new DefsealError("invalid_argument", `${labelOf(path)} holds no private key that can be used. ${remedy}`);
}

function privateKeyIn(pem: Buffer): JsonWebKey | undefined {
  try {
    // With no passphrase at all, OpenSSL would ask for one on the terminal.
    return createPrivateKey({ key: pem, passphrase: "" }).export({ format: "jwk" });
  } catch {
    return undefined;
  }
}
