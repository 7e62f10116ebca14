//! Continues an existing log. If the end of the log does not verify, nothing is added to it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::checker::{self, Checker, Extensions, Settled};
use super::lines::{is_blank, is_line_end, records_in};
use super::record::{GENESIS, RecordKind};
use super::verdict::Flaw;
use super::writer::{LogWriter, Position};
use crate::{Code, Error, Result};

/// What the end of the file needs before the next line is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Ending {
    /// This many bytes are an unfinished line. Keep them elsewhere, and record a `recovery` in their place.
    pub torn: usize,
    /// The last record is whole but for its line feed.
    pub needs_line_feed: bool,
    /// The last record has members that no signature covers. The next line's link would make them look authentic, so
    /// record a `recovery` that says so.
    pub is_unsealed: bool,
}

fn unverified(flaw: Flaw) -> Error {
    Error::new(
        Code::LogUnverified,
        format!("The end of the log does not verify [{}]. {}", flaw.as_str(), flaw.in_words().trim_end_matches('.')),
    )
}

/// The whole records of a tail, and what follows them.
fn split_ending(tail: &[u8]) -> (&[u8], Ending) {
    let (finished, last) = tail.split_at(tail.iter().rposition(is_line_end).map_or(0, |end| end + 1));
    match records_in(last).next() {
        Some(line) if checker::read(line).is_err() => (finished, Ending { torn: last.len(), ..Ending::default() }),
        _ => (tail, Ending { needs_line_feed: !last.is_empty(), ..Ending::default() }),
    }
}

impl LogWriter {
    /// Continues a log from its last bytes, and verifies everything since its last checkpoint. Returns `None` if `tail`
    /// is too short for that: call again with more. `is_all` says that `tail` is the whole log.
    pub fn resume(&mut self, tail: &[u8], is_all: bool) -> Result<Option<Ending>> {
        let (whole, ending) = split_ending(tail);
        let first_end = whole.iter().position(is_line_end).filter(|_| !is_all);
        let whole = if is_all { whole } else { whole.get(first_end.unwrap_or(whole.len())..).unwrap_or_default() };
        let mut lines = Vec::new();
        for line in records_in(whole).rev() {
            lines.push(line);
            let record = checker::read(line).map_err(unverified)?;
            let link = record.link().unwrap_or_default();
            // If the last line is a checkpoint, go on to the checkpoint before it, so that the line that it links to is
            // verified too.
            if link == GENESIS || (lines.len() > 1 && matches!(record.kind, RecordKind::Checkpoint | RecordKind::Break))
            {
                return self
                    .absorb(Position { head: link.into(), ..Position::default() }, lines.into_iter().rev())
                    .map(|is_unsealed| Some(Ending { is_unsealed, ..ending }));
            }
        }
        if !is_all {
            return Ok(None);
        }
        // Older files may have been archived, and a rotated file of ours starts with a checkpoint.
        let start = match lines.as_slice() {
            [] if ending.torn == 0 || is_start_of_record(tail) => Position::default(),
            [only] => match checker::read(only).map_err(unverified)? {
                record if record.kind == RecordKind::Checkpoint => {
                    Position { head: record.link().unwrap_or_default().into(), ..Position::default() }
                }
                _ => return Err(unverified(Flaw::StartMissing)),
            },
            [] => return Err(unverified(Flaw::InvalidJson)),
            _ => return Err(unverified(Flaw::StartMissing)),
        };
        self.absorb(start, lines.into_iter()).map(|is_unsealed| Some(Ending { is_unsealed, ..ending }))
    }

    /// Takes in the bytes that other writers have added since this one last wrote or resumed.
    pub fn follow(&mut self, added: &[u8]) -> Result<Ending> {
        let (whole, ending) = split_ending(added);
        self.absorb_from_peers(records_in(whole)).map(|is_unsealed| Ending { is_unsealed, ..ending })
    }

    /// Each writer verified the line before its own, and signed that line's hash. So if the last line is by our own
    /// key and the links hold, no other signature needs checking. With many writers, that is most of the work.
    fn absorb_from_peers<'l>(&mut self, lines: impl Iterator<Item = &'l [u8]> + Clone) -> Result<bool> {
        let mut position = self.position.clone();
        let mut last = None;
        let follows = |line| {
            let Ok(record) = checker::read(line) else { return false };
            let is_plain = record.link().unwrap_or_default() == position.head && record.successor().is_none();
            position.advance(&record, line);
            last = Some(record);
            is_plain
        };
        if lines.clone().all(follows) && last.is_some_and(|record| self.is_own_and_sealed(&record)) {
            self.position = position;
            return Ok(false);
        }
        self.absorb(self.position.clone(), lines)
    }

    /// Returns whether the last line has parts that its signature does not cover.
    fn absorb<'l>(&mut self, mut position: Position, lines: impl Iterator<Item = &'l [u8]>) -> Result<bool> {
        let mut checker = Checker::new(self.accepted.clone());
        let mut retired = self.retired.clone();
        let settle = |checker: &mut Checker| {
            let Settled { bad_lines, signers } = checker.settle(&BTreeSet::new());
            if bad_lines.is_empty() { Ok(signers) } else { Err(unverified(Flaw::SignatureInvalid)) }
        };
        let mut is_unsealed = false;
        for line in lines {
            let record = checker::read(line).map_err(unverified)?;
            let successor = record.successor();
            if checker.count(line) || successor.is_some() {
                settle(&mut checker)?;
            }
            is_unsealed =
                checker.check(&record, 0).map_err(unverified)? == Extensions::Absent || record.has_unsigned_members();
            if record.link().unwrap_or_default() != position.head {
                return Err(unverified(Flaw::LinkMismatch));
            }
            if let Some(successor) = successor {
                retired.extend(settle(&mut checker)?);
                checker.trust(successor);
            }
            position.advance(&record, line);
        }
        settle(&mut checker)?;
        (self.position, self.accepted, self.retired) = (position, checker.keys, retired);
        Ok(is_unsealed)
    }
}

/// Whether a text starts as a record does. A file that holds only one unfinished line is repaired only then; otherwise
/// it may not be a log, and must be left alone.
fn is_start_of_record(text: &[u8]) -> bool {
    !is_blank(text) && text.iter().zip(br#"{"id":""#).all(|(byte, expected)| byte == expected)
}
