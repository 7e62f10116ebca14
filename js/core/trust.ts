import { DefsealError } from "./errors.js";
import type { TrustSettings } from "./generated.js";
import { toBytes } from "./input.js";
import type { CoreObject, Handle } from "./instance.js";
import { oneOrMany, withKeyring } from "./keys.js";
import type { KeyInput } from "./types.js";

/** Whom to trust for a server, and how fresh its manifests must be. */
export interface TrustOptions {
  /** The id that its manifests must carry. */
  serverId: string;
  /** Any of these may sign, so that keys can be rotated. */
  publicKeys: KeyInput | readonly KeyInput[];
  /** 300 by default. */
  maxStalenessSeconds?: number | undefined;
  /** 30 by default. */
  maxSkewSeconds?: number | undefined;
  /** Withhold a result that has no valid receipt. */
  requireReceipts?: boolean | undefined;
  /** Let a signed change through without approval, unless it is critical. */
  acceptSigned?: boolean | undefined;
}

/** @internal */
export type Trust = Handle<CoreObject<"Trust">>;

/** A server's trust, and the endpoint that its proofs must name. @internal */
export interface Binding {
  trust: Trust;
  endpoint: string;
}

/** @internal */
export function openTrust({
  publicKeys,
  ...settings
}: Omit<TrustSettings, "publicKeys"> & Partial<Pick<TrustOptions, "publicKeys">>): Trust {
  const json = toBytes(settings);
  return withKeyring(oneOrMany(publicKeys), [], (keyring) => keyring.trust(json));
}

/** A new gate, for the core to take over. Call it inside a call to the core. @internal */
export function gateFor(binding: Binding | undefined): CoreObject<"Gate"> | undefined {
  const random = crypto.getRandomValues(new Uint8Array(32));
  return binding?.trust.use((trust) => trust.gate(binding.endpoint, random));
}

/** An endpoint as proofs name it: `stdio`, or a URL without credentials, query or fragment. @internal */
export function endpointOf(address: string | URL): string {
  if (address === "stdio") return address;
  if (!URL.canParse(address))
    throw new DefsealError("invalid_argument", 'An endpoint is a URL or "stdio". Correct it.');
  return Object.assign(new URL(address), { username: "", password: "", search: "", hash: "" }).href;
}
