//! What a server served at one moment: its tools, prompts and instructions, each with its digest.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::hash::sha256_tagged;
use crate::base::json::{Json, Raw};
use crate::base::text::utf8;
use crate::definitions::catalog::{Catalog, name_of, name_or_default, read_definition};
use crate::definitions::digest::{Profile, digest_parsed};
use crate::{Code, Error, Result};

/// The kinds of text that a server puts before a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// An entry of `tools/list`.
    Tool,
    /// An entry of `prompts/list`.
    Prompt,
    /// The server's `instructions`.
    Instructions,
}

/// Where a tool's `_meta` holds the `sep` digest that its server claims.
pub(crate) const META_DIGEST: &str = "defseal/digest";
/// The name under which a server's one set of instructions is kept.
pub(crate) const INSTRUCTIONS: &str = "instructions";

impl Kind {
    pub(crate) const ALL: [Self; 3] = [Self::Tool, Self::Prompt, Self::Instructions];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.as_str() == name)
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Prompt => "prompt",
            Self::Instructions => INSTRUCTIONS,
        }
    }

    /// The member that holds this kind in a result, a snapshot and a lock.
    pub(crate) fn section(self) -> &'static str {
        match self {
            Self::Tool => "tools",
            Self::Prompt => "prompts",
            Self::Instructions => INSTRUCTIONS,
        }
    }

    pub(crate) fn list_method(self) -> &'static str {
        match self {
            Self::Tool => "tools/list",
            Self::Prompt => "prompts/list",
            Self::Instructions => "server/discover",
        }
    }

    pub(crate) fn change_notice(self) -> &'static str {
        if self == Self::Prompt { "notifications/prompts/list_changed" } else { "notifications/tools/list_changed" }
    }
}

/// The first protocol revision that has no handshake.
pub(crate) const STATELESS_VERSION: &str = "2026-07-28";

/// The two ways an MCP conversation opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(rename_all = "snake_case")]
pub enum Era {
    /// With `initialize`, up to revision 2025-11-25.
    Handshake,
    /// With `server/discover`, from revision 2026-07-28.
    Stateless,
}

impl Era {
    /// The era of a protocol revision.
    pub fn of(protocol_version: &str) -> Self {
        if protocol_version >= STATELESS_VERSION { Self::Stateless } else { Self::Handshake }
    }
}

/// A tool, a prompt or instructions, with the digest that covers all of it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Definition {
    pub json: Json<'static>,
    pub digest: String,
}

impl Definition {
    pub fn new(kind: Kind, json: Json<'_>) -> Result<Self> {
        let labelled =
            |before: &str, after: &str| sha256_tagged([before, &json.canonical(), after].concat().as_bytes());
        let digest = match kind {
            Kind::Tool => digest_parsed(&json, Profile::Full)?,
            Kind::Prompt => labelled(r#"{"profile":"defseal.prompt.v1","prompt":"#, "}"),
            Kind::Instructions => labelled(r#"{"instructions":"#, r#","profile":"defseal.instructions.v1"}"#),
        };
        Ok(Self { json: json.into_owned(), digest })
    }
}

/// What stands under one name.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Served {
    Sound(Definition),
    /// It has no digest, so it can never be approved.
    Unreadable(Error),
    /// Several definitions have the name, and nobody can tell which one a call would run.
    Repeated,
}

impl Served {
    /// The name and the state of one entry of a list.
    pub fn from_entry(kind: Kind, entry: Result<Json<'_>>) -> (String, Self) {
        let name = match &entry {
            _ if kind == Kind::Instructions => INSTRUCTIONS,
            Ok(json) => name_of(json),
            Err(fault) => name_or_default(fault.tool()),
        };
        (
            name.to_owned(),
            entry
                .and_then(|json| check_claimed_digest(kind, &json).and_then(|()| Definition::new(kind, json)))
                .map_or_else(Self::Unreadable, Self::Sound),
        )
    }

    /// The same, from the entry's text.
    pub fn from_text(kind: Kind, text: Raw<'_>, index: usize) -> (String, Self) {
        Self::from_entry(kind, if kind == Kind::Instructions { text.parse() } else { read_definition(text, index) })
    }

    pub fn definition(&self) -> Option<&Definition> {
        if let Self::Sound(definition) = self { Some(definition) } else { None }
    }
}

/// Refuses a tool that claims a digest other than its own. A claimed digest is only compared, never trusted. Other
/// proposals also use the member `digest`, so a value there counts as a claim only if it looks like one of ours.
fn check_claimed_digest(kind: Kind, tool: &Json<'_>) -> Result<()> {
    let in_meta = tool.at("_meta").get(META_DIGEST);
    let is_hex =
        |claim: &&Json<'_>| claim.as_str().is_some_and(|text| text.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let mut claims = in_meta.into_iter().chain(tool.get("digest").filter(|claim| in_meta.is_some() || is_hex(claim)));
    if kind == Kind::Tool
        && claims.any(|claim| {
            claim.as_str().is_none() || claim.as_str() != digest_parsed(tool, Profile::Sep).ok().as_deref()
        })
    {
        return Err(Error::new(Code::FalseDigest, "The digest that the tool claims is not its own")
            .in_tool(Some(name_of(tool))));
    }
    Ok(())
}

pub(crate) type Section = BTreeMap<String, Served>;

pub(crate) fn section<'a>(kind: Kind, entries: impl IntoIterator<Item = Result<Json<'a>>>) -> Section {
    let mut section = Section::new();
    for (name, served) in entries.into_iter().map(|entry| Served::from_entry(kind, entry)) {
        let served = if section.contains_key(&name) { Served::Repeated } else { served };
        section.insert(name, served);
    }
    section
}

/// The text that [`Snapshot::parse`] reads, from the text of each definition.
pub(crate) fn snapshot_text(
    protocol_version: Option<&str>,
    instructions: Option<&str>,
    tools: &[String],
    prompts: &[String],
) -> String {
    let (version, instructions) = (Json::from(protocol_version).canonical(), instructions.unwrap_or("null"));
    format!(
        r#"{{"protocolVersion":{version},"instructions":{instructions},"tools":[{}],"prompts":[{}]}}"#,
        tools.join(","),
        prompts.join(",")
    )
}

/// What a server served. A saved catalog says nothing of prompts and instructions, so they are then not compared.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub(crate) protocol_version: Option<String>,
    pub(crate) sections: BTreeMap<Kind, Section>,
    /// Whether the snapshot holds only what a gateway withheld. If so, a tool or prompt that it lacks has not been
    /// removed.
    pub(crate) partial: bool,
}

impl Snapshot {
    /// Reads the text that a [`Survey`](crate::survey::Survey) ends with.
    pub fn parse(json: &[u8]) -> Result<Self> {
        let members = Raw::new(utf8(json)?).members()?;
        let mut sections = BTreeMap::new();
        for kind in Kind::ALL {
            let Some(value) = members.get(kind.section()) else { continue };
            let entries: Vec<_> = match kind {
                Kind::Instructions => Some(value).filter(|text| !text.is_null()).map(Raw::parse).into_iter().collect(),
                _ => value.items()?.into_iter().enumerate().map(|(index, text)| read_definition(text, index)).collect(),
            };
            sections.insert(kind, section(kind, entries));
        }
        let protocol_version = members.get("protocolVersion").and_then(Raw::as_str).map(Into::into);
        Ok(Self {
            protocol_version,
            sections,
            partial: members.get("partial").is_some_and(|flag| flag.text() == "true"),
        })
    }

    /// Whether a definition of this kind that the snapshot lacks is one that the server no longer has.
    pub(crate) fn shows_removals(&self, kind: Kind) -> bool {
        !self.partial || kind == Kind::Instructions
    }

    /// Whether the snapshot says anything about this kind.
    pub fn covers(&self, kind: Kind) -> bool {
        self.sections.contains_key(&kind)
    }
}

impl From<Catalog<'_>> for Snapshot {
    fn from(catalog: Catalog<'_>) -> Self {
        Self { sections: BTreeMap::from_iter([(Kind::Tool, section(Kind::Tool, catalog.tools))]), ..Self::default() }
    }
}
