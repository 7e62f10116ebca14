//! Our events, as records that mcp-audit-gateway's checks accept: calls with a `method` of their own, and their data
//! in `extensions`.

use super::checker::OUR_MARK;
use crate::base::hash::sha256_tagged;
use crate::base::json::{Json, MAX_SAFE_INTEGER, Object, Raw, object};
use crate::base::shape::Shape::{self, Any, Boolean, Integer, OneOf, Open};
use crate::base::shape::{DIGEST, NON_EMPTY, STRING, nullable, required};
use crate::base::text::shortened;
use crate::definitions::snapshot::{Definition, Kind};
use crate::{Code, Error, Result};

const EXTENSIONS_VERSION: u64 = 1;
/// A larger definition is recorded by its digest alone, so that a server cannot fill the disk in a few changes.
const MAX_RECORDED_DEFINITION: usize = 1 << 20;
/// Stands in a drift record for the side that has no definition.
const NO_DIGEST: &str = "0000000000000000000000000000000000000000000000000000000000000000";

#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "start", "call", "drift", "approval", "refusal", "attestation", "recovery",
    "pin", "approve", "deny", "unpin", "sign", "wrap", "unwrap", "key_rotated", "repeats",
];
const EVENT: Shape = Open(&[
    required("event", OneOf(EVENTS)),
    nullable("server", NON_EMPTY),
    nullable("namespace", NON_EMPTY),
    nullable("tool", STRING),
    nullable("principal", STRING),
    nullable("durationMs", Integer(0, MAX_SAFE_INTEGER)),
    nullable("success", Boolean),
]);
const CALL: Shape = Open(&[
    required("server", Any),
    required("tool", Any),
    nullable("definitionDigest", DIGEST),
    nullable("argumentsDigest", DIGEST),
]);
const DRIFT: Shape = Open(&[
    required("server", Any),
    required("tool", Any),
    nullable("kind", OneOf(&["tool", "prompt", "instructions", "skill", "app", "resource_template"])),
]);
const REFUSAL: Shape = Open(&[required("code", NON_EMPTY)]);

/// The digest that stands for a call's arguments.
pub(crate) fn arguments_digest(arguments: &Json<'_>) -> String {
    sha256_tagged(if arguments.is_null() { "{}".to_owned() } else { arguments.canonical() }.as_bytes())
}

/// The same digest, from the arguments' text. Arguments with no canonical form, such as those with a lone surrogate,
/// are hashed as they were sent, because it is for the server to judge them. Only a repeated name is refused.
pub(crate) fn raw_arguments_digest(arguments: Option<Raw<'_>>) -> Result<String> {
    let arguments = arguments.unwrap_or(Raw::new("null"));
    match arguments.parse() {
        Ok(parsed) => Ok(arguments_digest(&parsed)),
        Err(fault) if fault.code() == Code::DuplicateKey => Err(fault),
        Err(_) => Ok(sha256_tagged(arguments.text().as_bytes())),
    }
}

pub(super) fn drafts<'a>(mut event: Json<'a>, key_id: &dyn Fn() -> String) -> Result<Vec<Json<'a>>> {
    let check = |shape: Shape, event: &Json<'_>| shape.check(event, Code::InvalidArgument);
    check(EVENT, &event)?;
    // Arguments and results are never written to the log, whatever the event.
    let (arguments, result) = (event.take("arguments").unwrap_or_default(), event.take("result").unwrap_or_default());
    let name = event.text("event").to_owned();
    match name.as_str() {
        "drift" => return check(DRIFT, &event).and_then(|()| drift(event)),
        "call" => {
            check(CALL, &event)?;
            if event.at("argumentsDigest").is_null() {
                event.set("argumentsDigest", arguments_digest(&arguments));
            }
            if result.at("isError").is_true() || !event.at("errorCode").is_null() {
                event.set("success", false);
            }
            return Ok(vec![as_call("tools/call".to_owned(), event)]);
        }
        "refusal" => {
            check(REFUSAL, &event)?;
            event.set("success", false);
        }
        "start" => event.set("keyId", key_id()),
        _ => {}
    }
    Ok(vec![as_call(format!("defseal/{name}"), event)])
}

fn qualified_name(event: &Json<'_>) -> (Option<String>, Option<String>) {
    let namespace = event.at("namespace").as_str().or(event.at("server").as_str());
    let kind = Kind::named(event.text("kind")).filter(|kind| *kind == Kind::Prompt || kind.is_of_resources());
    let kind = kind.map_or(String::new(), |kind| format!("{}:", kind.as_str()));
    let name =
        event.at("tool").as_str().map(shortened).map(|tool| format!("{}/{kind}{tool}", namespace.unwrap_or_default()));
    (namespace.map(Into::into), name)
}

fn as_call(method: String, mut event: Json<'_>) -> Json<'_> {
    let (namespace, tool_name) = qualified_name(&event);
    let mut take = |name| event.take(name).filter(|value| !value.is_null());
    let _ = [take("event"), take("namespace"), take("tool")];
    let mut call = object! {
        "method" => method,
        "toolName" => tool_name,
        "namespace" => namespace,
        "upstream" => take("server"),
        "principal" => take("principal"),
        "durationMs" => take("durationMs").unwrap_or(0.into()),
        "success" => take("success").unwrap_or(true.into()),
        "errorCode" => take("errorCode"),
    };
    event.set(OUR_MARK, EXTENSIONS_VERSION);
    call.set("extensions", event);
    call
}

/// The records for a drift: a `tool_drift` record, then one that holds the definitions. The definitions are stored as
/// canonical text, since `extensions` cannot hold fractions. An event may give that text directly, as `previousText`
/// and `currentText`.
fn drift(mut event: Json<'_>) -> Result<Vec<Json<'_>>> {
    let kind = Kind::named(event.text("kind")).unwrap_or(Kind::Tool);
    let mut sides = Object::default();
    let limit = if event.at("textWithheld").is_true() { 0 } else { MAX_RECORDED_DEFINITION };
    let mut digest_of = |side: &str, digest_name: &'static str| -> Result<String> {
        let text = event.take(&format!("{side}Text"));
        let parsed = text.as_ref().and_then(Json::as_str).map(|text| Json::parse(text.as_bytes())).transpose()?;
        let Some(json) = event.take(side).filter(|json| !json.is_null()).or(parsed) else {
            return Ok(NO_DIGEST.to_owned());
        };
        let Definition { json, digest } = Definition::new(kind, json)?;
        let canonical = Some(json.canonical()).filter(|text| text.len() <= limit);
        sides.insert(side.to_owned().into(), canonical.into());
        sides.insert(digest_name.into(), digest.clone().into());
        Ok(digest.trim_start_matches("sha256:").to_owned())
    };
    let (previous, current) = (digest_of("previous", "previousDigest")?, digest_of("current", "newDigest")?);
    let has_fault = event.get("fault").is_some();
    let method = match (previous == NO_DIGEST, current == NO_DIGEST && !has_fault) {
        (true, true) => {
            return Err(Error::new(Code::InvalidArgument, "A drift needs the previous or the current definition"));
        }
        (true, false) => "defseal/tool_added",
        (false, true) => "defseal/tool_removed",
        (false, false) => "defseal/definitions",
    };
    sides.iter().for_each(|(name, value)| event.set(name.to_owned(), value.clone()));
    let (namespace, tool_name) = qualified_name(&event);
    let record = object! {
        "type" => "tool_drift",
        "toolName" => tool_name,
        "namespace" => namespace,
        "previousDefinitionDigest" => previous,
        "newDefinitionDigest" => current,
    };
    Ok(vec![record, as_call(method.to_owned(), event)])
}
