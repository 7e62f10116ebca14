// The saved sign-in of one server: a private file, named for the server's URL.
import { createHash } from "node:crypto";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from "@modelcontextprotocol/client";
import { DefsealError } from "../core/errors.js";
import { rememberSecret } from "../core/secrets.js";
import { defsealHome } from "../store/home.js";
import { exclusivelyAwaiting } from "../store/mutex.js";
import { labelOf, readIfPresent } from "../store/read.js";
import { makeFolderFor, writeAtomically, writeFailed } from "../store/write.js";

const LOGIN_VERSION = 1;
const RENEW_EARLY_SECONDS = 30;

/** What a person has said about the client. With neither `id` nor `metadataUrl`, defseal registers one. */
export interface OwnClient {
  id?: string | undefined;
  secret?: string | undefined;
  key?: { jwk: Record<string, unknown> & { d?: string }; algorithm: string } | undefined;
  /** The address of a client ID metadata document. */
  metadataUrl?: string | undefined;
  /** Whether it gets tokens for itself, with no person: the client credentials grant. */
  actsAlone?: boolean | undefined;
}

/** Who issues the tokens, and to whom. It is fixed at sign-in, so a server cannot redirect a refresh token later. */
export interface Grant {
  issuer: string;
  metadata: AuthorizationServerMetadata | undefined;
  clientInformation: OAuthClientInformationMixed;
  resource: string;
  // A file from defseal 0.1.0 has none of the rest.
  ownClient?: OwnClient;
  /** What was asked for, apart from an `offline_access` that defseal added. */
  scope?: string | undefined;
  isScopeChosen?: boolean;
  /** Set if a person chose it. */
  redirectUrl?: string | undefined;
}

export interface Login {
  grant: Grant;
  accessToken: string;
  refreshToken: string | undefined;
  /** In Unix milliseconds. */
  renewAt: number | undefined;
  /** What the server has since refused requests for. The next sign-in asks for it. */
  missingScope?: string | undefined;
}

export const isRenewable = (login: Login): boolean => Boolean(login.refreshToken || login.grant.ownClient?.actsAlone);

export function loginOf(grant: Grant, { access_token, refresh_token, expires_in }: OAuthTokens): Login {
  const seconds = expires_in && expires_in - Math.min(RENEW_EARLY_SECONDS, expires_in / 2);
  const renewAt = seconds ? Date.now() + seconds * 1000 : undefined;
  return remembered({ grant, accessToken: access_token, refreshToken: refresh_token, renewAt });
}

function remembered(login: Login): Login {
  const { clientInformation, ownClient } = login.grant;
  for (const secret of [
    login.accessToken,
    login.refreshToken,
    clientInformation.client_secret,
    ownClient?.key?.jwk.d,
  ]) {
    if (secret) rememberSecret(secret, "token");
  }
  return login;
}

export class LoginFile {
  readonly path: string;

  constructor({ origin, pathname, search }: URL) {
    // Hashed, since some services put a key in the URL.
    const name = createHash("sha256").update(`${origin}${pathname}${search}`).digest("hex");
    this.path = join(defsealHome(), "logins", `${name}.json`);
  }

  read(): Login | undefined {
    const bytes = existsSync(this.path) ? readIfPresent(this.path) : undefined;
    let login: (Login & { loginVersion: number }) | undefined;
    try {
      login = bytes && JSON.parse(bytes.toString());
    } catch {
      // A damaged file is the same as none: the remedy is to sign in.
    }
    if (login && login.loginVersion > LOGIN_VERSION) {
      const remedy = "Upgrade defseal, or remove the file and sign in again.";
      throw new DefsealError("file_unreadable", `${labelOf(this.path)} is from a later defseal. ${remedy}`);
    }
    return typeof login?.accessToken === "string" && login.grant?.clientInformation ? remembered(login) : undefined;
  }

  /** Replaces the login with what `change` returns, one process at a time. `undefined` deletes the file. */
  async update(change: (saved: Login | undefined) => Promise<Login | undefined>): Promise<Login | undefined> {
    try {
      makeFolderFor(this.path);
      return await exclusivelyAwaiting(this.path, async () => {
        const saved = this.read();
        const next = await change(saved);
        if (!next) rmSync(this.path, { force: true });
        else if (next !== saved) this.#write(next);
        return next;
      });
    } catch (error) {
      throw writeFailed(this.path, error);
    }
  }

  #write(login: Login): void {
    // A replaced file keeps its mode, so make the old file private first.
    if (existsSync(this.path)) chmodSync(this.path, 0o600);
    writeAtomically(this.path, JSON.stringify({ ...login, loginVersion: LOGIN_VERSION }), 0o600);
  }
}
