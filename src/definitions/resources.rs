//! What the two extensions that build on resources, skills and apps, say that we pin.

use super::kind::Kind;
use crate::base::encoding::from_base64;
use crate::base::hash::sha256_tagged;
use crate::base::json::{Json, Raw, object};
use crate::{Code, Error, Result};

pub(crate) const SKILLS_EXTENSION: &str = "io.modelcontextprotocol/skills";
pub(crate) const UI_EXTENSION: &str = "io.modelcontextprotocol/ui";
pub(crate) const APP_MIME_TYPE: &str = "text/html;profile=mcp-app";
pub(crate) const GET_SKILL: &str = "skills/get";
pub(crate) const READ: &str = "resources/read";

/// The resource kinds that a server's capabilities lead a host to ask for. Apps are named by tools instead.
pub(crate) fn declared_kinds(capabilities: &Json<'_>) -> Vec<Kind> {
    let signs = [
        (Kind::Skill, capabilities.at("extensions").at(SKILLS_EXTENSION)),
        (Kind::ResourceTemplate, capabilities.at("resources")),
    ];
    signs.into_iter().filter(|(_, sign)| !sign.is_null()).map(|(kind, _)| kind).collect()
}

/// The pages that a tool names. Hosts also read the flat form, which the extension had first.
pub(crate) fn apps_of<'t>(tool: &'t Json<'_>) -> impl Iterator<Item = &'t str> {
    let meta = tool.at("_meta");
    [meta.at("ui").at("resourceUri"), meta.at("ui/resourceUri")].into_iter().filter_map(Json::as_str)
}

/// Whether a URI has the scheme that skills or apps have by convention.
pub(crate) fn has_pinned_scheme(uri: &str) -> bool {
    uri.starts_with("ui://") || uri.starts_with("skill://")
}

/// Whether a resource lies in the folder of the skill whose `SKILL.md` is at `skill`.
pub(crate) fn is_in_skill(uri: &str, skill: &str) -> bool {
    uri == skill
        || skill.strip_suffix("SKILL.md").is_some_and(|folder| folder.ends_with('/') && uri.starts_with(folder))
}

/// One item of what `resources/read` gave.
pub(crate) struct Content<'r> {
    /// Its members other than `text` and `blob`.
    pub rest: Json<'r>,
    /// Of its raw bytes.
    pub digest: String,
    pub size: usize,
    pub text: Option<String>,
}

fn unreadable(problem: &str) -> Error {
    Error::new(Code::InvalidMessage, problem)
}

impl<'r> Content<'r> {
    /// The items of a result, unread.
    pub fn items(result: Raw<'r>) -> Result<Vec<Raw<'r>>> {
        let contents = result.members()?.get_unambiguous("contents")?.filter(|list| list.is_array());
        contents.ok_or_else(|| unreadable("The result has no array of contents"))?.items()
    }

    pub fn all_of(result: Raw<'r>) -> Result<Vec<Self>> {
        Self::items(result)?.into_iter().map(Self::read).collect()
    }

    pub fn read(item: Raw<'r>) -> Result<Self> {
        let members = item.members()?;
        ["text", "blob"].into_iter().try_for_each(|name| members.get_unambiguous(name).map(drop))?;
        let mut rest = item.parse()?;
        let mut take = |name| rest.take(name).filter(|value| !value.is_null());
        let (bytes, is_text) = match (take("text"), take("blob")) {
            (Some(Json::String(text)), None) => (Some(text.into_owned().into_bytes()), true),
            (None, Some(Json::String(blob))) => (from_base64(&blob), false),
            _ => (None, false),
        };
        let bytes = bytes.ok_or_else(|| unreadable("A resource has neither one text nor one blob in base64"))?;
        let (digest, size) = (sha256_tagged(&bytes), bytes.len());
        Ok(Self {
            rest,
            digest,
            size,
            text: String::from_utf8(bytes).ok().filter(|text| is_text || !text.contains('\0')),
        })
    }
}

/// The text of the definition that stands for a page. A page is often a megabyte of script, so it is kept as a digest.
pub(crate) fn app_text(uri: &str, result: Raw<'_>) -> Result<String> {
    let contents = Content::all_of(result)?.into_iter().map(|Content { mut rest, digest, size, .. }| {
        rest.set("digest", digest);
        rest.set("size", size as u64);
        rest
    });
    Ok(object! { "uri" => uri, "contents" => contents.collect::<Json<'_>>() }.canonical())
}
