//! The checks on a token as a whole, and on its holder's proof.

use super::context::Context;
use super::envelope::{HOLDER_PROOF, Opened};
use super::reason::{Checked, Reason, require};
use crate::base::encoding::{from_base64, from_base64url};
use crate::base::hash::sha256_tagged;
use crate::base::json::Json;
use crate::evidence::keys::PublicKey;

fn holder_key(token: &Json<'_>) -> Checked<[u8; 32]> {
    let key = from_base64url(token.at("cnf").text("x")).and_then(|bytes| PublicKey::from_bytes(&bytes));
    key.map(PublicKey::to_bytes).ok_or(Reason::HolderKeyInvalid)
}

pub(super) fn check_token(opened: &Opened<'_>, context: &Context<'_>, now: u64) -> Checked {
    let (token, wanted) = (&opened.claims, &context.json);
    let issuer =
        context.signer("trusted_issuers", "issuer", token.text("iss"), opened).ok_or(Reason::IssuerUntrusted)?;
    require(issuer.is_trusted_at(now), Reason::IssuerExpired)?;
    require(opened.is_signed_by(&issuer.key), Reason::SignatureInvalid)?;
    require(issuer.key != holder_key(token)?, Reason::IssuerHolderSameKey)?;

    let (issued, expiry) = (token.integer("iat"), token.integer("exp"));
    require(expiry > issued && expiry - issued <= wanted.integer("maximum_lifetime"), Reason::TokenLifetime)?;
    require((issued..expiry).contains(&now), Reason::TokenExpiredOrFuture)?;
    let credentials_end = issuer.entry.integer("valid_until").min(wanted.integer("manifest_valid_until"));
    require(expiry <= credentials_end, Reason::ExpiryExceedsCredential)?;

    let agree = |claim, expectation| token.at(claim) == wanted.at(expectation);
    require(agree("aud", "audience"), Reason::AudienceMismatch)?;
    require(agree("sub", "subject") && agree("instance", "instance"), Reason::SubjectOrInstanceMismatch)?;
    let manifest = token.at("manifest");
    let held_digest = sha256_tagged(&from_base64(wanted.text("manifest_b64")).unwrap_or_default());
    require(
        manifest.text("digest") == held_digest && manifest.at("id") == wanted.at("manifest_id"),
        Reason::ManifestMismatch,
    )?;
    require(agree("verification_context_hash", "question_digest"), Reason::ContextMismatch)?;
    require(agree("appraisal_policy", "policy"), Reason::PolicyMismatch)?;
    require(wanted.text("status") != "unavailable", Reason::StatusUnavailable)?;
    require(wanted.text("status") == "active", Reason::StatusNotActive)
}

/// `challenge` holds `proof_b64` beside the six members of the challenge that it answers.
pub(super) fn check_proof(challenge: &[u8], token: &Json<'_>, token_envelope: &[u8], now: u64) -> Checked {
    let challenge = Json::parse(challenge).map_err(|_| Reason::InputInvalid)?;
    let envelope = challenge.at("proof_b64").as_str().and_then(from_base64).ok_or(Reason::InputInvalid)?;
    let opened = HOLDER_PROOF.open(&envelope)?;
    let holder = holder_key(token)?;
    require(opened.names_key(&holder), Reason::KeyIdMismatch)?;
    require(opened.is_signed_by(&holder), Reason::SignatureInvalid)?;

    let proof = &opened.claims;
    let is_bound =
        ["nonce", "audience", "session_id", "action_digest"].iter().all(|name| proof.at(name) == challenge.at(name))
            && proof.at("audience") == token.at("aud")
            && proof.at("token_id") == token.at("jti")
            && proof.text("token_digest") == sha256_tagged(token_envelope);
    require(is_bound, Reason::HolderProofBinding)?;
    let is_current = proof.at("issued_at") == challenge.at("challenge_issued_at")
        && proof.at("expires_at") == challenge.at("challenge_expires_at")
        && (proof.integer("issued_at")..proof.integer("expires_at")).contains(&now)
        && proof.integer("expires_at") <= token.integer("exp");
    require(is_current, Reason::HolderProofExpired)
}
