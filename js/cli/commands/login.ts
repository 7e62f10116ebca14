// `login` and `logout`.
import { signIn } from "../../auth/sign-in.js";
import { LoginFile } from "../../auth/store.js";
import { DefsealError } from "../../core/errors.js";
import { reveal } from "../../core/instance.js";
import { hasAuthorization, urlOf } from "../../transport/endpoint.js";
import type { HttpServer } from "../../transport/upstream.js";
import { openInBrowser } from "../browser.js";
import { type ClientFlags, clientOptions } from "../client-flags.js";
import { mark, note, print, printJson, warn } from "../output.js";
import { FINE } from "../status.js";
import { findSource, type LockFlags, type SourceFlags } from "../targets.js";

type Flags = SourceFlags & LockFlags & { json?: boolean };

const withScope = (scope: string | null): string => (scope ? ` with the scope "${reveal(scope)}"` : "");

async function hostedServer(name: string, flags: Flags): Promise<HttpServer> {
  const { source } = await findSource(name, undefined, flags, "--url URL");
  if (source.type === "http") return source;
  throw new DefsealError("usage", `"${reveal(name)}" is not an HTTP server, so it has no sign-in. Give --url URL.`);
}

export async function login(
  name: string,
  flags: Flags & ClientFlags & { scope?: string; open: boolean },
): Promise<number> {
  const server = await hostedServer(name, flags);
  const url = urlOf(server);
  if (hasAuthorization(server.headers))
    warn("header_wins", "This server has an Authorization header, which is sent in place of a sign-in. Remove it.");
  const file = new LoginFile(url);
  const signedIn = await signIn(server, {
    ...(await clientOptions(flags)),
    saved: file.read(),
    scope: flags.scope,
    timeoutSeconds: flags.timeout,
    visit({ href, searchParams }) {
      note("sign_in", `To sign in to ${url.origin}${withScope(searchParams.get("scope"))}, open this address:`);
      // Not through `note`, whose redaction could break the address. A parsed URL is printable ASCII.
      process.stderr.write(`${href}\n`);
      if (flags.open) openInBrowser(href);
    },
  });
  await file.update(async () => signedIn);
  const { issuer, scope = null } = signedIn.grant;
  if (flags.json) printJson({ server: name, origin: url.origin, path: file.path, issuer, scope });
  else print(`${mark(true)} Signed in to ${reveal(name)} at ${url.origin}.`);
  return FINE;
}

export async function logout(name: string, flags: Flags): Promise<number> {
  const url = urlOf(await hostedServer(name, flags));
  const file = new LoginFile(url);
  const forgotten = file.read() !== undefined;
  await file.update(async () => undefined);
  if (flags.json) printJson({ server: name, origin: url.origin, forgotten });
  else if (forgotten) print(`${mark(true)} Forgot the sign-in to ${reveal(name)} at ${url.origin}.`);
  else print(`There was no sign-in to ${reveal(name)} at that URL.`);
  return FINE;
}
