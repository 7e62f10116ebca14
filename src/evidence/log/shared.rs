//! A log in a file that any number of processes write to. Before each write, the writer catches up with what the
//! others have added, and records any damage that it finds.

use std::rc::Rc;

use serde::Deserialize;

use super::resume::Ending;
use super::writer::{LogWriter, Moment};
use crate::base::hash::sha256_hex;
use crate::base::json::{Json, object};
use crate::base::store::{FileEnd, GrowingFile, in_turn};
use crate::base::time::Clock;
use crate::evidence::keys::{PrivateKey, PublicKey};
use crate::{Code, Error, Result};

/// How much of the log's end is read at first. It holds a hundred ordinary records, the default interval between
/// checkpoints, and so usually the last checkpoint.
const FIRST_TAIL_BYTES: u64 = 128 << 10;
/// How many of the last bytes written are remembered. A line ends with its signature, so these tell it from any other
/// line.
const RECOGNISED_BYTES: usize = 32;

/// What is added to a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Addition {
    /// See [`LogWriter::record`].
    Event,
    /// See [`LogWriter::append`].
    Record,
    /// A checkpoint, whether or not one is due.
    Checkpoint,
    /// A checkpoint if one is due.
    DueCheckpoint,
    /// See [`LogWriter::closing_checkpoint`].
    ClosingCheckpoint,
}

/// The files of a log's Ed25519 key, which `key rotate` replaces while writers run.
pub trait KeyFiles {
    /// The private key as its file has it now, and the public keys that it has replaced.
    fn read(&self) -> Result<(PrivateKey, Vec<PublicKey>)>;

    /// Keeps the present key's public half, and saves the next key beside it, not yet in use.
    fn prepare(&self, next: &PrivateKey) -> Result<()>;

    /// Puts a prepared key in the present one's place. Without one, it does nothing.
    fn install(&self) -> Result<()>;
}

/// Where this process left the file.
#[derive(Clone)]
struct Bookmark {
    end: FileEnd,
    /// The bytes that the file then ended with.
    last_bytes: Vec<u8>,
}

/// A [`LogWriter`] with its file.
pub struct SharedLog {
    writer: LogWriter,
    file: Rc<dyn GrowingFile>,
    clock: Rc<dyn Clock>,
    rotate_at: f64,
    /// `None` while the writer's position may not match the file, as after a failed write.
    bookmark: Option<Bookmark>,
    key_files: Option<Rc<dyn KeyFiles>>,
    has_failed: bool,
}

impl SharedLog {
    /// Starts a log, or carries on the one in the file. A file of `rotate_at` bytes is rotated before the next record.
    pub fn open(writer: LogWriter, file: Rc<dyn GrowingFile>, clock: Rc<dyn Clock>, rotate_at: f64) -> Result<Self> {
        Self::open_with(writer, file, clock, rotate_at, None)
    }

    /// The same. With `key_files`, the log goes on when its key is replaced.
    pub fn open_with(
        mut writer: LogWriter,
        file: Rc<dyn GrowingFile>,
        clock: Rc<dyn Clock>,
        rotate_at: f64,
        key_files: Option<Rc<dyn KeyFiles>>,
    ) -> Result<Self> {
        if let Some((key, earlier)) = key_files.as_ref().map(|files| files.read()).transpose()? {
            writer.use_key(key, earlier);
        }
        let mut log = Self { writer, file, clock, rotate_at, bookmark: None, key_files, has_failed: false };
        log.in_turn(|log| log.catch_up())?;
        Ok(log)
    }

    /// Whether the last write failed, whichever connection it was for.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// See [`GrowingFile::check_free`].
    pub fn check_free(&self) -> Result<()> {
        self.file.check_free()
    }

    /// Has the present key name `next` as its successor, and puts that in its place.
    pub fn rotate_key(&mut self, next: &PrivateKey) -> Result<()> {
        self.in_turn(|log| {
            let end = log.catch_up()?;
            let handover = log.writer.handover_to(&next.public())?;
            let files =
                log.key_files.clone().ok_or_else(|| Error::new(Code::InvalidKey, "The log's key is in no file"))?;
            // In this order, a crash at any point leaves either the old key in force, or the new one ready to install.
            files.prepare(next)?;
            let end = log.write(end, 0, Addition::Event, &[handover.as_bytes()])?;
            log.file.sync()?;
            files.install()?;
            log.writer.use_key(next.clone(), Vec::new());
            // A record by the new key stops any writer that does not understand the handover.
            log.write(end, 0, Addition::Checkpoint, &[b""])?;
            log.file.sync()
        })
    }

    /// Writes the lines for all of `items` together. A checkpoint takes one item, and ignores what it holds.
    pub fn add(&mut self, addition: Addition, items: &[&[u8]], sync: bool) -> Result<()> {
        let outcome = self.in_turn(|log| {
            let mut end = log.catch_up()?;
            if end.size as f64 >= log.rotate_at && matches!(addition, Addition::Event | Addition::Record) {
                log.file.rotate()?;
                end = log.start_after_rotation(log.file.open()?)?;
            }
            log.write(end, 0, addition, items)?;
            if sync { log.file.sync() } else { Ok(()) }
        });
        // A checkpoint that is not due writes nothing, and so proves nothing.
        self.has_failed = outcome.is_err() || (self.has_failed && addition == Addition::DueCheckpoint);
        outcome
    }

    /// How long until a checkpoint is due, if no more is written.
    pub fn milliseconds_to_checkpoint(&mut self) -> Option<f64> {
        self.writer.milliseconds_to_checkpoint(self.clock.milliseconds())
    }

    fn in_turn<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let file = self.file.clone();
        in_turn(|turn| file.take_turn(turn), || work(self))
    }

    /// Writes lines at the end of the file, over its last `torn` bytes.
    fn write(&mut self, end: FileEnd, torn: u64, addition: Addition, items: &[&[u8]]) -> Result<FileEnd> {
        // Making a line advances the writer's position. If the write then fails, the next turn must read the file
        // again.
        self.bookmark = None;
        let timestamp = self.clock.timestamp();
        let now = Moment { timestamp: &timestamp, milliseconds: self.clock.milliseconds() };
        let lines: Result<String> = items.iter().map(|item| self.writer.lines(addition, item, now)).collect();
        self.write_bytes(end, torn, lines?.as_bytes())
    }

    fn write_bytes(&mut self, end: FileEnd, torn: u64, bytes: &[u8]) -> Result<FileEnd> {
        self.bookmark = None;
        let offset = end.size.saturating_sub(torn);
        self.file.write(bytes, offset, end.size)?;
        let end = FileEnd { size: offset + bytes.len() as u64, ..end };
        let last_bytes = bytes.rchunks(RECOGNISED_BYTES).next().unwrap_or_default().to_vec();
        self.bookmark = Some(Bookmark { end, last_bytes });
        Ok(end)
    }

    fn write_recovery(&mut self, end: FileEnd, torn: u64, mut details: Json<'_>) -> Result<FileEnd> {
        details.set("event", "recovery");
        self.write(end, torn, Addition::Event, &[details.canonical().as_bytes()])
    }

    /// A new file starts with a checkpoint, so that it can be carried on when the older files have been archived.
    fn start_after_rotation(&mut self, end: FileEnd) -> Result<FileEnd> {
        self.write(end, 0, Addition::Checkpoint, &[b""])
    }

    /// Brings the writer to the end of the file, whatever other writers or a crash have done to it.
    fn catch_up(&mut self) -> Result<FileEnd> {
        let mut end = self.file.open()?;
        let was_cut = self.bookmark.as_ref().map_or(Ok(false), |bookmark| self.was_cut(bookmark, end))?;
        let known_end = self.bookmark.as_ref().map(|bookmark| bookmark.end).filter(|_| !was_cut);
        if known_end == Some(end) {
            return Ok(end);
        }

        let lost_head = was_cut.then(|| self.writer.head().to_owned());
        let ending = self.read_on_under_any_key(known_end, end)?;
        let last_bytes = self.file.read(end.size.saturating_sub(RECOGNISED_BYTES as u64), end.size)?;
        self.bookmark = Some(Bookmark { end, last_bytes });
        if ending.needs_line_feed {
            end = self.write_bytes(end, 0, b"\n")?;
        }
        if ending.torn > 0 {
            end = self.replace_torn_line(end, ending.torn as u64)?;
        }
        if ending.is_unsealed {
            end = self.write_recovery(end, 0, object! { "reason" => "unsigned_members" })?;
        }
        if let Some(lost_head) = lost_head {
            end = self.write_recovery(end, 0, object! { "reason" => "records_lost", "lostHead" => lost_head })?;
        }
        if end.size == 0 && self.file.end_of_rotated(1)?.is_some() {
            end = self.start_after_rotation(end)?;
        }
        Ok(end)
    }

    /// Whether records that this process has seen are gone. A rotation moves them, but loses none.
    fn was_cut(&self, Bookmark { end: known, last_bytes }: &Bookmark, end: FileEnd) -> Result<bool> {
        if known.size == 0 {
            return Ok(false);
        }
        let start = known.size.saturating_sub(last_bytes.len() as u64);
        if known.file_id != end.file_id {
            return Ok(self.file.read_rotated(known.file_id, start, known.size)?.as_ref() != Some(last_bytes));
        }
        Ok(end.size < known.size || self.file.read(start, known.size)? != *last_bytes)
    }

    /// A signature that we do not know, or a handover, means that the key's file has changed since we read it.
    fn read_on_under_any_key(&mut self, known_end: Option<FileEnd>, end: FileEnd) -> Result<Ending> {
        // Reading moves the writer. If a later step fails, the next turn must start afresh.
        let earlier = self.bookmark.take();
        let mut outcome = self.read_on(known_end, end);
        if let Some(files) = self.key_files.clone().filter(|_| outcome.is_err() || self.writer.has_retired_key()) {
            // Whoever wrote the handover may have died before installing the key.
            if self.writer.is_retired(&files.read()?.0) {
                files.install()?;
            }
            let (key, earlier) = files.read()?;
            self.writer.use_key(key, earlier);
            outcome = outcome.or_else(|_| self.read_on(known_end, end));
        }
        if outcome.is_err() {
            self.bookmark = earlier;
        } else if self.writer.has_retired_key() {
            let fault = Error::new(Code::LogUnverified, "The log has been handed over to another key");
            return Err(fault.in_file(&self.file.path()));
        }
        outcome
    }

    /// Verifies what follows `known_end` if that is short, and otherwise everything since the last checkpoint.
    fn read_on(&mut self, known_end: Option<FileEnd>, end: FileEnd) -> Result<Ending> {
        let is_near = |known: &FileEnd| known.file_id == end.file_id && end.size - known.size <= FIRST_TAIL_BYTES;
        if let Some(known) = known_end.filter(is_near) {
            let added = self.file.read(known.size, end.size)?;
            return self.writer.follow(&added).map_err(|fault| fault.in_file(&self.file.path()));
        }
        let mut length = FIRST_TAIL_BYTES;
        loop {
            let (tail, is_all) = self.tail(end.size, length)?;
            match self.writer.resume(&tail, is_all).map_err(|fault| fault.in_file(&self.file.path()))? {
                Some(ending) => return Ok(ending),
                None => length *= 4,
            }
        }
    }

    /// The last `length` bytes of the log, and whether there is no more. It reaches into the newest rotated file.
    fn tail(&self, size: u64, length: u64) -> Result<(Vec<u8>, bool)> {
        let own = self.file.read(size.saturating_sub(length), size)?;
        if size >= length {
            return Ok((own, false));
        }
        Ok(match self.file.end_of_rotated(length - size)? {
            Some(earlier) => ([&earlier, &b"\n"[..], &own].concat(), (earlier.len() as u64) < length - size),
            None => (own, true),
        })
    }

    /// Repairs the unfinished line that a crash left: it is copied to a file of its own, and a `recovery` record
    /// replaces it. A single write removes the line and adds the record, so the line is never gone without a record.
    fn replace_torn_line(&mut self, end: FileEnd, length: u64) -> Result<FileEnd> {
        self.bookmark = None;
        let line = self.file.read(end.size.saturating_sub(length), end.size)?;
        let digest = sha256_hex(&line);
        // The name comes from the content, so a second attempt writes the same file again.
        let kept_as = self.file.write_beside(&format!(".torn-{digest:.16}"), &line)?;
        let details = object! { "reason" => "torn_line", "bytes" => length, "keptAs" => kept_as, "sha256" => digest };
        self.write_recovery(end, length, details)
    }
}

impl LogWriter {
    /// The lines for one addition. Only an event and a record read `json`.
    pub fn lines(&mut self, addition: Addition, json: &[u8], now: Moment<'_>) -> Result<String> {
        match addition {
            Addition::Event => self.record(json, now),
            Addition::Record => self.append(json, now),
            Addition::Checkpoint => self.checkpoint(now),
            Addition::DueCheckpoint => self.checkpoint_if_due(now),
            Addition::ClosingCheckpoint => self.closing_checkpoint(now),
        }
    }
}
