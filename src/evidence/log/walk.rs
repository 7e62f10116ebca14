//! Puts the files of a log in order, and gives the verdict on them as a whole.

use std::collections::BTreeSet;

use super::checker::SignerId;
use super::head::Head;
use super::record::GENESIS;
use super::segment::{Mark, Segment};
use super::verdict::{Flaw, LogVerdict, MAX_REMARKS, Remark};
use crate::evidence::keys::Keyring;

/// `keys` are those that were given, and those that the log handed over to.
pub(super) fn judge(files: &[&Segment], heads: &[Head], keys: &Keyring) -> LogVerdict {
    let mut walk = Walk::default();
    let order = chain_order(files);
    for (file, segment) in &order {
        walk.join(*file, segment);
    }
    let nothing = Segment::default();
    let (file, last) = order.last().copied().unwrap_or((0, &nothing));
    let at_end = |flaw| Remark { file, line: last.last_line.max(1), flaw };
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
    let (valid, invalid): (Vec<&Head>, Vec<&Head>) = heads.iter().partition(|head| head.is_valid(keys));
    let is_missing = valid.iter().any(|head| files.iter().all(|segment| head.line_in(segment).is_none()));
    let head_is_last = valid.iter().any(|head| head.line_in(last) == Some(last.last_line));
    problems.extend((!invalid.is_empty()).then(|| at_end(Flaw::HeadInvalid)));
    problems.extend(is_missing.then(|| at_end(Flaw::HeadMissing)));
    warnings.extend((invalid.is_empty() && !is_missing && !head_is_last).then(|| at_end(Flaw::TailUnchecked)));
    warnings.extend(last.ends_in_break.then(|| at_end(Flaw::BreakAtEnd)));
    warnings.extend((last.ends_unsigned && !head_is_last).then(|| at_end(Flaw::UnsignedMembers)));
    let records = files.iter().map(|segment| segment.records).sum();
    LogVerdict { ok: problems.is_empty(), records, head: last.last_hash.clone(), problems, warnings }
}

/// The files that hold records, each after the one that it links to; where no link helps, the oldest comes next.
fn chain_order<'s>(files: &[&'s Segment]) -> Vec<(usize, &'s Segment)> {
    let mut rest: Vec<(usize, &Segment)> =
        files.iter().copied().enumerate().filter(|(_, segment)| segment.records > 0).collect();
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
    retired: BTreeSet<SignerId>,
}

impl<'s> Walk<'s> {
    fn join(&mut self, file: usize, segment: &'s Segment) {
        let mut problems = BTreeSet::new();
        problems.extend(segment.problems.iter().copied());
        if let Some(start) = segment.start.as_ref().filter(|start| start.link.as_deref() != self.head.or(Some(GENESIS)))
        {
            problems.insert((start.line, if start.is_break { Flaw::BreakUnmatched } else { Flaw::StartMissing }));
        }
        if !self.retired.is_disjoint(&segment.signers) {
            problems.insert((segment.start.as_ref().map_or(1, |start| start.line), Flaw::KeyRetired));
        }
        self.retired.extend(&segment.retired);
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
        self.warnings.extend(segment.lost_records_at.iter().map(|&line| Remark {
            file,
            line,
            flaw: Flaw::RecordsLost,
        }));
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
