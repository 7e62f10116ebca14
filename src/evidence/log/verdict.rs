//! What verifying a log can find.

use serde::{Serialize, Serializer};

use crate::base::coded::coded_enum;

coded_enum! {
    /// What is wrong, or worth knowing, at a line.
    Flaw,
    /// The same in a sentence.
    in_words;

    EmptyLog "empty_log" "The log has no records, so it proves nothing."
    NotUtf8 "not_utf8" "The line is not UTF-8. If an editor or shell saved the log in another encoding, use the original."
    LineTooLong "line_too_long" "The line is longer than 64 MiB."
    InvalidJson "invalid_json" "The line is not one whole JSON object."
    DuplicateKey "duplicate_key" "The record has one name twice, so readers may disagree on what it says."
    Unsignable "unsignable_record" "The record lacks a member that is signed, or holds a value that cannot be."
    SignatureMissing "signature_missing" "The record is not signed."
    SignatureMalformed "signature_malformed" "The signature is not exactly 64 or 128 lower-case hex digits."
    SignatureInvalid "signature_invalid" "None of the keys signed this record: it was changed, or has another signer."
    ExtensionsMismatch "extensions_mismatch" "The record's extensions are not those that were signed."
    LinkMismatch "link_mismatch" "The record does not follow the line before it: one was changed or reformatted, removed, added or moved."
    StartMissing "start_missing" "What comes before this record is missing. Give every rotated file, each once."
    BreakUnmatched "break_unmatched" "A chain break does not name the line before it, so records may be missing."
    CountMismatch "count_mismatch" "The checkpoint's count or sequence does not fit the records before it."
    HeadInvalid "head_invalid" "The head is not a record that one of the keys signed. Give it as log head printed it."
    HeadMissing "head_missing" "The log does not contain the head: it was cut short or rewritten, or is another log."
    KeyRetired "key_retired" "This file has records by a key that had handed the log over to another."
    Forked "forked" "The collector holds two different histories of this log, so it was rewritten or cut."
    DiffersFromExport "differs_from_export" "The collector holds records of this key that the log lacks: it was cut short or rewritten, or copied before they were written."
    TooManyProblems "too_many_problems" "Checking stopped here, after 1000 problems."
    ChainBreak "chain_break" "The writer began a new chain here. It names the line before it, so nothing is missing."
    BreakAtEnd "break_at_end" "The log ends in a chain break."
    RestartMiscount "restart_miscount" "The checkpoint miscounts, as mcp-audit-gateway's do after a restart."
    ExtensionsAbsent "extensions_absent" "From here on, records bind extensions that the log does not hold."
    RecordsLost "records_lost" "The writer found that records before this one had been removed."
    NotExported "not_exported" "The collector holds nothing of this log, so it is no witness to it."
    KeyReused "key_reused" "The collector holds another log that this key signed. One of the two may be a rewrite."
    ExportUnreadable "export_unreadable" "The line is not whole OTLP JSON, so any records in it were not read."
    OtherSigners "other_signers" "The export also has logs that none of the keys signed. They were left out."
    UnsignedMembers "unsigned_members" "The last record has members that no signature covers."
    TailUnchecked "tail_unchecked" "Records may have been cut from the end. Only a later head, kept elsewhere, can show that."
}

/// A flaw and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Remark {
    /// Which file, counting from 0 in the order given.
    pub file: usize,
    /// The line in it, from 1, blank ones included.
    pub line: u64,
    /// What was found.
    pub flaw: Flaw,
}

/// A flaw and its place, with the flaw in words.
#[derive(Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
struct LogRemark {
    code: Flaw,
    line: u64,
    /// Which file, counting from 0 in the order given.
    file: usize,
    message: &'static str,
}

impl Serialize for Remark {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        LogRemark { code: self.flaw, line: self.line, file: self.file, message: self.flaw.in_words() }
            .serialize(serializer)
    }
}

/// The outcome of verifying a log.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[non_exhaustive]
pub struct LogVerdict {
    /// Whether there are records, and no problem.
    pub ok: bool,
    /// How many lines are not blank.
    pub records: u64,
    /// The hash of the last line.
    pub head: Option<String>,
    /// What makes the log fail, in the log's order.
    #[cfg_attr(feature = "js", tsify(type = "LogRemark[]"))]
    pub problems: Vec<Remark>,
    /// What a reader should know.
    #[cfg_attr(feature = "js", tsify(type = "LogRemark[]"))]
    pub warnings: Vec<Remark>,
}

pub(super) const MAX_REMARKS: usize = 1000;
