//! What `defseal.yaml` may hold.

use std::collections::BTreeSet;

use crate::base::json::Json;
use crate::base::shape::{NON_EMPTY, STRING, Shape, list, nullable, required};
use crate::{Code, Error, Result};

const TRANSPORT: Shape = Shape::Object(&[
    required("type", Shape::OneOf(&["stdio", "streamable-http"])),
    nullable("command", NON_EMPTY),
    nullable("args", list(&STRING)),
    nullable("env", Shape::Map(&STRING)),
    nullable("cwd", NON_EMPTY),
    nullable("url", NON_EMPTY),
    nullable("headers", Shape::Map(&STRING)),
]);
const SECONDS: Shape = Shape::Integer(1, 86_400);
pub(crate) const TRUST: Shape = Shape::Object(&[
    nullable("serverId", NON_EMPTY),
    nullable("publicKeys", list(&Shape::Any)),
    nullable("maxStalenessSeconds", Shape::NotNegative),
    nullable("maxSkewSeconds", Shape::NotNegative),
    nullable("requireReceipts", Shape::Boolean),
    nullable("acceptSigned", Shape::Boolean),
]);
const UPSTREAM: Shape = Shape::Object(&[
    required("name", NON_EMPTY),
    nullable("namespace", NON_EMPTY),
    required("transport", TRANSPORT),
    nullable("trust", TRUST),
]);
const LISTEN: Shape = Shape::Object(&[
    nullable("transport", Shape::OneOf(&["streamable-http"])),
    nullable("host", NON_EMPTY),
    nullable("port", Shape::Integer(0, 65_535)),
    nullable("bearerToken", NON_EMPTY),
    nullable("allowedHosts", list(&NON_EMPTY)),
    nullable("allowedOrigins", list(&NON_EMPTY)),
    nullable("principalHeader", NON_EMPTY),
    nullable("maxSessions", Shape::Integer(1, 100_000)),
    nullable("idleTimeoutSeconds", SECONDS),
]);
const ATTESTATION: Shape = Shape::Object(&[
    nullable("enabled", Shape::Boolean),
    nullable("algorithm", Shape::OneOf(&["ed25519", "hmac-sha256"])),
    nullable("keyPath", NON_EMPTY),
    nullable("secret", NON_EMPTY),
    nullable("previousKeys", list(&NON_EMPTY)),
]);
const AUDIT_LOG: Shape = Shape::Object(&[
    nullable("enabled", Shape::Boolean),
    nullable("path", NON_EMPTY),
    nullable("rotateAfterMb", Shape::Positive),
]);
const CHECKPOINT: Shape = Shape::Object(&[
    nullable("enabled", Shape::Boolean),
    nullable("intervalRecords", Shape::Integer(1, 1_000_000)),
    nullable("intervalSeconds", SECONDS),
    nullable("trigger", Shape::OneOf(&["whichever_first", "records", "time"])),
]);
pub(crate) const TOOL_INTEGRITY: Shape = Shape::Object(&[
    nullable("enabled", Shape::Boolean),
    nullable("checkInterval", Shape::OneOf(&["every_call", "periodic", "session_start"])),
    nullable("periodicIntervalMs", Shape::Integer(1, 86_400_000)),
    nullable("action", Shape::OneOf(&["record", "record_and_block"])),
    nullable("blockOn", Shape::OneOf(&["equivalent", "minor", "major", "critical"])),
    nullable("checkTimeoutMs", Shape::Integer(1, 86_400_000)),
]);
const CONFIG: Shape = Shape::Object(&[
    nullable("name", STRING),
    nullable("version", STRING),
    nullable("lock", NON_EMPTY),
    nullable("upstreams", list(&UPSTREAM)),
    nullable("listen", LISTEN),
    nullable("attestation", ATTESTATION),
    nullable("auditLog", AUDIT_LOG),
    nullable("checkpoint", CHECKPOINT),
    nullable("toolIntegrity", TOOL_INTEGRITY),
]);

/// Checks a configuration, given as JSON. An unknown member is an error that names the nearest known one.
pub fn check(json: &[u8]) -> Result<()> {
    let config = Json::parse(json)?;
    CONFIG.check(&config, Code::InvalidConfig)?;
    let signing = config.at("attestation");
    if *signing.at("enabled") == false.into() && *config.at("auditLog").at("enabled") != false.into() {
        return Err(Error::new(
            Code::InvalidConfig,
            "defseal writes no unsigned log; set auditLog.enabled to false to have none",
        )
        .at("/attestation/enabled"));
    }
    if (signing.text("algorithm") == "hmac-sha256") == signing.at("secret").is_null() {
        return Err(
            Error::new(Code::InvalidConfig, "A secret and the algorithm hmac-sha256 go together").at("/attestation")
        );
    }
    let mut names = BTreeSet::new();
    for (index, upstream) in config.at("upstreams").items().iter().enumerate() {
        let place = format!("/upstreams/{index}");
        if !names.insert(upstream.text("name")) {
            return Err(Error::new(Code::InvalidConfig, "Two upstreams have this name").at(place + "/name"));
        }
        check_transport(upstream.at("transport")).map_err(|fault| fault.below(&format!("{place}/transport")))?;
    }
    Ok(())
}

fn check_transport(transport: &Json<'_>) -> Result<()> {
    let kind = transport.text("type");
    let (needed, foreign): (_, &[&str]) =
        if kind == "stdio" { ("command", &["url", "headers"]) } else { ("url", &["command", "args", "env", "cwd"]) };
    if transport.at(needed).is_null() {
        return Err(Error::new(Code::InvalidConfig, format!("A {kind} transport needs \"{needed}\"")));
    }
    match foreign.iter().find(|name| !transport.at(name).is_null()) {
        Some(name) => Err(Error::new(Code::InvalidConfig, format!("A {kind} transport has no \"{name}\""))),
        None => Ok(()),
    }
}
