//! The checks that need only one line: its form, its extensions and its signature.

use super::record::{Record, RecordKind, extensions_digest};
use super::verdict::Flaw;
use crate::Code;
use crate::base::hash::is_lower_hex;
use crate::base::json::Writer;
use crate::evidence::keys::{Keyring, SignatureBatch};

/// The member of `extensions` that marks a record as written by defseal. Its value is the version of the other members.
pub(super) const OUR_MARK: &str = "defseal";

/// The state of the `extensions` of a line that passed its checks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extensions {
    None,
    /// The record has an `extensionsDigest`, but no `extensions` to compare it with.
    Absent,
    Foreign,
    Ours,
}

pub(super) fn read(line: &[u8]) -> Result<Record<'_>, Flaw> {
    Record::read(line).map_err(|fault| match fault.code() {
        Code::DuplicateKey => Flaw::DuplicateKey,
        _ if str::from_utf8(line).is_err() || line.get(..2).is_some_and(|start| start.contains(&0)) => Flaw::NotUtf8,
        _ => Flaw::InvalidJson,
    })
}

pub(super) struct Checker {
    keys: Keyring,
    batch: SignatureBatch<u64>,
    scratch: Writer<'static>,
}

impl Checker {
    pub fn new(keys: Keyring) -> Self {
        Self { keys, batch: SignatureBatch::new(), scratch: Writer::default() }
    }

    /// Checks one line. An Ed25519 signature is not verified yet, but queued under `line` for a batch;
    /// [`Checker::bad_signatures`] gives the result.
    pub fn check(&mut self, record: &Record<'_>, line: u64) -> Result<Extensions, Flaw> {
        let signature = record.get("attestation").filter(|text| text.text() != "\"\"").ok_or(Flaw::SignatureMissing)?;
        record.write_signing_bytes(&mut self.scratch).map_err(|_| Flaw::Unsignable)?;
        let digits = signature.as_str().unwrap_or_default();
        let mut bytes = [0; 64];
        if is_lower_hex(&digits, 128) && hex::decode_to_slice(&*digits, &mut bytes).is_ok() {
            self.batch.push(&self.scratch.bytes, &bytes, line);
        } else {
            let tag =
                hex::decode(&*digits).ok().filter(|_| is_lower_hex(&digits, 64)).ok_or(Flaw::SignatureMalformed)?;
            if !self.keys.secrets.iter().any(|secret| secret.verifies(&self.scratch.bytes, &tag)) {
                return Err(Flaw::SignatureInvalid);
            }
        }
        self.check_extensions(record)
    }

    fn check_extensions(&mut self, record: &Record<'_>) -> Result<Extensions, Flaw> {
        let (RecordKind::Call, Some(signed)) = (record.kind, record.get("extensionsDigest")) else {
            return Ok(Extensions::None);
        };
        let Some(extensions) = record.members.get("extensions") else { return Ok(Extensions::Absent) };
        let extensions = extensions.parse().map_err(|_| Flaw::ExtensionsMismatch)?;
        let digest = extensions_digest(&extensions, &mut self.scratch).map_err(|_| Flaw::ExtensionsMismatch)?;
        if signed.as_str().is_none_or(|signed| signed != digest) {
            return Err(Flaw::ExtensionsMismatch);
        }
        Ok(if extensions.get(OUR_MARK).is_some() { Extensions::Ours } else { Extensions::Foreign })
    }

    pub fn is_full(&self) -> bool {
        self.batch.is_full()
    }

    /// The lines queued so far whose signatures fail.
    pub fn bad_signatures(&mut self) -> Vec<u64> {
        self.batch.drain_failures(&self.keys.public)
    }
}
