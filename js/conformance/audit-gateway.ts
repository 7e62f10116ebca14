// mcp-audit-gateway's tool-definition vectors, under our `audit-gateway` profile.
import { digestTool } from "../api/digest.js";
import { type CaseResult, orRefusal } from "./case.js";

interface Vector {
  id: string;
  type?: "same_digest" | "different_digest" | "must_reject";
  driftExpected?: boolean;
  expectedDigest?: string;
  [member: string]: unknown;
}

export type AuditGatewayVectors = Record<"positive" | "negative" | "drift", Vector[]>;

/** Each member that holds a tool, and the one that may hold its digest. */
const TOOLS = { tool: "", toolA: "digestA", toolB: "digestB", before: "beforeDigest", after: "afterDigest" };
/** One vector asks that NaN be refused, and has no input since JSON cannot hold it. */
const WITH_NAN = { name: "tool", inputSchema: { default: Number.NaN } };

function runVector(vector: Vector): CaseResult {
  const given = Object.entries(TOOLS).filter(([member]) => member in vector);
  const tools = given.length > 0 ? given.map(([member]) => vector[member] as object) : [WITH_NAN];
  const outcomes = tools.map((tool) => orRefusal(() => digestTool(tool, { profile: "audit-gateway" })));
  const published = given.map(([, member]) => vector[member] ?? vector.expectedDigest);
  const shouldBeSame = vector.type === "same_digest" || vector.driftExpected === false;
  const ok =
    vector.type === "must_reject"
      ? outcomes.every((outcome) => typeof outcome !== "string")
      : outcomes.every((outcome, index) => typeof outcome === "string" && outcome === (published[index] ?? outcome)) &&
        (outcomes[0] === outcomes[1]) === shouldBeSame;
  const results = outcomes.map((outcome) => ({
    "audit-gateway": typeof outcome === "string" ? outcome : outcome.error,
  }));
  return { id: vector.id, ok, line: { id: vector.id, ok, results } };
}

export function runAuditGatewayVectors({ positive, negative, drift }: AuditGatewayVectors): CaseResult[] {
  return [...positive, ...negative, ...drift].map(runVector);
}
