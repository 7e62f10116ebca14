//! Finds the tools in the shapes that a catalog comes in.

use crate::base::hidden::quote;
use crate::base::json::{Json, MAX_BYTES, MAX_DEPTH, Raw, check_size, parse_text, too_deep};
use crate::base::text::utf8;
use crate::{Code, Error, Result};

/// The limit on tools in one catalog. Real catalogs reach 188 tools.
pub(crate) const MAX_TOOLS: usize = 100_000;
/// The levels of nesting around each tool: the JSON-RPC response, its result and the tools array.
const ENVELOPE_DEPTH: usize = 3;

/// The tools of one document, in the order served. A tool that cannot be read keeps its place, as an error.
#[derive(Debug)]
pub struct Catalog<'a> {
    pub(crate) tools: Vec<Result<Json<'a>>>,
    pub(crate) source: &'a str,
    incomplete: bool,
}

impl<'a> Catalog<'a> {
    /// Reads a tools array, an object with `tools`, or a JSON-RPC response, in strict UTF-8.
    pub fn parse(json: &'a [u8]) -> Result<Self> {
        Self::read(json, false)
    }

    /// As [`Catalog::parse`], but one tool on its own is a catalog too.
    pub fn parse_saved(json: &'a [u8]) -> Result<Self> {
        Self::read(json, true)
    }

    /// Whether the document has a `nextCursor`, and so is one page of a longer list.
    pub fn is_incomplete(&self) -> bool {
        self.incomplete
    }

    fn read(json: &'a [u8], allow_lone_tool: bool) -> Result<Self> {
        check_size(json, MAX_BYTES)?;
        let text = utf8(json)?;
        match parse_text(text, MAX_DEPTH + ENVELOPE_DEPTH) {
            Ok(parsed) => Self::from_tree(text, parsed.value, parsed.depth > MAX_DEPTH, allow_lone_tool),
            Err(fault) if matches!(fault.code(), Code::InvalidJson | Code::TooLarge) => Err(fault),
            Err(fault) => Self::around_faults(Raw::new(text), allow_lone_tool, &fault).map_err(|_| fault),
        }
    }

    fn from_tree(source: &'a str, document: Json<'a>, may_be_too_deep: bool, allow_lone_tool: bool) -> Result<Self> {
        let (tools, incomplete) = split(document, allow_lone_tool)?;
        let checked = tools.into_iter().enumerate().map(|(index, tool)| {
            if may_be_too_deep && tool.depth() > MAX_DEPTH {
                return Err(too_deep(MAX_DEPTH).in_tool(Some(name_of(&tool))));
            }
            check_definition(tool, index)
        });
        Ok(Self { tools: checked.collect(), source, incomplete })
    }

    /// Reads a document that failed to parse whole. The envelope is parsed first, with each tool left as text, so that
    /// a fault in one tool does not hide the others. This is slower.
    fn around_faults(document: Raw<'a>, allow_lone_tool: bool, first_fault: &Error) -> Result<Self> {
        let (texts, incomplete) = match outline(document, &["result", "tools"]).and_then(|tree| split(tree, false)) {
            Ok(found) => found,
            Err(_) if allow_lone_tool && is_lone_tool(document) => (vec![document.text().into()], false),
            Err(error) => return Err(error),
        };
        let mut position = first_fault.position();
        let tools = texts.into_iter().enumerate().map(|(index, text)| match text {
            Json::String(std::borrow::Cow::Borrowed(text)) => {
                read_definition(Raw::new(text), index).map_err(|fault| match fault.code() {
                    Code::InvalidTool => fault,
                    _ => fault.positioned(position.take()),
                })
            }
            other => check_definition(other, index),
        });
        Ok(Self { tools: tools.collect(), source: document.text(), incomplete })
    }
}

/// Parses the envelope around the tools, and leaves each item of the tools array as a string. `path` names the members
/// that lead to that array; the outer ones may be absent.
fn outline<'a>(value: Raw<'a>, path: &[&str]) -> Result<Json<'a>> {
    if value.is_array() {
        return Ok(value.items()?.into_iter().map(|item| Json::from(item.text())).collect());
    }
    if !value.is_object() {
        return value.parse();
    }
    let members = value.members()?;
    let read = members.iter().map(|(name, member)| {
        let rest = path.iter().position(|step| *step == name).and_then(|index| path.get(index + 1..));
        Ok((name.to_owned(), rest.map_or_else(|| member.parse(), |rest| outline(member, rest))?))
    });
    read.collect()
}

fn is_lone_tool(document: Raw<'_>) -> bool {
    document.members_unchecked().is_ok_and(|members| looks_like_tool(&|name| members.get(name).is_some()))
}

fn looks_like_tool(has: &dyn Fn(&str) -> bool) -> bool {
    let is_envelope = ["tools", "jsonrpc", "result", "error"].into_iter().any(has);
    has("inputSchema") || (!is_envelope && (has("name") || has("description")))
}

/// The tools of a document, and whether more pages follow.
fn split(mut document: Json<'_>, allow_lone_tool: bool) -> Result<(Vec<Json<'_>>, bool)> {
    let refuse = |problem: &str| Err(Error::new(Code::InvalidCatalog, problem));
    let (has_tools, in_result) = (document.get("tools").is_some(), document.at("result").get("tools").is_some());
    let is_tool = looks_like_tool(&|name| document.get(name).is_some());
    if [has_tools, in_result, is_tool].into_iter().filter(|reading| *reading).count() > 1 {
        return refuse("The document can be read as a catalog in more than one way");
    }
    if is_tool {
        return if allow_lone_tool { Ok((vec![document], false)) } else { refuse("This is one tool, not a catalog") };
    }
    if let Some(message) = document.at("error").at("message").as_str() {
        return refuse(&format!("This is an error response, which says {}", quote(message)));
    }
    if document.items().iter().any(|item| item.get("jsonrpc").is_some() && item.get("name").is_none()) {
        return refuse("This is an array of JSON-RPC messages, not of tools");
    }
    if in_result {
        document = document.take("result").unwrap_or_default();
    }
    let incomplete = !document.at("nextCursor").is_null();
    match document.take("tools").unwrap_or(document) {
        Json::Array(tools) => check_count(tools.len()).map(|()| (tools, incomplete)),
        _ => refuse("The document holds no array of tools"),
    }
}

pub(crate) fn check_count(count: usize) -> Result<()> {
    if count > MAX_TOOLS {
        return Err(Error::new(Code::TooLarge, format!("The list has more than {MAX_TOOLS} entries")));
    }
    Ok(())
}

/// The name that a tool or prompt goes by in keys, locks and messages.
pub(crate) fn name_of<'t>(definition: &'t Json<'_>) -> &'t str {
    name_or_default(definition.at("name").as_str())
}

pub(crate) fn name_or_default(name: Option<&str>) -> &str {
    name.filter(|name| !name.is_empty()).unwrap_or("unnamed")
}

/// Reads the entry at `index` of a list. A fault names the tool if its name can still be read.
pub(crate) fn read_definition(text: Raw<'_>, index: usize) -> Result<Json<'_>> {
    let definition = text.parse().map_err(|fault| {
        match text.members_unchecked().ok().and_then(|members| members.get("name")?.as_str()) {
            Some(name) => fault.in_tool(Some(name_or_default(Some(&name)))),
            None => fault.below(&format!("/{index}")),
        }
    })?;
    check_definition(definition, index)
}

fn check_definition(definition: Json<'_>, index: usize) -> Result<Json<'_>> {
    check_tool(&definition).map_err(|fault| fault.below(&format!("/{index}")))?;
    Ok(definition)
}

pub(crate) fn check_tool(tool: &Json<'_>) -> Result<()> {
    match (tool, tool.at("name")) {
        (Json::Object(_), Json::Null | Json::String(_)) => Ok(()),
        (Json::Object(_), _) => Err(Error::new(Code::InvalidTool, "A name is not a string").at("/name")),
        _ => Err(Error::new(Code::InvalidTool, "A definition is not an object")),
    }
}
