//! Sorts the records in a collector's files back into logs. They come mixed, repeated and not always in order, and
//! only the hashes that link them can be believed.

use std::collections::{BTreeMap, BTreeSet};

use super::checker::{self, Checker, SignerId};
use super::lines::{LineReader, is_blank};
use super::otlp::each_line;
use super::record::GENESIS;
use super::segment::Segment;
use super::verdict::{Flaw, LogVerdict, MAX_REMARKS, Remark};
use crate::base::hash::sha256;
use crate::evidence::keys::Keyring;

/// Half of a line's hash. One is kept for every record, so its size is most of our memory.
type ShortHash = [u8; 16];

fn short(hash: &[u8]) -> Option<ShortHash> {
    hash.first_chunk().copied()
}

/// Records that came one after another, each linked to the last.
pub(super) struct Run {
    pub segment: Segment,
    pub first_hash: String,
    pub last_hash: String,
    link: String,
    /// What the sender called the log. Nothing signs it.
    pub log_id: String,
    /// For each line of the export that brought some: the number of the first of them, and the file and the line.
    places: Vec<(u64, usize, u64)>,
}

/// The runs of one log.
pub(super) struct Chain<'e> {
    pub runs: Vec<&'e Run>,
    /// Those that follow a record which another record follows too.
    pub forks: Vec<usize>,
    /// Those that nothing follows.
    pub ends: Vec<&'e Run>,
}

impl Chain<'_> {
    pub fn segments(&self) -> Vec<&Segment> {
        self.runs.iter().map(|run| &run.segment).collect()
    }

    pub fn signers(&self) -> BTreeSet<SignerId> {
        self.runs.iter().flat_map(|run| &run.segment.signers).copied().collect()
    }

    /// Turns each remark's run and record into a file and a line of the export.
    pub fn locate(&self, verdict: &mut LogVerdict) {
        for remark in verdict.problems.iter_mut().chain(&mut verdict.warnings) {
            let places = self.runs.get(remark.file).into_iter().flat_map(|run| &run.places);
            let (_, file, line) =
                places.take_while(|(first, ..)| *first <= remark.line).last().copied().unwrap_or_default();
            (remark.file, remark.line) = (file, line);
        }
    }
}

pub(super) struct Export {
    pub checker: Checker,
    reader: LineReader,
    /// The file and the line that is being read.
    place: (usize, u64),
    runs: Vec<Run>,
    /// The run of each record.
    seen: BTreeMap<ShortHash, u32>,
    /// The run whose signatures the checker has queued.
    unsettled: Option<usize>,
    pub unreadable: Vec<Remark>,
}

impl Export {
    pub fn new(keys: Keyring) -> Self {
        let (reader, runs, seen, unreadable) = Default::default();
        Self { checker: Checker::new(keys), reader, place: (0, 0), runs, seen, unsettled: None, unreadable }
    }

    pub fn is_given(&self) -> bool {
        self.place != (0, 0)
    }

    pub fn push(&mut self, piece: &[u8], sought: &BTreeSet<String>) {
        let mut reader = std::mem::take(&mut self.reader);
        reader.push(piece, &mut |request| self.add_request(request, sought));
        self.reader = reader;
    }

    pub fn end_file(&mut self, sought: &BTreeSet<String>) {
        std::mem::take(&mut self.reader).finish(&mut |request| self.add_request(request, sought));
        self.settle();
        self.place = (self.place.0 + 1, 0);
    }

    fn add_request(&mut self, request: Option<&[u8]>, sought: &BTreeSet<String>) {
        self.place.1 += 1;
        let mut add = |log_id: &str, line: &[u8]| self.add_line(log_id, line, sought);
        let is_read = request.is_some_and(|request| is_blank(request) || each_line(request, &mut add));
        if !is_read && self.unreadable.len() < MAX_REMARKS {
            self.unreadable.push(Remark { file: self.place.0, line: self.place.1, flaw: Flaw::ExportUnreadable });
        }
    }

    fn settle(&mut self) {
        if let Some(run) = self.unsettled.take().and_then(|index| self.runs.get_mut(index)) {
            run.segment.settle_signatures(&mut self.checker);
        }
    }

    fn run_with(&self, hash: &str) -> Option<(usize, &Run)> {
        let index = *self.seen.get(&short(&hex::decode(hash).ok()?)?)? as usize;
        Some((index, self.runs.get(index)?))
    }

    fn add_line(&mut self, log_id: &str, line: &[u8], sought: &BTreeSet<String>) {
        let hash = sha256(line);
        let Some(key) = short(&hash).filter(|key| !self.seen.contains_key(key) && !is_blank(line)) else { return };
        let link = checker::read(line).ok().and_then(|record| record.link().map(String::from)).unwrap_or_default();
        let continued = self.run_with(&link).filter(|(_, run)| run.last_hash == link);
        let index = continued.map_or(self.runs.len(), |(index, _)| index);
        if index == self.runs.len() {
            let (segment, last_hash, places) = Default::default();
            self.runs.push(Run {
                segment,
                first_hash: hex::encode(hash),
                last_hash,
                link,
                log_id: log_id.to_owned(),
                places,
            });
        }
        if self.unsettled != Some(index) {
            self.settle();
            self.unsettled = Some(index);
        }
        self.seen.insert(key, index as u32);
        let Some(run) = self.runs.get_mut(index) else { return };
        if run.places.last().is_none_or(|&(_, file, line)| (file, line) != self.place) {
            run.places.push((run.segment.lines + 1, self.place.0, self.place.1));
        }
        run.last_hash = hex::encode(hash);
        run.segment.add(Some(line), &mut self.checker, sought, false);
    }

    /// For each run, the first run of its log. A run whose predecessor is missing is taken to belong with the first
    /// other run that shares a key, or failing that a name, with it.
    fn roots(&self) -> Vec<usize> {
        let mut first_with_key = BTreeMap::new();
        let mut first_with_name = BTreeMap::new();
        let mut starts: Vec<_> =
            self.runs.iter().enumerate().filter(|(_, run)| self.run_with(&run.link).is_none()).collect();
        starts.sort_by_key(|(_, run)| run.link != GENESIS);
        let mut roots = BTreeMap::new();
        for (index, run) in starts {
            let key = run.segment.signers.first();
            let by_key = key.map(|key| *first_with_key.entry((key, &run.log_id)).or_insert(index));
            let by_name = *first_with_name.entry(&run.log_id).or_insert(index);
            roots.insert(index, if run.link == GENESIS { index } else { by_key.unwrap_or(by_name) });
        }
        for index in 0..self.runs.len() {
            let parent = |index: &usize| Some(self.run_with(&self.runs.get(*index)?.link)?.0);
            let upwards = std::iter::successors(Some(index), parent).take(self.runs.len());
            let unrooted: Vec<usize> = upwards.take_while(|index| !roots.contains_key(index)).collect();
            let root = unrooted.last().and_then(parent).and_then(|parent| roots.get(&parent).copied());
            roots.extend(unrooted.into_iter().map(|run| (run, root.unwrap_or(index))));
        }
        roots.into_values().collect()
    }

    pub fn chains(&self) -> Vec<Chain<'_>> {
        let mut followers = BTreeMap::<&str, usize>::new();
        // Anyone who can reach the collector can add a record. Only one that a key signed says anything of the log.
        let signed = self.runs.iter().filter(|run| !run.segment.signers.is_empty());
        signed.for_each(|run| *followers.entry(&run.link).or_default() += 1);
        let mut chains = BTreeMap::new();
        for (run, root) in self.runs.iter().zip(self.roots()) {
            let chain =
                chains.entry(root).or_insert_with(|| Chain { runs: Vec::new(), forks: Vec::new(), ends: Vec::new() });
            let is_signed = !run.segment.signers.is_empty();
            let has_sibling =
                |(_, parent): (usize, &Run)| parent.last_hash != run.link || followers.get(&*run.link) > Some(&1);
            if is_signed && self.run_with(&run.link).is_some_and(has_sibling) {
                chain.forks.push(chain.runs.len());
            }
            if is_signed && !followers.contains_key(&*run.last_hash) {
                chain.ends.push(run);
            }
            chain.runs.push(run);
        }
        chains.into_values().collect()
    }
}

/// Turns a collector's file into the lines of its logs, each once, in the order in which they came.
#[derive(Default)]
pub struct ExportLines {
    reader: LineReader,
    seen: BTreeSet<ShortHash>,
}

impl ExportLines {
    /// The lines in the requests that this piece completes. End the file with a line feed.
    pub fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        let mut lines = Vec::new();
        let mut add = |_: &str, line: &[u8]| {
            if short(&sha256(line)).is_some_and(|hash| self.seen.insert(hash)) {
                lines.extend(line.iter().chain(b"\n"));
            }
        };
        self.reader.push(piece, &mut |request| _ = each_line(request.unwrap_or_default(), &mut add));
        lines
    }
}
