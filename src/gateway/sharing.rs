//! Lets many HTTP clients use one endpoint. Clients of the stateless era also share one connection to the server. Their
//! request ids and progress tokens can collide, so each is replaced on the way in and put back on the way out.

use serde::Serialize;

use crate::Result;
use crate::base::hash::sha256_hex;
use crate::base::json::{Json, Raw};
use crate::base::text::utf8;
use crate::protocol::rpc::{
    self, Body, Id, META_CAPABILITIES, META_SUBSCRIPTION, META_VERSION, Message, check_mirrored,
};

const LONGEST_SUBSCRIPTION_END: usize = 1 << 20;
const HEADER_MISMATCH: i32 = -32020;
const INVALID_PARAMS: i32 = -32602;

/// What an HTTP gateway needs to know of a message before it can choose a connection for it.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Arrival {
    /// Its id in canonical JSON, if it is a request.
    pub request_id: Option<String>,
    /// Its progress token, the same way.
    pub progress_token: Option<String>,
    /// Whether it is `initialize`.
    pub opens_session: bool,
    /// In the stateless era: a key that is equal for clients that the server must give the same lists. Only such
    /// clients may share a connection.
    pub audience: Option<String>,
    /// Whether it is of the stateless era and declares no capabilities. The server may serve it all the same. If it
    /// refuses, the status is 400.
    pub lacks_capabilities: bool,
    /// If it cannot be served, the JSON-RPC error to send with status 400.
    pub rejection: Option<String>,
}

/// Reads a POST's body. `headers` is a JSON object of its headers, with lower-case names.
pub fn arrival(body: &[u8], headers: &[u8]) -> Result<Arrival> {
    let reject = |id: Option<&Id>, code, text: &str| {
        Ok(Arrival {
            rejection: Some(rpc::error_response(id.map_or("null", Id::json), code, text)),
            ..Arrival::default()
        })
    };
    let message = match Message::parse(body) {
        Ok(message) => message,
        Err(fault) => return Ok(Arrival { rejection: Some(rpc::rejection(None, &fault)), ..Arrival::default() }),
    };
    let Body::Call { method, params } = &message.body else { return Ok(Arrival::default()) };
    let (id, headers) = (message.id.as_ref(), Json::parse(headers)?);
    let is_stateless = params.stateless_version().is_some();
    if id.is_some()
        && !is_stateless
        && headers.get("mcp-session-id").is_none()
        && method != "initialize"
        && headers.get("mcp-method").is_some()
    {
        return reject(id, INVALID_PARAMS, &format!("The request's _meta has no {META_VERSION}"));
    }
    if let Some(header) = check_mirrored(method, params, &headers).filter(|_| id.is_some()) {
        return reject(id, HEADER_MISMATCH, &format!("The header {header} is missing, or disagrees with the body"));
    }
    let part = |key| params.meta.get(key).map_or("", Raw::text);
    Ok(Arrival {
        request_id: id.map(|id| id.json().to_owned()),
        progress_token: params
            .meta
            .get("progressToken")
            .and_then(|token| Id::read(token).ok())
            .map(|token| token.json().to_owned()),
        opens_session: method == "initialize" && id.is_some() && !is_stateless,
        audience: is_stateless.then(|| sha256_hex([part(META_VERSION), part(META_CAPABILITIES)].join("\n").as_bytes())),
        lacks_capabilities: is_stateless && params.meta.get(META_CAPABILITIES).is_none(),
        rejection: None,
    })
}

/// A request with `label`, a JSON text, as its id and as its progress token if it has one.
pub fn relabel(request: &[u8], label: &str) -> Result<String> {
    let message = Message::parse(request)?;
    let params = match &message.body {
        Body::Call { params, .. } if params.meta.get("progressToken").is_some() => {
            Some(params.with_meta("progressToken", label))
        }
        Body::Call { params, .. } => params.raw.map(|raw| raw.text().to_owned()),
        _ => None,
    };
    Ok(message.raw.members()?.with(&[("id", Some(label)), ("params", params.as_deref())]))
}

/// A message about a relabelled request, with the client's own id and progress token back in it.
pub fn restore_labels(message: &[u8], id: &str, progress_token: Option<&str>) -> Result<String> {
    // The end of a subscription is short. A long response needs only its id replaced, in one reading.
    if message.len() > LONGEST_SUBSCRIPTION_END {
        let members = Raw::new(utf8(message)?).members()?;
        if members.get("method").is_none_or(Raw::is_null) {
            return Ok(members.with(&[("id", Some(id))]));
        }
    }
    let message = Message::parse(message)?;
    let with_subscription = |holder: Raw<'_>| -> Result<String> {
        let members = holder.members()?;
        let meta = members
            .get("_meta")
            .and_then(|meta| meta.members().ok())
            .filter(|meta| meta.get(META_SUBSCRIPTION).is_some());
        Ok(meta.map_or_else(
            || holder.text().to_owned(),
            |meta| members.with(&[("_meta", Some(&meta.with(&[(META_SUBSCRIPTION, Some(id))])))]),
        ))
    };
    match &message.body {
        Body::Call { method, params } if method == "notifications/cancelled" => {
            let params = params.members.with(&[("requestId", Some(id))]);
            message.raw.with("params", &with_subscription(Raw::new(&params))?)
        }
        Body::Call { params, .. } if params.members.get("progressToken").is_some() => {
            message.raw.with("params", &params.members.with(&[("progressToken", progress_token)]))
        }
        Body::Call { params, .. } => match params.raw.filter(|raw| raw.is_object()) {
            Some(raw) => message.raw.with("params", &with_subscription(raw)?),
            None => Ok(message.raw.text().to_owned()),
        },
        Body::Result(result) => {
            let result = with_subscription(*result).unwrap_or_else(|_| result.text().to_owned());
            Ok(message.raw.members()?.with(&[("id", Some(id)), ("result", Some(&result))]))
        }
        Body::Failure(_) => message.raw.with("id", id),
    }
}
