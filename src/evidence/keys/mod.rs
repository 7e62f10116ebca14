//! Ed25519 keys and HMAC secrets. No error ever quotes a key.

mod batch;
mod format;
mod ssh;

use curve25519_dalek::edwards::{CompressedEdwardsY, EdwardsPoint};
use ed25519_zebra::{Signature, VerificationKey};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

pub(crate) use batch::SignatureBatch;
pub(crate) use ssh::{SSH_KEY_TYPES, SshKey, SshSignature};

use crate::base::encoding::to_base64url;
use crate::base::hash::sha256;

/// An Ed25519 public key that is canonically encoded and not of small order.
#[derive(Clone, Copy, Debug)]
pub struct PublicKey(VerificationKey);

/// An Ed25519 private key.
#[derive(Clone)]
pub struct PrivateKey(ed25519_zebra::SigningKey);

/// A secret for HMAC-SHA-256. Whoever can verify with it can also sign.
#[derive(Clone)]
pub struct HmacSecret(Hmac<Sha256>);

/// The keys whose signatures are accepted.
#[derive(Clone, Default)]
pub struct Keyring {
    /// Ed25519 keys.
    pub public: Vec<PublicKey>,
    /// HMAC secrets.
    pub secrets: Vec<HmacSecret>,
}

/// Decodes a point only from its canonical encoding. Decompressing alone would also accept a y that is not reduced, and
/// a signed zero.
fn canonical_point(bytes: &[u8; 32]) -> Option<EdwardsPoint> {
    CompressedEdwardsY(*bytes).decompress().filter(|point| point.compress().as_bytes() == bytes)
}

impl PublicKey {
    /// `None` for anything but a usable key. Anyone can sign for a key of small order.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let bytes: [u8; 32] = bytes.try_into().ok()?;
        canonical_point(&bytes).filter(|point| !point.is_small_order())?;
        VerificationKey::try_from(bytes).ok().map(Self)
    }

    /// The 32 raw bytes.
    pub fn to_bytes(self) -> [u8; 32] {
        self.0.into()
    }

    /// The RFC 7638 thumbprint.
    pub fn id(&self) -> String {
        let jwk = format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{}"}}"#, to_base64url(&self.to_bytes()));
        to_base64url(&sha256(jwk.as_bytes()))
    }

    /// Checks a signature as RFC 8032 does: R canonical, and S below the group order.
    pub(crate) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        Signature::from_slice(signature).is_ok_and(|signature| {
            canonical_point(signature.r_bytes()).is_some() && self.0.verify(&signature, message).is_ok()
        })
    }
}

impl PrivateKey {
    /// The key that 32 random bytes give.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self(seed.into())
    }

    /// The public half.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verification_key())
    }

    pub(crate) fn sign(&self, message: &[u8]) -> [u8; 64] {
        self.0.sign(message).to_bytes()
    }
}

impl HmacSecret {
    fn new(secret: &[u8]) -> Option<Self> {
        Hmac::new_from_slice(secret).ok().map(Self)
    }

    /// Tells this secret from others, and gives nothing of it away.
    pub(crate) fn fingerprint(&self) -> [u8; 32] {
        self.sign(b"defseal key id")
    }

    pub(crate) fn sign(&self, message: &[u8]) -> [u8; 32] {
        self.0.clone().chain_update(message).finalize().into_bytes().into()
    }

    pub(crate) fn verifies(&self, message: &[u8], tag: &[u8]) -> bool {
        self.0.clone().chain_update(message).verify_slice(tag).is_ok()
    }
}
