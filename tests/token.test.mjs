import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { digestCatalog, verifyToken } from "defseal";
import { core } from "../dist/core/instance.js";
import { data, dataPath, finished, needsData, node, root, tool, workspace } from "./support/harness.mjs";
import {
  appraiser,
  hex,
  holder,
  issue,
  issuer,
  NOW,
  profileOf,
  scenario,
  seal,
  sha256,
  stranger,
} from "./support/trace.mjs";

/** Sets members of a scenario by their dotted paths. A function is given the scenario. */
function changed(changes) {
  const made = scenario();
  for (const [path, value] of Object.entries(changes)) {
    const keys = path.split(".");
    keys.slice(0, -1).reduce((parent, key) => parent[key], made)[keys.at(-1)] =
      typeof value === "function" ? value(made) : value;
  }
  return made;
}

function verdictOf(changes, options) {
  const made = changed(changes);
  return verifyToken(issue(made), made.context, { now: made.now, ...options });
}

const delegated = (signer = appraiser, sealing = {}, iss = "appraiser") => ({
  "tools.authority": "appraiser",
  "tools.appraisal": ({ tools }) =>
    seal(
      "component-appraisal",
      { profile: profileOf("component-appraisal"), iss, component: tools },
      signer,
      sealing,
    ).toString("base64url"),
});
const envelopes = (...texts) => texts.map((text) => ({ envelope: hex(text) }));
const payloads = (...texts) => texts.map((payload) => ({ payload }));
const holderKeys = (...keys) => keys.map((key) => ({ "claims.cnf.x": hex(key).toString("base64url") }));
const nested = (levels, inner) => "[".repeat(levels) + inner + "]".repeat(levels);

const TOKEN_CASES = {
  valid: [{}, { now: NOW - 5 }, { now: NOW + 59 }, delegated(), { "tools.observed_digest": null }],
  input_invalid: [{ envelope: "not base64" }, { envelope: 7 }, { context: "{" }],
  context_configuration_invalid: [
    { "context.maximum_lifetime": 0 },
    { "context.manifest_b64": "" },
    { "context.requirements.extra": 1 },
    { "context.requirements.bindings.0.target": "server" },
    { "context.requirements.components.1.component_id": "server" },
  ],
  issuer_configuration_invalid: [{ "context.trusted_issuers.0.valid_from": NOW + 1000 }],
  appraiser_configuration_invalid: [{ "context.trusted_appraisers.0.profiles": [] }],
  verification_inputs_invalid: [{ now: -1 }, { now: NOW + 0.5 }, { now: `${NOW}` }],
  envelope_size: [{ envelope: Buffer.alloc(65537) }],
  malformed_envelope: envelopes(
    "",
    "d2",
    "1c",
    "ff",
    "f8 1f",
    "61 80",
    "9b ffffffffffffffff",
    `${"81".repeat(17)}00`,
    `99 1000${"00".repeat(4096)}`,
  ),
  noncanonical_cbor: envelopes(
    "18 17",
    "1b 00000000ffffffff",
    "9f",
    "00 00",
    "a2 01 00 01",
    "fa 7fc00000",
    "fa 477fe000",
    "fa 33800000",
    "fb 3ff8000000000000",
    "d2 84 42 1800 a0 40 40",
  ),
  envelope_tag: envelopes(
    "d1 80",
    `${"81".repeat(16)}00`,
    "fa 477ff000",
    "fa 33000000",
    "fb 3fb999999999999a",
    "f9 7e00",
  ),
  envelope_structure: envelopes("d2 80", "d2 84 40 a1 0000 40 40"),
  protected_headers: [
    ...envelopes("d2 84 40 a0 40 40"),
    { sealing: { algorithm: "27" } },
    { sealing: { keyId: Buffer.alloc(31) } },
  ],
  malformed_payload: [
    ...payloads(hex("ff"), "\ufeff{}", '{"a":"\\ud800","a":1}', '{"a":1e999}', `{"a":${nested(32, "1")},"a":1}`),
    { "claims.iat": 1.5 },
    { "claims.aud": ["gateway"] },
    { "claims.extra": 1 },
    { "claims.profile": profileOf("holder-proof") },
    { "tools.appraisal": null },
  ],
  duplicate_json_key: payloads('{"a":1,"\\u0061":', `{"a":${nested(32, "")},"a":1}`),
  noncanonical_payload: payloads('{"iat":1.0}', '{"b":1,"a":1}', "{} ", '{"iat":9007199254740993}'),
  issuer_untrusted: [{ signer: stranger }, { "claims.iss": "other" }],
  issuer_expired: [{ now: NOW - 101 }, { now: NOW + 1000 }],
  signature_invalid: [{ signer: stranger, sealing: { keyId: issuer.id } }],
  // Not a point; y not reduced; and the small orders 1, 4 and 8.
  holder_key_invalid: holderKeys(
    `02${"00".repeat(31)}`,
    `f0${"ff".repeat(30)}7f`,
    `01${"00".repeat(31)}`,
    "00".repeat(32),
    "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
  ),
  issuer_holder_same_key: [{ "claims.cnf.x": issuer.x }],
  token_lifetime: [{ "claims.exp": NOW - 5 }, { "claims.exp": NOW + 61 }],
  token_expired_or_future: [{ now: NOW - 6 }, { now: NOW + 60 }],
  expiry_exceeds_credential: [
    { "context.manifest_valid_until": NOW + 59 },
    { "context.trusted_issuers.0.valid_until": NOW + 59 },
  ],
  audience_mismatch: [{ "claims.aud": "Gateway" }],
  subject_or_instance_mismatch: [{ "claims.sub": "other" }, { "claims.instance": "two" }],
  manifest_mismatch: [{ "claims.manifest.id": "other" }, { "context.manifest_b64": "AA==" }],
  context_mismatch: [{ "context.question_digest": sha256("other") }],
  policy_mismatch: [{ "context.policy.version": "2" }],
  status_unavailable: [{ "context.status": "unavailable" }],
  status_not_active: [{ "context.status": "inactive" }],
  duplicate_component: [{ "tools.component_id": "server" }],
  undeclared_component: [{ "tools.component_id": "other" }],
  duplicate_binding: [{ "claims.bindings.1": ({ binding }) => ({ ...binding }) }],
  undeclared_binding: [{ "binding.source": "tools", "binding.target": "server" }],
  component_type_mismatch: [{ "tools.component_type": "model" }],
  component_observation_mismatch: [null, sha256("x")].map((observed) => ({
    "context.requirements.components.1.expected_observed_digest": sha256("pin"),
    "tools.observed_digest": observed,
  })),
  mixed_instance: [{ "tools.instance": "two" }],
  component_interval: [{ "tools.appraised_at": NOW - 4 }, { "tools.fresh_until": NOW - 10 }],
  component_age_bound: [{ "tools.fresh_until": NOW + 101 }],
  evidence_missing: [{ "tools.evidence_refs": [] }],
  evidence_profile_mismatch: [{ "tools.evidence_refs.0.profile": "other" }],
  component_appraisal_unexpected: [{ "tools.appraisal": "AA" }],
  component_appraisal_malformed: ["AA", "AB"].map((appraisal) => ({
    "tools.authority": "appraiser",
    "tools.appraisal": appraisal,
  })),
  component_appraisal_signature_invalid: [delegated(stranger, { keyId: appraiser.id })],
  component_appraisal_mismatch: [
    delegated(appraiser, {}, "other"),
    { ...delegated(), "tools.evidence_refs.0.resolver": null },
  ],
  binding_digest_mismatch: [{ "binding.digest": sha256("other") }],
  binding_interval: [{ "binding.fresh_until": NOW + 101 }],
  binding_evidence_disjoint: [{ "tools.evidence_refs.0.digest": sha256("other") }],
  expiry_exceeds_evidence: [
    { "binding.fresh_until": NOW + 59 },
    { "claims.bindings": [], "tools.fresh_until": NOW + 59 },
  ],
  composite_inconsistent: [
    { "tools.status": "warning" },
    { "claims.composite_appraisal.required_components": ["tools", "server"] },
  ],
};

const PROOF_CASES = {
  valid: [{}],
  input_invalid: [{ challenge: { proof_b64: 1 } }],
  protected_headers: [{ kind: "verifier-token" }],
  key_id_mismatch: [{ signer: stranger }],
  signature_invalid: [{ signer: stranger, keyId: holder.id }],
  holder_proof_binding: [
    { challenge: { nonce: "B".repeat(43) } },
    { challenge: { audience: "other" }, claims: { audience: "other" } },
    { claims: { token_id: "t2" } },
    { claims: { token_digest: sha256("other") } },
  ],
  holder_proof_expired: [
    { claims: { issued_at: NOW - 1 } },
    { challenge: { challenge_expires_at: NOW }, claims: { expires_at: NOW } },
    { challenge: { challenge_expires_at: NOW + 61 }, claims: { expires_at: NOW + 61 } },
  ],
};

test("each token gets its reason code", () => {
  for (const [code, cases] of Object.entries(TOKEN_CASES)) {
    for (const [index, changes] of cases.entries()) {
      const { token, ok } = verdictOf(changes);
      assert.deepEqual([token, ok], [code, code === "valid"], `${code} ${index}: ${token}`);
    }
  }
});

test("each proof gets its reason code, and leaves the token's verdict alone", () => {
  const asked = { nonce: "A".repeat(43), audience: "gateway", session_id: "s", action_digest: sha256("act") };
  const answer = {
    profile: profileOf("holder-proof"),
    ...asked,
    token_id: "t1",
    token_digest: sha256(issue(scenario())),
  };
  for (const [code, cases] of Object.entries(PROOF_CASES)) {
    for (const { kind = "holder-proof", signer = holder, keyId, claims, challenge } of cases) {
      const sealed = seal(kind, { ...answer, issued_at: NOW, expires_at: NOW + 30, ...claims }, signer, { keyId });
      const proof = {
        proof_b64: sealed.toString("base64"),
        ...asked,
        challenge_issued_at: NOW,
        challenge_expires_at: NOW + 30,
        ...challenge,
      };
      const verdict = verdictOf({}, { proof });
      assert.deepEqual([verdict.token, verdict.proof, verdict.ok], ["valid", code, code === "valid"]);
    }
  }
});

test("those cases reach every reason that the core can give", () => {
  const reasons = core((wasm) => wasm.codes()).tokenReasons;
  assert.deepEqual(new Set(Object.keys({ ...TOKEN_CASES, ...PROOF_CASES })), new Set(["valid", ...reasons]));
});

test("the composite is derived, and a valid token is no permission", () => {
  const cases = [
    ["warning", { "tools.status": "warning", "context.requirements.allow_warnings": true }],
    ["contraindicated", { "tools.status": "warning" }],
    ["not-appraised", { "binding.status": "not-appraised" }],
    ["missing", { "claims.bindings": [] }],
    ["missing", { "claims.components.length": 1 }],
    ["unverifiable", { "tools.authority": "appraiser" }],
    ["unverifiable", delegated(stranger)],
    ["unverifiable", { ...delegated(), "context.trusted_appraisers.0.component_types": ["model"] }],
    ["unverifiable", { ...delegated(), "context.trusted_appraisers.0.valid_until": NOW }],
  ];
  for (const [status, changes] of cases) {
    const { token, composite_status, ok } = verdictOf({ ...changes, "claims.composite_appraisal.status": status });
    assert.deepEqual([token, composite_status, ok], ["valid", status, status === "warning"]);
  }
});

test("no cut or flipped bit is accepted, throws, or shows claims", () => {
  const made = scenario();
  const token = issue(made);
  for (let index = 0; index < token.length; index++) {
    for (const damaged of [token.subarray(0, index), token.with(index, token[index] ^ (1 << (index % 8)))]) {
      const { ok, claims } = verifyToken(damaged, made.context, { now: NOW });
      assert.deepEqual([ok, claims], [false, null]);
    }
  }
});

test("a held catalog becomes the pin, and a presented one explains a mismatch", () => {
  const catalog = [tool("kept"), tool("edited é"), tool("gone")];
  const presented = [tool("kept"), tool("edited é", "Other."), tool("new")];
  const observing = (tools) => ({ "tools.observed_digest": digestCatalog(tools, { profile: "trace" }).catalog });
  assert.equal(verdictOf(observing(catalog), { catalog }).ok, true);
  const { cause, changed: edited, added, removed } = verdictOf(observing(presented), { catalog, presented }).mismatch;
  assert.deepEqual([cause, edited, added, removed], ["drift", ["edited é"], ["new"], ["gone"]]);
  assert.equal(verdictOf({}, { catalog, presented }).mismatch.cause, "not_observed");
  assert.equal(verdictOf({}, { catalog }).mismatch.cause, "unknown");
});

test("a held catalog is never silently left unchecked", () => {
  const catalog = [tool("a")];
  assert.throws(() => verdictOf({ "context.requirements.components.1.component_type": "model" }, { catalog }), {
    code: "invalid_argument",
  });
  const optionalAndAbsent = {
    "context.requirements.bindings": [],
    "context.requirements.components.1.required": false,
    "claims.bindings": [],
    "claims.components.length": 1,
    "claims.composite_appraisal.required_components": ["server"],
  };
  assert.deepEqual([verdictOf(optionalAndAbsent).ok, verdictOf(optionalAndAbsent, { catalog }).ok], [true, false]);
});

test("the command takes a token as CBOR or as saved base64", async (t) => {
  const [space, made] = [workspace(t), scenario()];
  const token = issue(made);
  const wrapped = Buffer.from(`\ufeff${token.toString("base64").replace(/.{64}/g, "$&\r\n")}\r\n`, "utf16le");
  const verify = (content, now) =>
    space.defseal(
      "token",
      "verify",
      space.write("t", content),
      "--context",
      space.write("c", made.context),
      "--now",
      `${now}`,
    );
  for (const content of [token, wrapped, token.toString("base64url")])
    assert.equal((await verify(content, NOW)).status, 0);
  const expired = await verify(token, NOW + 60);
  assert.deepEqual(
    [expired.status, expired.stdout],
    [1, "✗ The token has expired, or is not valid yet. [token_expired_or_future]\n"],
  );
});

test("verify.mjs prints upstream's line for each TRACE vector, with or without `expected`", needsData, async (t) => {
  const space = workspace(t);
  const names = readdirSync(dataPath("interop/trace/vectors"));
  const vectors = names.map((name) => JSON.parse(data(`interop/trace/vectors/${name}`)));
  const lines = vectors.map(({ id, expected }) => `${JSON.stringify({ id, ...expected })}\n`).join("");
  const bare = vectors.map(({ id, expected, ...rest }) => space.write(`${id}.json`, rest));
  assert.equal(names.length, 16);
  for (const files of [names.map((name) => dataPath(`interop/trace/vectors/${name}`)), bare]) {
    const { status, stdout } = await finished(space.spawn(node, [join(root, "verify.mjs"), ...files]));
    assert.deepEqual([status, stdout], [0, lines]);
  }
  assert.equal((await space.defseal("verify", space.write("wrong.json", { ...vectors[0], now: 0 }))).status, 1);
});

test("TRACE's drifted catalog is localised, and its other catalog is the wrong subject", needsData, async (t) => {
  const explain = async (id, presented) => {
    const [vector, catalogs] = [dataPath(`interop/trace/vectors/${id}.json`), dataPath("interop/trace/catalog")];
    const flags = ["--context", vector, "--now", "1790683200", "--catalog", `${catalogs}/deepwiki-tools-list.json`];
    return (
      await workspace(t).defseal("token", "verify", vector, ...flags, "--presented", `${catalogs}/${presented}.json`)
    ).stdout;
  };
  assert.match(
    await explain("COMP-MCP-005", "deepwiki-tools-list-drifted"),
    /drifted:\n {4}changed ask_wiki_question\n$/,
  );
  assert.match(await explain("COMP-MCP-006", "cloudflare-docs-tools-list"), /Wrong subject/);
});
