//! SHA-256, and the ways a digest is written.

use std::sync::OnceLock;

use sha2::{Digest, Sha256};

/// A SHA-256 from the runtime. It returns `None` for input that is quicker to hash here.
pub(crate) type FasterSha256 = fn(&[u8]) -> Option<[u8; 32]>;

/// Set by the wasm binding, because wasm cannot use the processor's SHA instructions and its runtime can.
pub(crate) static FASTER_SHA256: OnceLock<FasterSha256> = OnceLock::new();

pub(crate) fn sha256(bytes: &[u8]) -> [u8; 32] {
    FASTER_SHA256.get().and_then(|faster| faster(bytes)).unwrap_or_else(|| Sha256::digest(bytes).into())
}

pub(crate) fn sha256_hex(bytes: &[u8]) -> String {
    hex_after("", &sha256(bytes))
}

/// `sha256:` and the hex digest.
pub(crate) fn sha256_tagged(bytes: &[u8]) -> String {
    hex_after("sha256:", &sha256(bytes))
}

pub(crate) fn is_lower_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub(crate) fn is_tagged_digest(text: &str) -> bool {
    text.strip_prefix("sha256:").is_some_and(|digits| is_lower_hex(digits, 64))
}

/// `prefix`, then a digest in lower-case hex.
fn hex_after(prefix: &str, digest: &[u8; 32]) -> String {
    let mut digits = [0; 64];
    // Cannot fail: the buffer is exactly twice the digest.
    let _ = hex::encode_to_slice(digest, &mut digits);
    [prefix, str::from_utf8(&digits).unwrap_or_default()].concat()
}
