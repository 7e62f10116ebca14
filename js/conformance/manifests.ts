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

export function runManifestCase({ id, jws, keys, expected, ...options }: ManifestCase): CaseResult {
  const { code, covers } = verifyManifest(jws, { ...options, publicKeys: keys });
  const result = { code: code ?? "valid", covers };
  const ok = meets(result, expected);
  return { id, ok, line: { id, ok, result } };
}
