// Our own manifest vectors.
import { type VerifyOptions, verifyManifest } from "../api/signed-objects.js";
import { type CaseResult, meets } from "./case.js";

export interface ManifestCase extends Omit<VerifyOptions, "publicKeys"> {
  id: string;
  jws: string;
  keys: string[];
  tool?: string;
  expected: object;
}

export function runManifestCase(given: ManifestCase): CaseResult {
  const { id, jws, keys, expected, tool, serverId, payload, now, maxStalenessSeconds, maxSkewSeconds } = given;
  const options = { tool, serverId, payload, now, maxStalenessSeconds, maxSkewSeconds };
  const { code, covers } = verifyManifest(jws, { ...options, publicKeys: keys });
  const result = { code: code ?? "valid", covers };
  const ok = meets(result, expected);
  return { id, ok, line: { id, ok, result } };
}
