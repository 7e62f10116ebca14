//! Checks one file of a log by itself. Checks that depend on earlier files are left to `walk.rs`, with the facts that
//! they need.

use std::collections::{BTreeMap, BTreeSet};

use super::checker::{self, Checker, Extensions, SignerId};
use super::lines::{BYTE_ORDER_MARK, is_blank};
use super::record::{Record, RecordKind};
use super::verdict::{Flaw, MAX_REMARKS};
use crate::base::hash::sha256_hex;
use crate::evidence::keys::PublicKey;

/// A checkpoint or a break, and what lies between it and the one before.
pub(super) struct Mark {
    pub line: u64,
    /// Calls and drift records since the last mark or the start of the file.
    pub records_before: u64,
    /// Whether the last call before it, in this file, was written by defseal.
    pub after_ours: Option<bool>,
    /// A checkpoint's sequence and count; nothing for a break.
    pub claim: Option<(Option<u64>, Option<u64>)>,
    pub run: Run,
}

/// The checkpoints after a mark whose counts are correct. Only their totals are kept, so that memory does not grow with
/// the log.
#[derive(Default)]
pub(super) struct Run {
    pub checkpoints: u64,
    pub records: u64,
    pub last_line: u64,
}

impl Mark {
    fn next_claim(&self, records: u64) -> Option<(Option<u64>, Option<u64>)> {
        let (sequence, count) = self.claim?;
        Some((Some(sequence? + self.run.checkpoints + 1), Some(count? + self.run.records + records)))
    }
}

pub(super) struct Start {
    pub line: u64,
    pub link: Option<String>,
    pub is_break: bool,
    pub timestamp: String,
}

#[derive(Default)]
pub(super) struct Segment {
    pub lines: u64,
    pub records: u64,
    /// Unset if the first line cannot be read.
    pub start: Option<Start>,
    pub last_hash: Option<String>,
    pub last_line: u64,
    pub ends_in_break: bool,
    pub ends_unsigned: bool,
    pub marks: Vec<Mark>,
    pub records_after_marks: u64,
    pub ours: Option<bool>,
    /// The line of each hash that was sought and found.
    pub found: BTreeMap<String, u64>,
    pub signers: BTreeSet<SignerId>,
    /// The keys that have handed the log over in this file.
    pub retired: BTreeSet<SignerId>,
    pub lost_records_at: Vec<u64>,
    pub first_absent_extensions: Option<u64>,
    pub problems: Vec<(u64, Flaw)>,
}

impl Segment {
    pub fn has_given_up(&self) -> bool {
        self.problems.len() >= MAX_REMARKS
    }

    /// Takes one line, and notes it if its hash is `sought`. A line that `is_vouched` for has passed the checker's
    /// tests elsewhere.
    pub fn add(&mut self, line: Option<&[u8]>, checker: &mut Checker, sought: &BTreeSet<String>, is_vouched: bool) {
        if self.has_given_up() {
            return;
        }
        self.lines += 1;
        let line = line.map(|line| line.strip_prefix(BYTE_ORDER_MARK).filter(|_| self.lines == 1).unwrap_or(line));
        if line.is_some_and(is_blank) {
            return;
        }
        (self.ends_in_break, self.ends_unsigned) = (false, false);
        match line.ok_or(Flaw::LineTooLong).and_then(checker::read) {
            Ok(record) => self.add_record(&record, checker, is_vouched),
            Err(flaw) => {
                self.problems.push((self.lines, flaw));
                self.records_after_marks += 1;
            }
        }
        let hash = sha256_hex(line.unwrap_or_default());
        if sought.contains(&hash) {
            self.found.insert(hash.clone(), self.lines);
        }
        (self.last_hash, self.last_line) = (Some(hash), self.lines);
        self.records += 1;
        if checker.count(line.unwrap_or_default()) {
            self.settle_signatures(checker);
        }
    }

    /// Returns the keys that made those signatures.
    pub fn settle_signatures(&mut self, checker: &mut Checker) -> BTreeSet<SignerId> {
        let settled = checker.settle(&self.retired);
        self.problems.extend(settled.bad_lines.into_iter().map(|line| (line, Flaw::SignatureInvalid)));
        self.signers.extend(&settled.signers);
        settled.signers
    }

    /// Its signature is verified at once and alone, since the lines after it need the outcome.
    fn check_handover(
        &mut self,
        record: &Record<'_>,
        checker: &mut Checker,
        next: PublicKey,
    ) -> Result<Extensions, Flaw> {
        self.settle_signatures(checker);
        let extensions = checker.check(record, self.lines)?;
        if let Some(signer) = self.settle_signatures(checker).pop_first() {
            self.retired.insert(signer);
            checker.trust(next);
        }
        Ok(extensions)
    }

    fn add_record(&mut self, record: &Record<'_>, checker: &mut Checker, is_vouched: bool) {
        let line = self.lines;
        if record.reports_lost_records() && self.lost_records_at.len() < MAX_REMARKS {
            self.lost_records_at.push(line);
        }
        let outcome = match record.successor() {
            Some(next) => self.check_handover(record, checker, next),
            None if is_vouched => Ok(Extensions::of(record)),
            None => checker.check(record, line),
        };
        match outcome {
            Err(flaw) => self.problems.push((line, flaw)),
            Ok(_) if record.kind != RecordKind::Call => {}
            Ok(extensions) => {
                self.ours = Some(extensions == Extensions::Ours);
                self.first_absent_extensions =
                    self.first_absent_extensions.or((extensions == Extensions::Absent).then_some(line));
            }
        }

        let is_break = record.kind == RecordKind::Break;
        if self.records == 0 {
            let timestamp = record.text("timestamp").unwrap_or_default().into();
            self.start = Some(Start { line, link: record.link().map(Into::into), is_break, timestamp });
        } else if record.link().as_deref() != self.last_hash.as_deref() {
            self.problems.push((line, if is_break { Flaw::BreakUnmatched } else { Flaw::LinkMismatch }));
        }
        (self.ends_in_break, self.ends_unsigned) = (is_break, record.has_unsigned_members());

        if is_break || record.kind == RecordKind::Checkpoint {
            let claim = (!is_break).then(|| (record.number("sequence"), record.number("recordCount")));
            let records_before = std::mem::take(&mut self.records_after_marks);
            match self.marks.last_mut().filter(|last| claim.is_some() && claim == last.next_claim(records_before)) {
                Some(Mark { run, .. }) => {
                    *run =
                        Run { checkpoints: run.checkpoints + 1, records: run.records + records_before, last_line: line }
                }
                None => {
                    let run = Run { last_line: line, ..Run::default() };
                    self.marks.push(Mark { line, records_before, after_ours: self.ours, claim, run });
                }
            }
        } else {
            self.records_after_marks += 1;
        }
    }
}
