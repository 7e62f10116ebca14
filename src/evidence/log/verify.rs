//! Verifies a log in pieces of any size, across rotated files given in any order.

use super::checker::{self, Checker};
use super::compact::write_compact;
use super::lines::{LineReader, records_in};
use super::record::GENESIS;
use super::segment::{Mark, Segment};
use super::verdict::{Flaw, LogVerdict, MAX_REMARKS, Remark};
use super::writer::escape_line_separators;
use crate::base::hash::{is_lower_hex, sha256_hex};
use crate::base::json::{Raw, Writer};
use crate::base::text::decode_file;
use crate::evidence::keys::Keyring;
use crate::{Code, Error, Result};

/// Give it each file's bytes with [`LogVerifier::push`] and [`LogVerifier::end_file`], then call
/// [`LogVerifier::finish`]. Memory does not grow with a sound log.
pub struct LogVerifier {
    checker: Checker,
    reader: LineReader,
    current: Segment,
    files: Vec<Segment>,
    /// The hashes that identify the head that the user kept. The list is empty if a head was given and is not valid.
    heads: Option<Vec<String>>,
}

impl LogVerifier {
    /// `head` is a saved file that holds a record from [`last_record`], or that record's hash.
    pub fn new(keys: Keyring, head: Option<&[u8]>) -> Result<Self> {
        if keys.public.is_empty() && keys.secrets.is_empty() {
            return Err(Error::new(Code::InvalidArgument, "A log cannot be verified without a key"));
        }
        let mut checker = Checker::new(keys);
        let heads = head.map(|file| head_hashes(file, &mut checker).unwrap_or_default());
        Ok(Self { checker, reader: LineReader::default(), current: Segment::default(), files: Vec::new(), heads })
    }

    /// Takes the next bytes of the current file. Returns false once the file has so many problems that the rest of it
    /// is ignored.
    pub fn push(&mut self, piece: &[u8]) -> bool {
        let heads = self.heads.as_deref().unwrap_or_default();
        self.reader.push(piece, &mut |line| self.current.add(line, &mut self.checker, heads));
        !self.current.has_given_up()
    }

    /// Ends the current file.
    pub fn end_file(&mut self) {
        let heads = self.heads.as_deref().unwrap_or_default();
        std::mem::take(&mut self.reader).finish(&mut |line| self.current.add(line, &mut self.checker, heads));
        self.current.settle_signatures(&mut self.checker);
        self.files.push(std::mem::take(&mut self.current));
    }

    /// The verdict on the files that have been ended.
    pub fn finish(&self) -> LogVerdict {
        let mut walk = Walk::default();
        let order = chain_order(&self.files);
        for (file, segment) in &order {
            walk.join(*file, segment);
        }
        let nothing = Segment::default();
        let (file, last) = order.last().copied().unwrap_or((0, &nothing));
        let at_end = |flaw| Remark { file, line: last.last_line.max(1), flaw };
        let head_is_last = last.head_line == Some(last.last_line);
        let Walk { mut problems, mut warnings, .. } = walk;
        problems.truncate(MAX_REMARKS);
        warnings.truncate(MAX_REMARKS);

        let stopped = order.iter().find(|(_, segment)| segment.has_given_up());
        problems.extend(stopped.map(|(file, segment)| Remark {
            file: *file,
            line: segment.lines,
            flaw: Flaw::TooManyProblems,
        }));
        problems.extend(order.is_empty().then(|| at_end(Flaw::EmptyLog)));
        match &self.heads {
            Some(hashes) if hashes.is_empty() => problems.push(at_end(Flaw::HeadInvalid)),
            Some(_) if self.files.iter().all(|segment| segment.head_line.is_none()) => {
                problems.push(at_end(Flaw::HeadMissing))
            }
            _ if !head_is_last => warnings.push(at_end(Flaw::TailUnchecked)),
            _ => {}
        }
        warnings.extend(last.ends_in_break.then(|| at_end(Flaw::BreakAtEnd)));
        warnings.extend((last.ends_unsigned && !head_is_last).then(|| at_end(Flaw::UnsignedMembers)));
        let records = self.files.iter().map(|segment| segment.records).sum();
        LogVerdict { ok: problems.is_empty(), records, head: last.last_hash.clone(), problems, warnings }
    }
}

/// The last whole record in the end of a log, to keep elsewhere as its head. Its signature is not checked.
pub fn last_record(tail: &[u8]) -> Option<&[u8]> {
    // The very last line may be one that a writer has not finished.
    records_in(tail)
        .rev()
        .take(2)
        .find(|line| checker::read(line).is_ok_and(|record| record.get("attestation").is_some()))
}

/// The hashes that identify a kept head. A formatter may have changed the saved record, so it is also hashed in the
/// form that log writers use.
fn head_hashes(file: &[u8], checker: &mut Checker) -> Option<Vec<String>> {
    let text = decode_file(file).ok()?;
    let text = text.trim();
    if is_lower_hex(text, 64) {
        return Some(vec![text.to_owned()]);
    }
    let record = checker::read(text.as_bytes()).ok()?;
    let outcome = checker.check(&record, 0);
    if !checker.bad_signatures().is_empty() || outcome.is_err() {
        return None;
    }
    let in_order = record.kind.written_members().chain(["attestation"]);
    let in_order: Vec<String> =
        in_order.filter_map(|name| Some(format!("\"{name}\":{}", record.members.get(name)?.text()))).collect();
    let mut hashes = vec![sha256_hex(text.as_bytes())];
    for form in [text, &format!("{{{}}}", in_order.join(","))] {
        let mut writer = Writer::default();
        write_compact(&mut writer, Raw::new(form), true).ok()?;
        let compact = writer.into_text();
        hashes.extend([&*escape_line_separators(&compact), &compact].map(|line| sha256_hex(line.as_bytes())));
    }
    Some(hashes)
}

/// The files that hold records, each after the one that it links to; where no link helps, the oldest comes next.
fn chain_order(files: &[Segment]) -> Vec<(usize, &Segment)> {
    let mut rest: Vec<(usize, &Segment)> =
        files.iter().enumerate().filter(|(_, segment)| segment.records > 0).collect();
    let mut order = Vec::new();
    let mut head = Some(GENESIS);
    let rank = |segment: &'_ Segment, head| {
        segment.start.as_ref().map(|start| (start.link.as_deref() != head, start.timestamp.clone()))
    };
    while let Some((next, _)) = rest.iter().enumerate().min_by_key(|(_, (_, segment))| rank(segment, head).ok_or(())) {
        let (file, segment) = rest.remove(next);
        head = segment.last_hash.as_deref();
        order.push((file, segment));
    }
    order
}

/// Follows the log from file to file. It checks the link at the start of each file, and the checkpoints' counts.
#[derive(Default)]
struct Walk<'s> {
    problems: Vec<Remark>,
    warnings: Vec<Remark>,
    head: Option<&'s str>,
    sequence: u64,
    count: u64,
    /// The number of lines so far. A writer that miscounts after a restart cannot claim more than this.
    lines: u64,
    ours: bool,
    /// Records are known to be missing, so the next count cannot be judged.
    has_gap: bool,
    warned_of_extensions: bool,
}

impl<'s> Walk<'s> {
    fn join(&mut self, file: usize, segment: &'s Segment) {
        let mut problems = std::collections::BTreeSet::new();
        problems.extend(segment.problems.iter().copied());
        if let Some(start) = segment.start.as_ref().filter(|start| start.link.as_deref() != self.head.or(Some(GENESIS)))
        {
            problems.insert((start.line, if start.is_break { Flaw::BreakUnmatched } else { Flaw::StartMissing }));
        }
        let mut from = 0;
        for mark in &segment.marks {
            self.has_gap |= problems.range((from, Flaw::EmptyLog)..(mark.line + 1, Flaw::EmptyLog)).next().is_some();
            from = mark.run.last_line + 1;
            match self.pass(mark) {
                Some(Flaw::ChainBreak) if problems.contains(&(mark.line, Flaw::BreakUnmatched)) => {}
                Some(Flaw::CountMismatch) => drop(problems.insert((mark.line, Flaw::CountMismatch))),
                Some(flaw) => self.warnings.push(Remark { file, line: mark.line, flaw }),
                None => {}
            }
            self.sequence += mark.run.checkpoints;
            self.count += mark.run.records;
            self.lines += mark.run.checkpoints + mark.run.records;
        }
        self.has_gap |= problems.last().is_some_and(|(line, _)| *line >= from);
        self.count += segment.records_after_marks;
        self.lines += segment.records_after_marks;
        self.ours = segment.ours.unwrap_or(self.ours);
        self.head = segment.last_hash.as_deref();
        if let Some(line) = segment.first_absent_extensions.filter(|_| !self.warned_of_extensions) {
            self.warned_of_extensions = true;
            self.warnings.push(Remark { file, line, flaw: Flaw::ExtensionsAbsent });
        }
        self.problems.extend(problems.into_iter().map(|(line, flaw)| Remark { file, line, flaw }));
    }

    /// Counting goes on from what a checkpoint claims, so that one miscount is reported once.
    fn pass(&mut self, mark: &Mark) -> Option<Flaw> {
        let expected = (self.sequence + 1, self.count + mark.records_before);
        let lines_before = self.lines + mark.records_before;
        self.lines = lines_before + 1;
        let has_gap = std::mem::take(&mut self.has_gap);
        let Some(claim) = mark.claim else {
            (self.sequence, self.count) = (0, 0);
            return Some(Flaw::ChainBreak);
        };
        (self.sequence, self.count) = (claim.0.unwrap_or(expected.0), claim.1.unwrap_or(expected.1));
        if has_gap || claim == (Some(expected.0), Some(expected.1)) {
            return None;
        }
        // On a restart, mcp-audit-gateway counts the lines in the log's last 8 KiB, or takes an old count from its
        // state file.
        let is_within_reach =
            |claimed: Option<u64>| claimed.is_some_and(|claimed| (1..=lines_before).contains(&claimed));
        let may_be_restart =
            !mark.after_ours.unwrap_or(self.ours) && is_within_reach(claim.0) && is_within_reach(claim.1);
        Some(if may_be_restart { Flaw::RestartMiscount } else { Flaw::CountMismatch })
    }
}
