//! The COSE_Sign1 envelope that tokens, holder proofs and component appraisals share.

use super::cbor::{self, Item};
use super::reason::Reason::{EnvelopeSize, EnvelopeStructure, EnvelopeTag, MalformedPayload, ProtectedHeaders};
use super::reason::{Checked, require};
use super::{payload, shapes};
use crate::Code;
use crate::base::hash::sha256;
use crate::base::json::Json;
use crate::base::shape::Shape;
use crate::evidence::keys::PublicKey;

const MAX_ENVELOPE: usize = 65536;
const COSE_SIGN1: u64 = 18;

/// One of the three signed objects.
pub(super) struct Form {
    profile: &'static str,
    content_type: &'static str,
    shape: Shape,
}

pub(super) const TOKEN: Form = Form {
    profile: "urn:agentrust:trace:verifier-token:experimental-v1",
    content_type: "application/trace-verifier-token+json",
    shape: shapes::TOKEN,
};
pub(super) const HOLDER_PROOF: Form = Form {
    profile: "urn:agentrust:trace:holder-proof:experimental-v1",
    content_type: "application/trace-holder-proof+json",
    shape: shapes::HOLDER_PROOF,
};
pub(super) const APPRAISAL: Form = Form {
    profile: "urn:agentrust:trace:component-appraisal:experimental-v1",
    content_type: "application/trace-component-appraisal+json",
    shape: shapes::APPRAISAL,
};

/// A well-formed envelope, whose signature is still to be checked.
pub(super) struct Opened<'a> {
    pub claims: Json<'a>,
    key_id: &'a [u8],
    signed: Vec<u8>,
    signature: &'a [u8],
}

impl Form {
    pub fn open<'a>(&self, envelope: &'a [u8]) -> Checked<Opened<'a>> {
        require(envelope.len() <= MAX_ENVELOPE, EnvelopeSize)?;
        let Item::Tagged(COSE_SIGN1, content) = cbor::read(envelope)? else { return Err(EnvelopeTag) };
        let Item::Array(parts) = *content else { return Err(EnvelopeStructure) };
        let [Item::Bytes(protected), Item::EmptyMap, Item::Bytes(payload), Item::Bytes(signature)] = *parts.as_slice()
        else {
            return Err(EnvelopeStructure);
        };
        require(!protected.is_empty(), ProtectedHeaders)?;
        cbor::read(protected)?;
        let key_id = self.key_id_in(protected).filter(|_| signature.len() == 64).ok_or(ProtectedHeaders)?;
        let claims = payload::read(payload)?;
        require(
            self.shape.check(&claims, Code::InvalidJson).is_ok() && claims.text("profile") == self.profile,
            MalformedPayload,
        )?;
        let signed = [b"\x84\x6aSignature1", &*cbor::string(2, protected), b"\x40", &cbor::string(2, payload)].concat();
        Ok(Opened { claims, key_id, signed, signature })
    }

    /// The header has one legal encoding: algorithm -19, the critical list, content type, key id and profile.
    fn key_id_in<'a>(&self, protected: &'a [u8]) -> Option<&'a [u8]> {
        let text = |text: &str| cbor::string(3, text.as_bytes());
        let before =
            [b"\xa5\x01\x32\x02\x81", &*text("trace-profile"), b"\x03", &text(self.content_type), b"\x04\x58\x20"]
                .concat();
        let after = [text("trace-profile"), text(self.profile)].concat();
        protected.strip_prefix(&*before)?.strip_suffix(&*after).filter(|key_id| key_id.len() == 32)
    }
}

impl Opened<'_> {
    pub fn names_key(&self, key: &[u8]) -> bool {
        sha256(key) == self.key_id
    }

    pub fn is_signed_by(&self, key: &[u8]) -> bool {
        PublicKey::from_bytes(key).is_some_and(|key| key.verifies(&self.signed, self.signature))
    }
}
