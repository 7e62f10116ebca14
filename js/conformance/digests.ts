// Our own digest vectors.

import { digestCatalog, digestTool } from "../api/digest.js";
import { core } from "../core/instance.js";
import type { Profile } from "../core/types.js";
import { bytesOf, type CaseResult, meets, orRefusal, type RawText } from "./case.js";

const PROFILES: Profile[] = ["full", "sep", "audit-gateway", "trace", "agentavow"];

export interface DigestCase {
  id: string;
  subject: "tool" | "catalog";
  inputs: { json: RawText; expected: Record<Profile, object> }[];
  same?: Profile[];
}

function outcome(subject: DigestCase["subject"], json: Uint8Array, profile: Profile, expected: object) {
  return orRefusal(() => {
    if (subject === "catalog") {
      const { catalog, tools, findings } = digestCatalog(json, { profile });
      return { digest: catalog, tools, findings };
    }
    const digest = digestTool(json, { profile });
    return {
      digest,
      canonical: "canonical" in expected ? core((wasm) => wasm.toolPreimage(json, profile)) : undefined,
    };
  });
}

export function runDigestCase({ id, subject, inputs, same }: DigestCase): CaseResult {
  let ok = inputs.length > 0;
  const digests: (string | undefined)[][] = [];
  const results = inputs.map(({ json, expected }) => {
    const bytes = bytesOf(json);
    const outcomes = PROFILES.map((profile) => [profile, outcome(subject, bytes, profile, expected[profile])] as const);
    ok &&= outcomes.every(([profile, actual]) => meets(actual, expected[profile]));
    digests.push(outcomes.map(([, actual]) => ("digest" in actual ? actual.digest : undefined)));
    return Object.fromEntries(
      outcomes.map(([profile, actual]) => [profile, "digest" in actual ? actual.digest : actual.error]),
    );
  });
  const [first = [], second = []] = digests;
  if (same)
    ok &&=
      `${same}` === `${PROFILES.filter((_, index) => first[index] !== undefined && first[index] === second[index])}`;
  return { id, ok, line: { id, ok, results } };
}
