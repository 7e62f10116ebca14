//! Keys as files hold them: PEM, JWK, hex or raw bytes.

use pkcs8::PrivateKeyInfoRef;
use spki::der::asn1::{BitStringRef, OctetStringRef};
use spki::der::{self, Decode, Encode};
use spki::{AlgorithmIdentifierRef, ObjectIdentifier, SubjectPublicKeyInfoRef};

use super::{HmacSecret, PrivateKey, PublicKey};
use crate::base::encoding::{from_base64, from_base64url, to_base64};
use crate::base::json::Json;
use crate::base::text::decode_file;
use crate::{Code, Error, Result};

/// Ed25519, from RFC 8410.
const ALGORITHM: AlgorithmIdentifierRef<'static> =
    AlgorithmIdentifierRef { oid: ObjectIdentifier::new_unwrap("1.3.101.112"), parameters: None };
const SHORTEST_SECRET: usize = 32;
const MAX_KEY_FILE: usize = 64 << 10;

#[allow(clippy::large_enum_variant, reason = "it lives for one call")]
enum Material {
    Public([u8; 32]),
    Private(PrivateKey),
    /// Hex or raw bytes, which do not say whether they are a public or a private key.
    Either([u8; 32]),
}

fn refusal(problem: &str) -> Error {
    Error::new(Code::InvalidKey, problem)
}

impl PublicKey {
    /// Reads PEM, JWK, 64 hex digits or 32 raw bytes. A private key in PEM or JWK gives its public half.
    pub fn parse(file: &[u8]) -> Result<Self> {
        match read(file)? {
            Material::Private(key) => Ok(key.public()),
            Material::Public(bytes) | Material::Either(bytes) => Self::from_bytes(&bytes)
                .ok_or_else(|| refusal("These 32 bytes are no usable public key; they may be a private one")),
        }
    }

    /// The key as SPKI PEM.
    pub fn to_pem(&self) -> String {
        pem("PUBLIC KEY", public_to_der(&self.to_bytes()))
    }
}

impl PrivateKey {
    /// Reads PKCS#8 PEM, JWK, or the seed as 64 hex digits or 32 raw bytes.
    pub fn parse(file: &[u8]) -> Result<Self> {
        match read(file)? {
            Material::Private(key) => Ok(key),
            Material::Either(seed) => Ok(Self::from_seed(seed)),
            Material::Public(_) => Err(refusal("This is a public key, and signing needs the private one")),
        }
    }

    /// The key as PKCS#8 PEM.
    pub fn to_pem(&self) -> String {
        pem("PRIVATE KEY", private_to_der(self.0.as_bytes()))
    }
}

impl HmacSecret {
    /// Reads at least 64 hex digits.
    pub fn parse(file: &[u8]) -> Result<Self> {
        let secret = decode_file(file).ok().and_then(|text| hex::decode(text.trim()).ok());
        let secret = secret.ok_or_else(|| refusal("The HMAC secret is not an even number of hex digits"))?;
        Self::new(&secret)
            .filter(|_| secret.len() >= SHORTEST_SECRET)
            .ok_or_else(|| refusal("The HMAC secret is shorter than 64 hex digits"))
    }
}

/// Encoding 32 bytes cannot fail.
fn pem(label: &str, der: der::Result<Vec<u8>>) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", to_base64(&der.unwrap_or_default()))
}

fn public_to_der(key: &[u8]) -> der::Result<Vec<u8>> {
    SubjectPublicKeyInfoRef { algorithm: ALGORITHM, subject_public_key: BitStringRef::from_bytes(key)? }.to_der()
}

/// RFC 8410 wraps the seed in an octet string of its own, inside the one that PKCS#8 has.
fn private_to_der(seed: &[u8]) -> der::Result<Vec<u8>> {
    let wrapped = OctetStringRef::new(seed)?.to_der()?;
    PrivateKeyInfoRef::new(ALGORITHM, OctetStringRef::new(&wrapped)?).to_der()
}

fn public_from_der(der: &[u8]) -> Option<Material> {
    let info = SubjectPublicKeyInfoRef::from_der(der).ok().filter(|info| info.algorithm == ALGORITHM)?;
    info.subject_public_key.as_bytes()?.try_into().ok().map(Material::Public)
}

fn private_from_der(der: &[u8]) -> Option<Material> {
    let info = PrivateKeyInfoRef::from_der(der).ok().filter(|info| info.algorithm == ALGORITHM)?;
    let seed = <&OctetStringRef>::from_der(info.private_key.as_bytes()).ok()?;
    Some(Material::Private(PrivateKey::from_seed(seed.as_bytes().try_into().ok()?)))
}

fn read(file: &[u8]) -> Result<Material> {
    // Thirty-two bytes of plain text are a password or half of a hex key, not random bytes.
    let is_text = file.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    if let (Ok(bytes), false) = (file.try_into(), is_text) {
        return Ok(Material::Either(bytes));
    }
    let unknown = || refusal("The key is not PEM, JWK, 64 hex digits or 32 raw bytes");
    let text = decode_file(file).ok().filter(|_| file.len() <= MAX_KEY_FILE).ok_or_else(unknown)?;
    let text = text.trim();
    if text.starts_with("ssh-") || text.contains("BEGIN OPENSSH") {
        return Err(refusal("This is an OpenSSH key"));
    }
    if text.contains("-----BEGIN ") {
        return from_pem(text);
    }
    if text.starts_with('{') {
        return from_jwk(text);
    }
    let mut bytes = [0; 32];
    hex::decode_to_slice(text, &mut bytes).map(|()| Material::Either(bytes)).map_err(|_| unknown())
}

fn from_pem(text: &str) -> Result<Material> {
    let [_, label, body, _, _] = *text.split("-----").collect::<Vec<_>>() else {
        return Err(refusal("The PEM text does not hold exactly one whole key"));
    };
    if label.contains("ENCRYPTED") {
        return Err(refusal("The key is encrypted with a password"));
    }
    let der = from_base64(&body.split_whitespace().collect::<String>()).unwrap_or_default();
    public_from_der(&der)
        .or_else(|| private_from_der(&der))
        .ok_or_else(|| refusal("The PEM text is damaged, or holds another kind of key than Ed25519"))
}

fn from_jwk(text: &str) -> Result<Material> {
    let jwk = Json::parse(text.as_bytes()).map_err(|_| refusal("The JWK is not JSON"))?;
    let member = |name| from_base64url(jwk.text(name)).and_then(|bytes| <[u8; 32]>::try_from(bytes).ok());
    let public = member("x").filter(|_| jwk.text("kty") == "OKP" && jwk.text("crv") == "Ed25519");
    let public = public.ok_or_else(|| refusal("The JWK is not one Ed25519 key"))?;
    if jwk.get("d").is_none() {
        return Ok(Material::Public(public));
    }
    let private = member("d").map(PrivateKey::from_seed).filter(|key| key.public().to_bytes() == public);
    private.map(Material::Private).ok_or_else(|| refusal("The JWK's private half does not match its public one"))
}
