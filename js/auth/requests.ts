// Where OAuth requests may go, and what may be said when one fails.

import { DefsealError } from "../core/errors.js";
import { core, reveal } from "../core/instance.js";
import { errnoOf } from "../store/read.js";

/**
 * Under 10 s, because a refresh holds the turn at the login file, and a process on another machine may take over a turn
 * after 10 s.
 */
const REQUEST_MS = 8000;

/** The server chooses these addresses. Plain HTTP is only for a sign-in that stays on this machine. */
export function checkAddress(address: URL, server: URL): void {
  const isLocal = core((wasm) => wasm.isLoopback(address.hostname) && wasm.isLoopback(server.hostname));
  if (address.protocol === "https:" || (address.protocol === "http:" && isLocal)) return;
  const problem = `Signing in would use an address that is not https (${reveal(`${address.protocol}//${address.host}`)})`;
  throw new DefsealError("login_failed", `${problem}. Check the URL, or tell the server's authors.`);
}

export function fetchFor(server: URL): (address: string | URL, init?: RequestInit) => Promise<Response> {
  return async (address, init) => {
    checkAddress(new URL(address), server);
    return fetch(address, { ...init, redirect: "manual", signal: AbortSignal.timeout(REQUEST_MS) });
  };
}

/** The `error` member of an OAuth refusal. */
export function oauthCodeOf(error: unknown): string | undefined {
  return (error as { errorCode?: string } | undefined)?.errorCode;
}

/** Never quotes a response's body, which may hold a token. */
export function reasonOf(error: unknown): string {
  const code = oauthCodeOf(error);
  if (code) return `the authorization server answered ${reveal(code)}`;
  if (!(error instanceof Error) || /Syntax|Zod/.test(error.name)) return "an answer was not valid OAuth";
  return reveal(errnoOf(error.cause) ?? error.message.slice(0, 200));
}
