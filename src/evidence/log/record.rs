//! The four kinds of record: which members each has, and which bytes its signature covers.

use std::borrow::Cow;

use super::compact::{write_compact, write_tagged};
use crate::base::hash::sha256_hex;
use crate::base::json::{Json, Raw, RawObject, Writer};
use crate::{Code, Error, Result};

pub(super) const GENESIS: &str = "genesis";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RecordKind {
    Call,
    Checkpoint,
    Break,
    Drift,
}

#[derive(Clone, Copy, PartialEq)]
enum Signed {
    /// A record without it cannot be signed.
    Required,
    OrNull,
    IfPresent,
}
use Signed::{IfPresent, OrNull, Required};

impl RecordKind {
    fn signed_members(self) -> &'static [(&'static str, Signed)] {
        match self {
            Self::Call => &[
                ("id", Required),
                ("timestamp", Required),
                ("method", Required),
                ("toolName", OrNull),
                ("namespace", OrNull),
                ("upstream", OrNull),
                ("principal", OrNull),
                ("durationMs", OrNull),
                ("success", OrNull),
                ("errorCode", OrNull),
                ("decisionContextDigest", IfPresent),
                ("previousHash", OrNull),
                ("extensionsDigest", IfPresent),
                ("aiInvocation", IfPresent),
                ("parties", IfPresent),
            ],
            Self::Checkpoint => &[
                ("id", Required),
                ("type", Required),
                ("timestamp", Required),
                ("sequence", OrNull),
                ("recordCount", OrNull),
                ("previousHash", Required),
                ("parties", IfPresent),
            ],
            Self::Break => &[
                ("id", Required),
                ("type", Required),
                ("timestamp", Required),
                ("reason", Required),
                ("priorHead", OrNull),
                ("priorSequence", OrNull),
                ("priorRecordCount", OrNull),
            ],
            Self::Drift => &[
                ("id", Required),
                ("type", Required),
                ("timestamp", Required),
                ("toolName", Required),
                ("namespace", Required),
                ("previousDefinitionDigest", Required),
                ("newDefinitionDigest", Required),
                ("detectedAtRecord", OrNull),
                ("previousHash", Required),
            ],
        }
    }

    /// The members of a line, in the order in which they are written. That is also the signed order, except for the
    /// last few members of a call.
    pub fn written_members(self) -> impl Iterator<Item = &'static str> {
        let tail: &[&str] = if self == Self::Call {
            &["extensionsDigest", "extensions", "aiInvocation", "parties", "previousHash"]
        } else {
            &[]
        };
        self.signed_members()
            .iter()
            .map(|(name, _)| *name)
            .filter(|name| !tail.contains(name))
            .chain(tail.iter().copied())
    }

    pub fn id_prefix(self) -> &'static str {
        match self {
            Self::Call => "",
            Self::Checkpoint => "ckpt_",
            Self::Break => "break_",
            Self::Drift => "drift_",
        }
    }
}

/// One line, read only to its top level: members that are not signed may hold anything.
pub(super) struct Record<'a> {
    pub kind: RecordKind,
    pub members: RawObject<'a>,
}

impl<'a> Record<'a> {
    pub fn read(line: &'a [u8]) -> Result<Self> {
        let members = Raw::new(crate::base::text::utf8(line)?).members()?;
        let kind = match members.get("type").and_then(Raw::as_str).as_deref() {
            Some("checkpoint") => RecordKind::Checkpoint,
            Some("chain_break") => RecordKind::Break,
            Some("tool_drift") => RecordKind::Drift,
            _ => RecordKind::Call,
        };
        Ok(Self { kind, members })
    }

    /// A member that is there and not null.
    pub fn get(&self, name: &str) -> Option<Raw<'a>> {
        self.members.get(name).filter(|value| !value.is_null())
    }

    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        self.get(name)?.as_str()
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.get(name)?.parse().ok()?.as_u64()
    }

    /// The hash that this record names as the line before it. A break uses `priorHead` for this, because its signature
    /// does not cover `previousHash`.
    pub fn link(&self) -> Option<Cow<'a, str>> {
        if self.kind == RecordKind::Break {
            self.text("priorHead").filter(|head| head != GENESIS)
        } else {
            self.text("previousHash")
        }
    }

    /// Replaces the writer's content with the bytes that are signed.
    pub fn write_signing_bytes(&self, writer: &mut Writer<'_>) -> Result<()> {
        writer.clear();
        for (name, signed) in self.kind.signed_members() {
            let value = match (self.get(name), signed) {
                (Some(value), _) => value,
                (None, OrNull) => Raw::new("null"),
                (None, IfPresent) => continue,
                (None, Required) => return Err(Error::new(Code::InvalidArgument, format!("The record has no {name}"))),
            };
            writer.raw(if writer.bytes.is_empty() { "[[\"" } else { ",[\"" });
            writer.raw(name);
            writer.raw("\",");
            match *name {
                "aiInvocation" => write_tagged(writer, &value.parse()?)?,
                _ => write_compact(writer, value, *name == "parties")?,
            }
            writer.raw("]");
        }
        writer.raw("]");
        Ok(())
    }

    /// Whether the record has a member that its signature does not cover. Only the next line's link protects such a
    /// member.
    pub fn has_unsigned_members(&self) -> bool {
        self.members.iter().any(|(name, value)| match name {
            "attestation" => false,
            "extensions" => self.kind != RecordKind::Call || self.get("extensionsDigest").is_none(),
            // Where null is left out of the signed bytes, the signature does not show that it was written.
            _ => !self
                .kind
                .signed_members()
                .iter()
                .any(|&(signed, how)| signed == name && (how != IfPresent || !value.is_null())),
        })
    }
}

pub(super) fn extensions_digest(extensions: &Json<'_>, scratch: &mut Writer<'_>) -> Result<String> {
    scratch.clear();
    write_tagged(scratch, extensions)?;
    Ok(sha256_hex(&scratch.bytes))
}
