// Which scopes a sign-in asks for.
import { type Discovery, isSameIssuer } from "./discovery.js";
import { computeScopeUnion } from "./sdk.js";
import type { Login } from "./store.js";

const OFFLINE_ACCESS = "offline_access";
/** How long the list may grow by a server's demands, which are saved. */
const LONGEST_SCOPES = 4096;

export function addScope(scope: string | undefined, missing: string): string | undefined {
  const union = computeScopeUnion(scope, missing) ?? "";
  return union.length > LONGEST_SCOPES ? scope : union;
}

/**
 * A server that wants more scope may name only what is missing. So the last sign-in's scopes are asked for again, or
 * what worked before would stop working. A `chosen` scope replaces them, unless it is itself the answer to such a demand.
 */
export function scopeToAsk(chosen: string | undefined, found: Discovery, saved: Login | undefined): string | undefined {
  const last = saved && isSameIssuer(saved.grant.issuer, found.issuer) ? saved : undefined;
  if (chosen === undefined) return computeScopeUnion(found.scope, last?.grant.scope, last?.missingScope);
  const isStepUp = last?.missingScope?.split(" ").some((missing) => chosen.split(" ").includes(missing));
  return computeScopeUnion(isStepUp ? (last?.grant.scope ?? found.scope) : undefined, chosen);
}

/**
 * Some authorization servers issue a refresh token only for `offline_access`. It is never asked for alone, since naming
 * any scope turns off the authorization server's default ones.
 */
export function withOfflineAccess(scope: string | undefined, { metadata }: Discovery): string | undefined {
  return scope && metadata?.scopes_supported?.includes(OFFLINE_ACCESS)
    ? computeScopeUnion(scope, OFFLINE_ACCESS)
    : scope;
}
