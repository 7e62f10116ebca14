// Turns a log record into words for a person. The record is not verified here, and its text must still be revealed
// before it is printed.

export const ENTRY_KINDS = [
  "call",
  "drift",
  "definitions",
  "refusal",
  "approval",
  "attestation",
  "pin",
  "approve",
  "deny",
  "unpin",
  "sign",
  "wrap",
  "unwrap",
  "start",
  "key",
  "recovery",
  "checkpoint",
  "break",
  "unreadable",
];

export interface TimelineEntry {
  timestamp: string;
  kind: string;
  server: string;
  tool: string;
  summary: string;
  failed: boolean;
  /** These three are null if the log does not say. */
  machine: string | null;
  user: string | null;
  host: string | null;
  /** Every digest of a definition or a catalog that the record names. */
  digests: string[];
  extensions: Record<string, unknown>;
}

type Members = Record<string, unknown>;

const text = (value: unknown): string => (typeof value === "object" ? "" : String(value ?? ""));
const short = (digest: unknown): string =>
  /^0*$/.test(text(digest)) ? "none" : text(digest).replace("sha256:", "").slice(0, 12);
const joined = (...parts: unknown[]): string => parts.map(text).filter(Boolean).join(", ");

function describe(record: Members, data: Members): [kind: string, summary: string] {
  switch (record.type) {
    case "checkpoint":
      return ["checkpoint", `number ${text(record.sequence)}, after ${text(record.recordCount)} records`];
    case "chain_break":
      return ["break", text(record.reason)];
    case "tool_drift":
      return ["drift", `${short(record.previousDefinitionDigest)} → ${short(record.newDefinitionDigest)}`];
  }
  switch (record.method) {
    case "defseal/definitions":
      return [
        "definitions",
        joined("changed", data.severity, data.fault, data.kept ? "kept as approved" : data.outcome),
      ];
    case "defseal/tool_added":
      return ["definitions", joined("added", data.severity, data.fault, data.outcome)];
    case "defseal/tool_removed":
      return ["definitions", joined("removed", data.severity, data.outcome)];
    case "defseal/refusal":
      return ["refusal", text(data.code)];
    case "defseal/approval":
      return ["approval", joined(data.approval, `catalog ${short(data.catalog)}`)];
    case "defseal/pin":
    case "defseal/approve":
    case "defseal/deny":
    case "defseal/unpin":
    case "defseal/sign":
    case "defseal/wrap":
    case "defseal/unwrap":
      return [
        text(record.method).replace("defseal/", ""),
        joined(data.approval, `catalog ${short(data.catalog)}`, data.signer),
      ];
    case "defseal/attestation":
      return [
        "attestation",
        joined(
          data.verdict,
          `binding ${text(data.binding)}`,
          data.ageMs === undefined ? "" : `${text(data.ageMs)} ms old`,
        ),
      ];
    case "defseal/start":
      return ["start", joined(`catalog ${short(data.catalog)}`, `key ${short(data.keyId)}`)];
    case "defseal/key_rotated":
      return ["key", `${short(data.previousKeyId)} → ${short(data.keyId)}`];
    case "defseal/repeats":
      return ["definitions", `${text(data.count)} more changes or refusals, which were only counted`];
    case "defseal/recovery":
      return ["recovery", joined(data.reason, data.keptAs, data.lostHead)];
  }
  const method = record.method === "tools/call" ? "" : record.method;
  return [
    "call",
    joined(
      method,
      record.success === false ? "failed" : "ok",
      record.errorCode,
      `${text(record.durationMs)} ms`,
      data.definitionDigest && `under ${short(data.definitionDigest)}`,
    ),
  ];
}

function membersOf(value: unknown): Members | undefined {
  return typeof value === "object" && value !== null ? (value as Members) : undefined;
}

const nameIn = (value: unknown): string | null => (typeof value === "string" ? value : null);

function digestsIn(record: Members, data: Members): string[] {
  const moved = (Array.isArray(data.definitions) ? data.definitions : []).map((item) => membersOf(item) ?? {});
  const named = [
    ...[data.definitionDigest, data.newDigest, data.previousDigest, data.catalog],
    ...[record.newDefinitionDigest, record.previousDefinitionDigest].map((digits) => digits && `sha256:${digits}`),
    ...moved.flatMap(({ digest, previousDigest }) => [digest, previousDigest]),
    ...(Array.isArray(data.digests) ? data.digests : []),
  ];
  return [
    ...new Set(named.filter((digest): digest is string => typeof digest === "string" && short(digest) !== "none")),
  ];
}

/**
 * Drift records and checkpoints have no room for names. A drift gets those of the record that follows it, which tells
 * of the same change. Both get the machine and user of the record before.
 */
export function withNames(
  entry: TimelineEntry,
  before: TimelineEntry | undefined,
  after: TimelineEntry | undefined,
): TimelineEntry {
  if (entry.kind === "drift" && after?.kind === "definitions")
    return { ...entry, machine: after.machine, user: after.user, host: after.host };
  const isNameless = entry.kind === "checkpoint" || entry.kind === "drift";
  return isNameless && before ? { ...entry, machine: before.machine, user: before.user } : entry;
}

export function timelineEntry(line: string): TimelineEntry {
  let record: Members | undefined;
  try {
    record = membersOf(JSON.parse(line.replace(/^\ufeff/, "")));
  } catch {
    // Shown as unreadable.
  }
  if (typeof record?.timestamp !== "string")
    return {
      timestamp: "",
      kind: "unreadable",
      server: "",
      tool: "",
      summary: "not a record",
      failed: true,
      machine: null,
      user: null,
      host: null,
      digests: [],
      extensions: {},
    };
  const extensions = membersOf(record.extensions) ?? {};
  const [kind, summary] = describe(record, extensions);
  const [name, prefix] = [text(record.toolName), `${text(record.namespace)}/`];
  const tool = name.startsWith(prefix) ? name.slice(prefix.length) : name;
  const server = text(record.namespace ?? record.upstream);
  return {
    timestamp: text(record.timestamp),
    kind,
    server,
    tool,
    summary,
    failed: record.success === false,
    machine: nameIn(extensions.machine),
    user: nameIn(extensions.user),
    host: nameIn(extensions.host),
    digests: digestsIn(record, extensions),
    extensions,
  };
}
