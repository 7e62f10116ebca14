//! Compact JWS with Ed25519 (RFC 7515, RFC 8037). Keys come only from the verifier.

use crate::base::encoding::{from_base64url, to_base64url};
use crate::base::json::{Json, object};
use crate::evidence::keys::{PrivateKey, PublicKey};

pub(super) fn sign(kind: &str, payload: &Json<'_>, key: &PrivateKey) -> String {
    let header = object! { "alg" => "EdDSA", "kid" => key.public().id(), "typ" => kind };
    let signed = [header, payload.clone()].map(|part| to_base64url(part.canonical().as_bytes())).join(".");
    format!("{signed}.{}", to_base64url(&key.sign(signed.as_bytes())))
}

pub(super) struct Verified {
    pub payload: Json<'static>,
    pub has_type: bool,
}

/// `None` unless one of the keys signed it, as this kind of object or as no kind at all.
pub(super) fn verify(jws: &str, kind: &str, keys: &[PublicKey]) -> Option<Verified> {
    let (signed, signature) = jws.rsplit_once('.')?;
    let (header, payload) = signed.split_once('.')?;
    let read = |part: &str| {
        Some(Json::parse(&from_base64url(part)?).ok()?.into_owned()).filter(|json| json.as_object().is_some())
    };
    let header = read(header)?;
    let is_plain = matches!(header.text("alg"), "EdDSA" | "Ed25519") && header.get("crit").is_none();
    (is_plain && header.get("typ").is_none_or(|given| given.as_str() == Some(kind))).then_some(())?;

    let signature = from_base64url(signature)?;
    let named = keys.iter().find(|key| key.id() == header.text("kid"));
    named.map_or(keys, std::slice::from_ref).iter().find(|key| key.verifies(signed.as_bytes(), &signature))?;
    Some(Verified { payload: read(payload)?, has_type: header.get("typ").is_some() })
}

/// A JWS in its attached form. `None` if a payload is given for one that has its own.
pub(super) fn attach(jws: &str, payload: Option<&[u8]>) -> Option<String> {
    let Some(payload) = payload else { return Some(jws.to_owned()) };
    jws.split_once("..").map(|(header, signature)| format!("{header}.{}.{signature}", to_base64url(payload)))
}
