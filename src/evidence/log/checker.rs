//! The checks that need only one line: its form, its extensions and its signature.

use std::collections::BTreeSet;

use super::record::{Record, RecordKind, extensions_digest};
use super::verdict::Flaw;
use crate::Code;
use crate::base::hash::is_lower_hex;
use crate::base::json::Writer;
use crate::evidence::keys::{Keyring, PublicKey, SignatureBatch};

/// The member of `extensions` that marks a record as written by defseal. Its value is the version of the other members.
pub(super) const OUR_MARK: &str = "defseal";
/// Signatures are checked together after this many lines, or bytes. A larger batch takes no less time for each.
const BATCH_LINES: usize = 4096;
const BATCH_BYTES: usize = 4 << 20;

/// A public key's bytes, or an HMAC secret's fingerprint.
pub(super) type SignerId = [u8; 32];

/// The state of the `extensions` of a line that passed its checks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extensions {
    None,
    /// The record has an `extensionsDigest`, but no `extensions` to compare it with.
    Absent,
    Foreign,
    Ours,
}

impl Extensions {
    /// As the record claims it, whether or not its digest holds.
    pub fn of(record: &Record<'_>) -> Self {
        match record.members.get("extensions") {
            _ if record.kind != RecordKind::Call || record.get("extensionsDigest").is_none() => Self::None,
            None => Self::Absent,
            Some(given) if given.members_unchecked().is_ok_and(|members| members.get(OUR_MARK).is_some()) => Self::Ours,
            Some(_) => Self::Foreign,
        }
    }
}

pub(super) fn read(line: &[u8]) -> Result<Record<'_>, Flaw> {
    Record::read(line).map_err(|fault| match fault.code() {
        Code::DuplicateKey => Flaw::DuplicateKey,
        _ if str::from_utf8(line).is_err() || line.get(..2).is_some_and(|start| start.contains(&0)) => Flaw::NotUtf8,
        _ => Flaw::InvalidJson,
    })
}

/// The outcome of the signatures that were queued.
pub(super) struct Settled {
    pub bad_lines: Vec<u64>,
    pub signers: BTreeSet<SignerId>,
}

pub(super) struct Checker {
    pub keys: Keyring,
    batch: SignatureBatch<u64>,
    hmac_signers: BTreeSet<SignerId>,
    /// The lines and bytes since the signatures were last settled.
    unsettled: (usize, usize),
    scratch: Writer<'static>,
}

impl Checker {
    pub fn new(keys: Keyring) -> Self {
        let (batch, scratch) = (SignatureBatch::new(), Writer::default());
        Self { keys, batch, hmac_signers: BTreeSet::new(), unsettled: (0, 0), scratch }
    }

    pub fn trust(&mut self, key: PublicKey) {
        if self.keys.public.iter().all(|known| known.to_bytes() != key.to_bytes()) {
            self.keys.public.push(key);
        }
    }

    /// Checks one line. An Ed25519 signature is not verified yet, but queued under `line` for a batch;
    /// [`Checker::settle`] gives the result.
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
            let secret = self.keys.secrets.iter().find(|secret| secret.verifies(&self.scratch.bytes, &tag));
            self.hmac_signers.insert(secret.ok_or(Flaw::SignatureInvalid)?.fingerprint());
        }
        self.check_extensions(record)
    }

    pub fn check_extensions(&mut self, record: &Record<'_>) -> Result<Extensions, Flaw> {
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

    /// Counts a line, checked or not, and returns whether it is time to settle. So batches end at the same lines,
    /// whoever did the checking.
    pub fn count(&mut self, line: &[u8]) -> bool {
        self.unsettled = (self.unsettled.0 + 1, self.unsettled.1 + line.len());
        self.unsettled.0 >= BATCH_LINES || self.unsettled.1 >= BATCH_BYTES
    }

    /// Verifies the signatures that are queued. The `retired` keys no longer count.
    pub fn settle(&mut self, retired: &BTreeSet<SignerId>) -> Settled {
        self.unsettled = (0, 0);
        let keys: Vec<_> = self.keys.public.iter().filter(|key| !retired.contains(&key.to_bytes())).copied().collect();
        let (bad_lines, signers) = self.batch.drain(&keys);
        let signers = signers.into_iter().map(PublicKey::to_bytes).chain(std::mem::take(&mut self.hmac_signers));
        Settled { bad_lines, signers: signers.collect() }
    }

    /// Whether every queued signature holds.
    pub fn all_signed(&mut self) -> bool {
        self.settle(&BTreeSet::new()).bad_lines.is_empty()
    }
}
