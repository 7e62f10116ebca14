//! Verifies a log in pieces of any size, across rotated files given in any order.

use std::collections::BTreeSet;

use super::checker::{self, Checker};
use super::head::Head;
use super::lines::{LineReader, is_blank, is_line_end};
use super::record::Record;
use super::segment::Segment;
use super::verdict::LogVerdict;
use super::walk::judge;
use crate::evidence::keys::{Keyring, PublicKey};
use crate::{Code, Error, Result};

/// Give it each file's bytes with [`LogVerifier::push`] and [`LogVerifier::end_file`], then call
/// [`LogVerifier::finish`]. Memory does not grow with a sound log.
///
/// A key that the log hands over to counts from there on. So give the files of such a log oldest first, or all its keys.
pub struct LogVerifier {
    pub(super) checker: Checker,
    reader: LineReader,
    current: Segment,
    pub(super) files: Vec<Segment>,
    heads: Vec<Head>,
    /// The hashes whose lines are noted.
    pub(super) sought: BTreeSet<String>,
}

pub(super) fn require_key(keys: &Keyring) -> Result<()> {
    if keys.public.is_empty() && keys.secrets.is_empty() {
        return Err(Error::new(Code::InvalidArgument, "A log cannot be verified without a key"));
    }
    Ok(())
}

impl LogVerifier {
    /// `head` is a saved file that holds a record from [`last_record`](super::last_record), or that record's hash.
    pub fn new(keys: Keyring, head: Option<&[u8]>) -> Result<Self> {
        require_key(&keys)?;
        let heads: Vec<Head> = head.map(Head::read).into_iter().collect();
        let sought = heads.iter().flat_map(|head| head.hashes.clone()).collect();
        let (reader, current) = Default::default();
        Ok(Self { checker: Checker::new(keys), reader, current, files: Vec::new(), heads, sought })
    }

    /// Takes the next bytes of the current file. Returns false once the file has so many problems that the rest of it
    /// is ignored.
    pub fn push(&mut self, piece: &[u8]) -> bool {
        self.push_lines(piece, false)
    }

    /// The public keys that count at this point of the log, to give to [`vouch`].
    pub fn public_keys(&self) -> Vec<PublicKey> {
        self.checker.keys.public.iter().filter(|key| !self.current.retired.contains(&key.to_bytes())).copied().collect()
    }

    /// As [`LogVerifier::push`], with the same verdict, for a piece for which [`vouch`] has returned `signer`.
    pub fn push_vouched(&mut self, piece: &[u8], signer: &PublicKey) -> bool {
        let still_counts = self.public_keys().iter().any(|key| key.to_bytes() == signer.to_bytes());
        let is_vouched = still_counts && self.reader.is_at_line_start();
        if is_vouched {
            self.current.signers.insert(signer.to_bytes());
        }
        self.push_lines(piece, is_vouched)
    }

    fn push_lines(&mut self, piece: &[u8], is_vouched: bool) -> bool {
        self.reader.push(piece, &mut |line| self.current.add(line, &mut self.checker, &self.sought, is_vouched));
        !self.current.has_given_up()
    }

    /// Ends the current file.
    pub fn end_file(&mut self) {
        std::mem::take(&mut self.reader)
            .finish(&mut |line| self.current.add(line, &mut self.checker, &self.sought, false));
        self.current.settle_signatures(&mut self.checker);
        self.files.push(std::mem::take(&mut self.current));
    }

    /// The verdict on the files that have been ended.
    pub fn finish(&self) -> LogVerdict {
        judge(&self.files.iter().collect::<Vec<_>>(), &self.heads, &self.checker.keys)
    }
}

/// The costly part of verifying, which another thread can do. Returns the key if `piece` is whole lines, that one key
/// signed them all, and none has a fault of its own. Anything less is left for the verifier to find and report.
pub fn vouch(keys: Vec<PublicKey>, piece: &[u8]) -> Option<PublicKey> {
    piece.last().filter(|byte| is_line_end(byte))?;
    let mut checker = Checker::new(Keyring { public: keys, secrets: Vec::new() });
    let mut is_sound = true;
    LineReader::default().push(piece, &mut |line| {
        let passes = |record: Record<'_>| record.successor().is_none() && checker.check(&record, 0).is_ok();
        is_sound = is_sound && line.is_some_and(|line| is_blank(line) || checker::read(line).is_ok_and(passes));
    });
    let settled = Some(checker.settle(&BTreeSet::new())).filter(|settled| is_sound && settled.bad_lines.is_empty())?;
    PublicKey::from_bytes(settled.signers.first().filter(|_| settled.signers.len() == 1)?)
}
