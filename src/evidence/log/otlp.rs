//! Log lines as OpenTelemetry's OTLP/JSON, and back. Each record's body is the signed line, unchanged.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::checker;
use super::lines::{BYTE_ORDER_MARK, records_in};
use super::record::Record;
use crate::base::encoding::{from_base64, to_base64};
use crate::base::json::{Json, Raw};

const SCOPE: &str = "defseal";
/// The resource's attribute that tells one log's records from another's.
const LOG_ID: &str = "defseal.log.id";
const INFO: u8 = 9;
const WARN: u8 = 13;
/// Members of a record's `extensions`, and the attribute that each becomes.
const COPIED: [(&str, &str); 8] = [
    ("machine", "host.name"),
    ("user", "user.name"),
    ("host", "defseal.host"),
    ("definitionDigest", "defseal.definition.digest"),
    ("newDigest", "defseal.definition.digest"),
    ("previousDigest", "defseal.definition.previous_digest"),
    ("catalog", "defseal.catalog.digest"),
    ("code", "error.type"),
];

fn attributes<'a>(pairs: impl IntoIterator<Item = (&'a str, String)>) -> Value {
    let pairs: BTreeMap<_, _> = pairs.into_iter().collect();
    pairs.into_iter().map(|(key, text)| json!({ "key": key, "value": { "stringValue": text } })).collect()
}

/// The names are those of OpenTelemetry's semantic conventions, where it has one.
fn attributes_of(record: &Record<'_>, extensions: &Json<'_>) -> Vec<(&'static str, String)> {
    let text = |name| record.text(name).map(String::from);
    let is_call = text("method").is_some_and(|method| !method.starts_with("defseal/"));
    let prefix = format!("{}/", text("namespace").unwrap_or_default());
    let name = text("toolName").map(|name| name.strip_prefix(&prefix).unwrap_or(&name).to_owned());
    let (name_key, name) = match name.as_deref().and_then(|name| name.split_once(':')) {
        Some(("prompt", name)) => ("gen_ai.prompt.name", Some(name.to_owned())),
        Some(("skill" | "app" | "resource_template", uri)) => ("mcp.resource.uri", Some(uri.to_owned())),
        _ => ("gen_ai.tool.name", name),
    };
    let error_code = record.get("errorCode").map(|code| code.text().to_owned());
    let has_failed = record.get("success").map(Raw::text) == Some("false");
    let own = [
        ("log.record.uid", text("id")),
        ("mcp.method.name", text("method").filter(|_| is_call)),
        ("gen_ai.operation.name", (text("method").as_deref() == Some("tools/call")).then(|| "execute_tool".to_owned())),
        (name_key, name),
        ("defseal.server", text("upstream").or(text("namespace"))),
        ("enduser.id", text("principal")),
        ("error.type", (is_call && has_failed).then(|| error_code.clone().unwrap_or("tool_error".to_owned()))),
        ("rpc.response.status_code", error_code),
    ];
    let copied = COPIED.map(|(member, key)| (key, extensions.at(member).as_str().map(String::from)));
    own.into_iter().chain(copied).filter_map(|(key, value)| Some((key, value?))).collect()
}

fn log_record(line: &[u8]) -> Value {
    let body = str::from_utf8(line)
        .map_or_else(|_| json!({ "bytesValue": to_base64(line) }), |text| json!({ "stringValue": text }));
    // A damaged line is evidence too.
    let Ok(record) = checker::read(line) else { return json!({ "body": body, "severityNumber": WARN }) };
    let extensions = record.get("extensions").and_then(|extensions| extensions.parse().ok()).unwrap_or_default();
    let kind = record.text("type").or(record.text("method")).unwrap_or_default();
    let kind = kind.strip_prefix("defseal/").unwrap_or(if kind.contains('/') { "call" } else { &kind });
    let is_notable =
        matches!(kind, "tool_drift" | "definitions" | "tool_added" | "tool_removed" | "refusal" | "recovery");
    let time = record.text("timestamp").and_then(|text| text.parse::<Timestamp>().ok());
    json!({
        "timeUnixNano": time.and_then(|time| u64::try_from(time.as_nanosecond()).ok()).unwrap_or(0).to_string(),
        "severityNumber": if is_notable { WARN } else { INFO },
        "eventName": format!("defseal.{kind}"),
        "body": body,
        "attributes": attributes(attributes_of(&record, &extensions)),
    })
}

/// The body of a request to `/v1/logs`, for some whole lines of the log that `log_id` stands for.
pub fn otlp_request(lines: &[u8], log_id: &str, resource: &BTreeMap<String, String>) -> String {
    let given = resource.iter().map(|(key, value)| (key.as_str(), value.clone()));
    let resource = json!({ "attributes": attributes(given.chain([(LOG_ID, log_id.to_owned())])) });
    let records: Vec<Value> = records_in(lines).map(log_record).collect();
    json!({ "resourceLogs": [{ "resource": resource, "scopeLogs": [{ "scope": { "name": SCOPE }, "logRecords": records }] }] })
        .to_string()
}

/// Whether a file that starts so holds OTLP requests, as a collector's file exporter writes them.
pub fn is_otlp(start: &[u8]) -> bool {
    let members = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start).trim_ascii_start().strip_prefix(b"{");
    members.is_some_and(|members| members.trim_ascii_start().starts_with(b"\"resource"))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Request {
    resource_logs: Vec<ResourceLogs>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResourceLogs {
    resource: Resource,
    scope_logs: Vec<ScopeLogs>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    attributes: Vec<Attribute>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attribute {
    key: String,
    value: AnyValue,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ScopeLogs {
    scope: Scope,
    log_records: Vec<LogRecord>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Scope {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LogRecord {
    body: AnyValue,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AnyValue {
    string_value: Option<String>,
    bytes_value: Option<String>,
}

/// Calls `each` with the id of the log and the line, for each of our records in one request. A collector's file may
/// hold other programs' records too. Returns false if the request cannot be read.
pub(super) fn each_line(request: &[u8], each: &mut dyn FnMut(&str, &[u8])) -> bool {
    let Ok(Request { resource_logs }) =
        serde_json::from_slice(request.strip_prefix(BYTE_ORDER_MARK).unwrap_or(request))
    else {
        return false;
    };
    for ResourceLogs { resource, scope_logs } in resource_logs {
        let log_id = resource.attributes.into_iter().find(|attribute| attribute.key == LOG_ID);
        let log_id = log_id.and_then(|attribute| attribute.value.string_value).unwrap_or_default();
        for ScopeLogs { scope, log_records } in scope_logs {
            for LogRecord { body } in log_records {
                let line = body.string_value.map(String::into_bytes).or_else(|| from_base64(&body.bytes_value?));
                let is_record =
                    |line: &[u8]| checker::read(line).is_ok_and(|record| record.get("attestation").is_some());
                line.filter(|line| scope.name == SCOPE || is_record(line)).inspect(|line| each(&log_id, line));
            }
        }
    }
    true
}
