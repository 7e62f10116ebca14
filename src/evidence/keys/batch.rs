//! Checks many Ed25519 signatures at once, under the ZIP-215 rules, by which a batch and a single check always agree.

use std::collections::BTreeSet;
use std::ops::Range;

use ed25519_zebra::{Signature, batch};
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;

use super::PublicKey;
use crate::base::hash::sha256;

/// A batch that fails is split into this many parts, which are checked again. Fewer signatures than this are checked
/// one by one.
const PARTS: usize = 16;

/// Signed messages, each with a tag by which the caller knows it.
pub(crate) struct SignatureBatch<T> {
    /// Each signature, then its message.
    transcript: Vec<u8>,
    entries: Vec<(Range<usize>, T)>,
    /// The key that verified last. A log changes keys rarely.
    likely_key: usize,
    signers: BTreeSet<usize>,
}

impl<T: Copy> SignatureBatch<T> {
    pub fn new() -> Self {
        Self { transcript: Vec::new(), entries: Vec::new(), likely_key: 0, signers: BTreeSet::new() }
    }

    pub fn push(&mut self, message: &[u8], signature: &[u8; 64], tag: T) {
        let start = self.transcript.len();
        self.transcript.extend_from_slice(signature);
        self.transcript.extend_from_slice(message);
        self.entries.push((start..self.transcript.len(), tag));
    }

    /// Empties the batch. Returns the tags of the messages that none of the keys signed, and the keys that signed any.
    pub fn drain(&mut self, keys: &[PublicKey]) -> (Vec<T>, Vec<PublicKey>) {
        let entries = std::mem::take(&mut self.entries);
        let mut failures = Vec::new();
        self.sift(&entries, keys, &mut failures);
        self.transcript.clear();
        (failures, std::mem::take(&mut self.signers).into_iter().filter_map(|index| keys.get(index).copied()).collect())
    }

    fn signed(&self, place: &Range<usize>) -> Option<(Signature, &[u8])> {
        let (signature, message) = self.transcript.get(place.clone())?.split_first_chunk()?;
        Some((Signature::from_bytes(signature), message))
    }

    fn sift(&mut self, entries: &[(Range<usize>, T)], keys: &[PublicKey], failures: &mut Vec<T>) {
        let mut rest = entries;
        // Check the first signature alone. That finds the key that signed it, under which the rest are tried as a
        // batch.
        while let Some(((place, tag), others)) = rest.split_first() {
            rest = others;
            if !self.verify_one(place, keys) {
                failures.push(*tag);
            } else if rest.len() >= PARTS {
                if !keys.get(self.likely_key).is_some_and(|key| self.verify_all(rest, key)) {
                    rest.chunks(rest.len().div_ceil(PARTS)).for_each(|part| self.sift(part, keys, failures));
                }
                return;
            }
        }
    }

    fn verify_one(&mut self, place: &Range<usize>, keys: &[PublicKey]) -> bool {
        let Some((signature, message)) = self.signed(place) else { return false };
        let in_turn = keys.iter().enumerate().cycle().skip(self.likely_key).take(keys.len());
        let found = in_turn.into_iter().find(|(_, key)| key.0.verify(&signature, message).is_ok());
        let Some((index, _)) = found else { return false };
        self.likely_key = index;
        self.signers.insert(index);
        true
    }

    fn verify_all(&self, entries: &[(Range<usize>, T)], key: &PublicKey) -> bool {
        let mut verifier = batch::Verifier::new();
        for (place, _) in entries {
            let Some((signature, message)) = self.signed(place) else { return false };
            verifier.queue((key.0.into(), signature, message));
        }
        // The batch's weights must be unpredictable to whoever chose the signatures. Deriving them from a hash of the
        // whole batch achieves that without a source of randomness.
        let lengths: Vec<u8> = entries.iter().flat_map(|(place, _)| (place.end as u64).to_le_bytes()).collect();
        let seed = sha256(&[key.to_bytes(), sha256(&self.transcript), sha256(&lengths)].concat());
        verifier.verify(ChaCha20Rng::from_seed(seed)).is_ok()
    }
}
