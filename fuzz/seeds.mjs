// The inputs that each fuzz target starts from, made of our own vectors. Their layout is that of `src/TARGET.rs`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { digestTool } from "defseal";
import { root } from "../scripts/toolchain.mjs";
import { keyPair } from "../tests/support/logs.mjs";
import { unarmoured } from "../tests/support/ssh.mjs";
import { issue, scenario, seal, sha256, stranger } from "../tests/support/trace.mjs";

const read = (path) => readFileSync(join(root, path), "utf8");
const casesOf = (name) => JSON.parse(read(`vectors/${name}.json`)).cases;
const text = (part) => (typeof part === "string" || part instanceof Uint8Array ? part : JSON.stringify(part));
/** The bytes of some choices, then parts with a zero byte between them. */
const input = (choices, ...parts) =>
  Buffer.concat([choices, ...parts.flatMap((part) => [[0], text(part)]).slice(1)].map((bytes) => Buffer.from(bytes)));
const lines = (messages) => messages.map(text).join("\n");

const digestCases = casesOf("tool-definition-canonicalization").map(({ subject, inputs }) => ({
  subject,
  texts: inputs.flatMap(({ json }) => (json?.length < 4000 ? [json] : [])),
}));
const documents = digestCases.flatMap(({ texts }) => texts);
const catalog = read("tests/released/1/catalog.json");
const { tools } = JSON.parse(catalog);

function tokens() {
  const made = scenario();
  const envelope = issue(made);
  const proof = { proof_b64: seal("holder-proof", {}, stranger).toString("base64") };
  return [
    input([0, 0, 9, 0], made.context, "", envelope),
    input([1, 0, 9, 0], made.context, "", made.claims),
    input([1, 0, 9, 0], made.context, proof, made.claims),
  ];
}

function signedObjects() {
  const decoded = (jws) => jws.split(".", 2).map((part) => Buffer.from(part, "base64url"));
  const header = (kind) => ({ alg: "EdDSA", typ: `mcp-${kind}+jws` });
  const claims = { server_id: "files", nonce: "n", issued_at: 1_772_355_600 };
  return [
    ...casesOf("manifest").flatMap(({ jws }) => [input([0], jws), input([1], ...decoded(jws))]),
    input([1], header("endpoint-proof"), { ...claims, endpoint: "stdio", manifests_digest: sha256("") }),
    input([1], header("call-receipt"), {
      ...claims,
      tool_name: "t",
      definition_digest: digestTool({ name: "t", inputSchema: {} }),
      arguments_digest: sha256("{}"),
      result_digest: sha256("{}"),
    }),
  ];
}

function logs() {
  const events = [
    { event: "start", server: "s" },
    { event: "call", server: "s", tool: "t", arguments: { a: 1 }, durationMs: 3, result: { isError: true } },
    { event: "drift", server: "s", tool: "t", previous: tools[0], current: { ...tools[0], title: "T" } },
    { event: "refusal", code: "tool_changed", more: [1, { a: null }] },
    { type: "chain_break", reason: "restart" },
    { method: "m", aiInvocation: { a: [1] }, parties: [{ 1: "a", b: "\ud800" }], extensions: { a: 1 } },
  ];
  const files = casesOf("audit-chain").flatMap(({ files }) => files.filter((file) => file.length < 4000));
  return [...files.map((file) => input([0, 0, 9, 0], file)), input([1, 2, 9, 0], lines(events))];
}

function locks() {
  const listed = (subject, json) => (subject === "tool" ? `[${json}]` : json);
  const pairs = digestCases.map(({ subject, texts }) =>
    [texts[0], texts.at(-1)].map((json) => listed(subject, json ?? "")),
  );
  const served = (instructions) => ({ protocolVersion: "2025-11-25", instructions, tools, prompts: [{ name: "p" }] });
  return [
    input([0], read("tests/released/1/defseal.lock")),
    input([3], served("One."), served("Two.")),
    ...pairs.map((pair, index) => input([1 + (index % 3)], ...pair)),
  ];
}

function otherFiles() {
  const { key, pub, secret } = keyPair(1);
  const greeting = { protocolVersion: "2025-11-25", supportedVersions: ["2026-07-28"], capabilities: { prompts: {} } };
  const results = [greeting, { tools, nextCursor: "1" }, { tools: [] }, { prompts: [] }];
  const answers = lines(results.map((result, index) => ({ jsonrpc: "2.0", id: `defseal-${index + 1}`, result })));
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28", progressToken: 1, "defseal/nonce": "n" };
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: tools[0].name, arguments: {}, _meta } };
  const challenge = { id: 2, method: "defseal/attest", params: { nonce: "A".repeat(43), endpoint: "stdio" } };
  const signing = [
    `>${text(call)}`,
    `>${text(challenge)}`,
    `{"id":$ID,"result":${text({ tools })}}`,
    '{"id":1,"result":{}}',
  ];
  const config = { upstreams: [{ name: "s", transport: { type: "stdio", command: "x" } }], toolIntegrity: {} };
  const files = [
    catalog,
    Buffer.from(`\ufeff${catalog}`, "utf16le"),
    `data: ${text({ result: { tools } })}\n\n`,
    config,
  ];
  return [
    ...files.map((file) => input([0], file)),
    ...[key, pub, secret.export({ format: "jwk" }), "ab".repeat(32)].map((file) => input([1], file)),
    input([2], call, { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": tools[0].name }),
    input([3], answers),
    input([4], answers),
    input([5], lines(signing)),
  ];
}

const signedPins = casesOf("signed-pin");
const policies = [
  { signers: "file", requirePin: true, requireLog: false, minimumAction: "keep_approved" },
  {
    revoked: [signedPins[0].lock.servers.notes.tools.read.digest],
    servers: { "no*": { deny: ["r?ad"], allow: ["*"] } },
  },
];

function signatures() {
  return signedPins.flatMap(({ lock, signers }) => {
    const { signature = "" } = lock.servers.notes ?? {};
    return [input([0], lock, signers, signature), input([1], lock, signers, unarmoured(signature))];
  });
}

function exported() {
  const log = read("tests/released/1/audit.jsonl");
  const logRecords = log.split("\n").map((stringValue) => ({ body: { stringValue } }));
  const request = {
    resourceLogs: [{ resource: { attributes: [] }, scopeLogs: [{ scope: { name: "defseal" }, logRecords }] }],
  };
  return [input([0], request), input([1], log), input([2, 5, 3, 0, 2, 1, 1, 5, 4])];
}

export const SEEDS = {
  export: exported(),
  policy: signedPins.map(({ lock, signers }) => input([], lock, policies[0], signers, policies[1])),
  signature: signatures(),
  canonical: documents.map((json) => input([], json)),
  references: documents.filter((json) => json.includes("$ref")).map((json) => input([0], json)),
  token: tokens(),
  jws: signedObjects(),
  log: logs(),
  lock: locks(),
  guard: [Buffer.from(Array.from({ length: 256 }, (_, index) => (index * 37) % 251))],
  readers: otherFiles(),
};

/** The short strings of the Rust source, which a fuzzer would be slow to guess. */
export function dictionary(sources) {
  const words = sources.flatMap((path) => read(path).match(/"[\w$/.#+-]{2,40}"/g) ?? []);
  return [...new Set(words)].map((word) => JSON.stringify(word)).join("\n");
}
