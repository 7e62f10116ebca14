//! The HTTP headers that mirror a message. Decisions are made on the body; these only have to agree with it.

use std::collections::BTreeSet;

use super::Params;
use crate::base::encoding::{from_base64, to_base64};
use crate::base::json::Json;
use crate::definitions::schema::each_subschema;

const KEYWORD: &str = "x-mcp-header";
const VERSION: &str = "MCP-Protocol-Version";

/// The arguments that a tool's `x-mcp-header` keywords copy into headers: each header's name and its argument's path.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct HeaderArguments(Vec<(String, Vec<String>)>);

impl HeaderArguments {
    /// `None` if a keyword breaks the protocol's rules, for which an HTTP client must leave the tool out.
    pub fn of(tool: &Json<'_>) -> Option<Self> {
        let mut found = Self::default();
        found.search(tool.at("inputSchema"), &mut Vec::new())?;
        let names: BTreeSet<String> = found.0.iter().map(|(name, _)| name.to_ascii_lowercase()).collect();
        (names.len() == found.0.len()).then_some(found)
    }

    fn search<'s>(&mut self, schema: &'s Json<'_>, path: &mut Vec<&'s str>) -> Option<()> {
        if let Some(name) = schema.get(KEYWORD) {
            let is_allowed = !path.is_empty() && ["string", "integer", "boolean"].contains(&schema.text("type"));
            let name = name.as_str().filter(|name| is_allowed && is_token(name))?;
            self.0.push((format!("Mcp-Param-{name}"), path.iter().map(|step| (*step).to_owned()).collect()));
        }
        // Only a chain of `properties` may lead to the keyword.
        if schema.members().any(|(keyword, value)| keyword != "properties" && has_keyword_under(keyword, value)) {
            return None;
        }
        for (name, property) in schema.at("properties").members() {
            path.push(name);
            self.search(property, path)?;
            path.pop();
        }
        Some(())
    }

    pub fn headers(&self, params: &Params<'_>) -> Vec<(String, String)> {
        let arguments = params
            .members
            .get("arguments")
            .filter(|_| !self.0.is_empty())
            .and_then(|raw| raw.parse().ok())
            .unwrap_or_default();
        let header =
            |(name, path): &(String, Vec<String>)| match path.iter().fold(&arguments, |value, step| value.at(step)) {
                Json::String(text) => Some((name.clone(), encoded(text))),
                scalar @ (Json::Number(_) | Json::Bool(_)) => Some((name.clone(), scalar.canonical())),
                _ => None,
            };
        self.0.iter().filter_map(header).collect()
    }
}

fn is_token(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}

fn has_keyword_under(keyword: &str, value: &Json<'_>) -> bool {
    let mut found = false;
    each_subschema(keyword, value, |schema| {
        found |= schema.members().any(|(keyword, value)| keyword == KEYWORD || has_keyword_under(keyword, value));
    });
    found
}

fn in_base64(value: &str) -> Option<&str> {
    value.strip_prefix("=?base64?")?.strip_suffix("?=")
}

fn encoded(value: &str) -> String {
    let is_plain =
        !value.is_empty() && value.trim() == value && value.bytes().all(|byte| matches!(byte, b'\t' | b' '..=b'~'));
    if is_plain && in_base64(value).is_none() {
        value.to_owned()
    } else {
        format!("=?base64?{}?=", to_base64(value.as_bytes()))
    }
}

/// `negotiated` is the revision of a handshake, if there was one.
pub(crate) fn derived_headers(method: &str, params: &Params<'_>, negotiated: Option<&str>) -> Vec<(String, String)> {
    let Some(version) = params.stateless_version() else {
        return negotiated.map(|version| (VERSION.to_owned(), encoded(version))).into_iter().collect();
    };
    stateless_headers(method, params, &version)
}

pub(crate) fn stateless_headers(method: &str, params: &Params<'_>, version: &str) -> Vec<(String, String)> {
    let name = match method {
        "tools/call" | "prompts/get" => params.text("name"),
        "resources/read" => params.text("uri"),
        _ if method.starts_with("tasks/") => params.text("taskId"),
        _ => None,
    };
    let mirrored = [(VERSION, Some(version)), ("Mcp-Method", Some(method)), ("Mcp-Name", name.as_deref())];
    mirrored.into_iter().filter_map(|(header, value)| Some((header.to_owned(), encoded(value?)))).collect()
}

/// The first header that a stateless request should have had and did not. `given` has lower-case names.
pub(crate) fn check_mirrored(method: &str, params: &Params<'_>, given: &Json<'_>) -> Option<String> {
    let decoded = |value: &str| in_base64(value).map_or_else(|| Some(value.as_bytes().to_vec()), from_base64);
    let mut derived = derived_headers(method, params, None).into_iter();
    derived
        .find(|(name, value)| given.at(&name.to_ascii_lowercase()).as_str().and_then(decoded) != decoded(value))
        .map(|(name, _)| name)
}
