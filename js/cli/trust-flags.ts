import { DefsealError } from "../core/errors.js";
import type { TrustSettings } from "../core/generated.js";
import { type Binding, endpointOf, openTrust } from "../core/trust.js";
import { isInlineKey, readVerifyingKey } from "../store/key-file.js";
import type { Source } from "./source.js";

export interface TrustFlags {
  trust?: string[];
  serverId?: string;
  maxStaleness?: number;
  maxSkew?: number;
  requireReceipts?: boolean;
  acceptSigned?: boolean;
}

/** What the flags, over a server's configured `trust`, require of it; nothing if neither names a key. */
export function bindingFor(source: Source, flags: TrustFlags, configured?: TrustSettings): Binding | undefined {
  const given = {
    publicKeys: flags.trust,
    serverId: flags.serverId,
    maxStalenessSeconds: flags.maxStaleness,
    maxSkewSeconds: flags.maxSkew,
    requireReceipts: flags.requireReceipts,
    acceptSigned: flags.acceptSigned,
  };
  const overrides = Object.entries(given).filter(([, value]) => value !== undefined);
  if (!configured && overrides.length === 0) return undefined;
  const options: TrustSettings = { ...configured, ...Object.fromEntries(overrides) };
  const keys = options.publicKeys ?? [];
  if (keys.length === 0 || !options.serverId || source.type === "file") {
    throw new DefsealError(
      "usage",
      "Trust needs a live server, a public key and a server id: --trust PUBKEY --server-id ID.",
    );
  }
  const publicKeys = keys.map((key) => (isInlineKey(key) ? key : readVerifyingKey(String(key))));
  return {
    trust: openTrust({ ...options, publicKeys }),
    endpoint: endpointOf(source.type === "http" ? source.url : "stdio"),
  };
}
