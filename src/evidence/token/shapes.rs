//! What a token, its parts and a relying party's context may hold.

use crate::base::encoding::{from_base64, from_base64url, is_base64url_alphabet};
use crate::base::json::MAX_SAFE_INTEGER;
use crate::base::shape::Shape::{self, Array, Boolean, Integer, Object, OneOf, Open, Text};
use crate::base::shape::{DIGEST, NON_EMPTY, STRING, list, nullable, optional, required};

const ID: Shape = Text("an id of 1 to 255 letters, digits and . _ : / -", |text| {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._:/-".contains(&byte);
    text.len() <= 255 && text.starts_with(|first: char| first.is_ascii_alphanumeric()) && text.bytes().all(is_allowed)
});
const TEXT: Shape = Text("1 to 255 characters", |text| (1..=255).contains(&text.chars().count()));
const TIME: Shape = Integer(0, MAX_SAFE_INTEGER);
const DURATION: Shape = Integer(1, 86400);
const B43: Shape = Text("43 base64url characters", |text| text.len() == 43 && is_base64url_alphabet(text));
const KEY: Shape = Text("32 bytes in base64url", |text| from_base64url(text).is_some_and(|key| key.len() == 32));
/// Worst first. The composite status is chosen by this order.
pub(super) const STATUSES: [&str; 6] =
    ["contraindicated", "missing", "unverifiable", "not-appraised", "warning", "affirming"];
const STATUS: Shape = OneOf(&STATUSES);
const KIND: Shape = OneOf(&[
    "identity",
    "code",
    "model",
    "policy",
    "runtime",
    "accelerator",
    "mcp-server",
    "tool-catalog",
    "guardrail",
    "data-state",
]);
const METHOD: Shape = OneOf(&["same-instance-v1", "same-evidence-v1"]);
const RELATIONSHIP: Shape = OneOf(&["same-workload"]);

const POLICY: Shape = Object(&[required("id", TEXT), required("version", TEXT), required("digest", DIGEST)]);
const EVIDENCE: Shape = Object(&[
    required("profile", TEXT),
    required("media_type", TEXT),
    required("digest", DIGEST),
    nullable("resolver", TEXT),
]);
const COMPONENT: Shape = Object(&[
    required("component_id", ID),
    required("instance", ID),
    required("component_type", KIND),
    required("profile", TEXT),
    required("authority", TEXT),
    required("status", STATUS),
    required("appraised_at", TIME),
    required("fresh_until", TIME),
    required("evidence_refs", Array(&EVIDENCE, 0, 16)),
    required("reasons", Array(&ID, 0, 16)),
    nullable("observed_digest", DIGEST),
    optional("appraisal", Text("base64url", |text| (1..=16384).contains(&text.len()) && is_base64url_alphabet(text))),
]);
const BINDING: Shape = Object(&[
    required("source", ID),
    required("target", ID),
    required("relationship", RELATIONSHIP),
    required("method", METHOD),
    required("status", STATUS),
    required("digest", DIGEST),
    required("fresh_until", TIME),
]);
const MANIFEST: Shape = Object(&[
    required("id", TEXT),
    required("media_type", OneOf(&["application/agent-manifest+cose"])),
    required("version", OneOf(&["0.2"])),
    required("digest", DIGEST),
]);
const COMPOSITE: Shape = Object(&[
    required("status", STATUS),
    required("required_components", Array(&ID, 0, 64)),
    required("policy", POLICY),
    required("fresh_until", TIME),
]);

pub(super) const TOKEN: Shape = Object(&[
    required("profile", STRING),
    required("iss", TEXT),
    required("sub", ID),
    required("instance", ID),
    required("aud", ID),
    required("jti", ID),
    required("iat", TIME),
    required("exp", TIME),
    required(
        "cnf",
        Object(&[required("kty", OneOf(&["OKP"])), required("crv", OneOf(&["Ed25519"])), required("x", B43)]),
    ),
    required("manifest", MANIFEST),
    required("verification_context_hash", DIGEST),
    required("appraisal_policy", POLICY),
    required("components", Array(&COMPONENT, 0, 64)),
    required("bindings", Array(&BINDING, 0, 128)),
    required("composite_appraisal", COMPOSITE),
]);
pub(super) const APPRAISAL: Shape =
    Object(&[required("profile", STRING), required("iss", TEXT), required("component", COMPONENT)]);
pub(super) const HOLDER_PROOF: Shape = Object(&[
    required("profile", STRING),
    required("nonce", B43),
    required("token_digest", DIGEST),
    required("action_digest", DIGEST),
    required("token_id", ID),
    required("audience", ID),
    required("session_id", ID),
    required("issued_at", TIME),
    required("expires_at", TIME),
]);

const REQUIREMENT: Shape = Object(&[
    required("component_id", ID),
    required("component_type", KIND),
    required("required", Boolean),
    required("accepted_profiles", Array(&TEXT, 1, 16)),
    required("accepted_authorities", Array(&TEXT, 1, 16)),
    required("maximum_age_seconds", DURATION),
    nullable("expected_observed_digest", DIGEST),
]);
const BINDING_REQUIREMENT: Shape = Object(&[
    required("source", ID),
    required("target", ID),
    required("relationship", RELATIONSHIP),
    required("method", METHOD),
]);
const REQUIREMENTS: Shape = Object(&[
    required("components", Array(&REQUIREMENT, 1, 64)),
    required("bindings", Array(&BINDING_REQUIREMENT, 0, 128)),
    required("allow_warnings", Boolean),
]);
const MANIFEST_BYTES: Shape = Text("1 byte to 1 MiB in padded base64", |text| {
    from_base64(text).is_some_and(|bytes| (1..=1 << 20).contains(&bytes.len()))
});

pub(super) const CONTEXT: Shape = Open(&[
    required("audience", ID),
    required("subject", ID),
    required("instance", ID),
    required("manifest_b64", MANIFEST_BYTES),
    required("manifest_id", TEXT),
    required("manifest_valid_until", TIME),
    required("question_digest", DIGEST),
    required("policy", POLICY),
    required("status", OneOf(&["active", "inactive", "unavailable"])),
    required("maximum_lifetime", DURATION),
    required("requirements", REQUIREMENTS),
    required("trusted_issuers", list(&Shape::Any)),
    optional("trusted_appraisers", list(&Shape::Any)),
]);
pub(super) const ISSUER: Shape = Open(&[
    required("issuer", NON_EMPTY),
    required("public_b64url", KEY),
    required("valid_from", TIME),
    required("valid_until", TIME),
]);
pub(super) const APPRAISER: Shape = Open(&[
    required("authority", TEXT),
    required("public_b64url", KEY),
    required("valid_from", TIME),
    required("valid_until", TIME),
    required("profiles", Array(&TEXT, 1, usize::MAX)),
    required("component_types", Array(&KIND, 1, usize::MAX)),
]);
