//! Who may use an HTTP gateway, and which callers must be kept apart.
//!
//! A web page must not reach a gateway on loopback, from its own origin or through a DNS name that points there.

use serde::Serialize;
use subtle::ConstantTimeEq;

use crate::approval::config::ListenSettings;
use crate::base::hash::{sha256, sha256_hex};
use crate::base::hidden::reveal_line;
use crate::base::json::Json;
use crate::base::typed::NonEmpty;
use crate::{Code, Error, Result};

/// HTTP headers. Those of a request have lower-case names.
pub type Headers = Vec<(String, String)>;

/// Whether a name or an address, with or without IPv6's brackets, stays on this machine.
pub fn is_loopback(host: &str) -> bool {
    let is_number = |part: &str| (1..=3).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_ipv4 =
        host.strip_prefix("127.").is_some_and(|rest| rest.split('.').count() == 3 && rest.split('.').all(is_number));
    is_ipv4 || host.eq_ignore_ascii_case("localhost") || matches!(host, "::1" | "[::1]")
}

/// Someone who may use the gateway.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[non_exhaustive]
pub struct Caller {
    /// Their own `Authorization`, for the server. The gateway's token is never passed on.
    pub authorization: Option<String>,
    /// Their name, for the log.
    pub principal: Option<String>,
    /// Callers with different keys never share a session or a connection to the server.
    pub key: String,
}

/// What to do with a request.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(tag = "verdict", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Admission {
    /// Answer 403 with this message.
    Forbidden { message: &'static str },
    /// A browser asks whether it may send a request. Answer 204 with these headers.
    Preflight { headers: Headers },
    /// It lacks the gateway's token. It may learn that the gateway is up, and nothing else. Add these headers.
    Anonymous { headers: Headers },
    /// Serve it, and add these headers.
    Admitted { headers: Headers, caller: Caller },
}

/// The rules of one listening address.
pub struct Entrance {
    settings: ListenSettings,
    is_on_loopback: bool,
}

fn texts(list: &Option<Vec<NonEmpty>>) -> impl Iterator<Item = &str> {
    list.iter().flatten().map(|text| text.0.as_str())
}

impl Entrance {
    /// Refuses to open a gateway to the network without a token.
    pub fn new(settings: ListenSettings) -> Result<Self> {
        let address = settings.host.as_ref().map_or("localhost", |host| &host.0);
        let is_on_loopback = is_loopback(address);
        if !is_on_loopback && settings.bearer_token.is_none() {
            return Err(Error::new(
                Code::CannotListen,
                format!("Anyone could use a gateway on {}", reveal_line(address)),
            ));
        }
        Ok(Self { settings, is_on_loopback })
    }

    /// Decides on a request from its method and headers.
    pub fn admit(&self, method: &str, request: &Headers) -> Admission {
        let header = |wanted: &str| {
            request.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.as_str())
        };
        let host = header("host").unwrap_or_default();
        if !self.allows_host(host) {
            return Admission::Forbidden { message: "This Host is not allowed. Add it to listen.allowedHosts." };
        }

        let mut headers = Headers::new();
        let mut add = |name: &str, value: &str| headers.push((name.to_owned(), value.to_owned()));
        let is_own = |origin: &str| is_loopback(without_port(host)) && origin.strip_prefix("http://") == Some(host);
        if let Some(origin) = header("origin").filter(|origin| !is_own(origin)) {
            if !texts(&self.settings.allowed_origins).any(|allowed| allowed == origin) {
                return Admission::Forbidden {
                    message: "This Origin is not allowed. Add it to listen.allowedOrigins.",
                };
            }
            add("Access-Control-Allow-Origin", origin);
            add("Vary", "Origin");
            add("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate, Retry-After");
            if method == "OPTIONS" {
                add("Access-Control-Allow-Methods", "GET, POST, DELETE");
                add("Access-Control-Allow-Headers", header("access-control-request-headers").unwrap_or_default());
                return Admission::Preflight { headers };
            }
        }

        if !self.accepts_token(header("authorization").unwrap_or_default()) {
            return Admission::Anonymous { headers };
        }
        let authorization = header("authorization").filter(|_| self.settings.bearer_token.is_none());
        let principal = self.settings.principal_header.as_ref().and_then(|name| header(&name.0));
        let key = sha256_hex(Json::Array(vec![authorization.into(), principal.into()]).canonical().as_bytes());
        let caller = Caller { authorization: authorization.map(Into::into), principal: principal.map(Into::into), key };
        Admission::Admitted { headers, caller }
    }

    fn allows_host(&self, host: &str) -> bool {
        let name = without_port(host);
        // Off loopback the token keeps a web page out, so the gateway may go by any name unless some are listed.
        is_loopback(name)
            || (!self.is_on_loopback && self.settings.allowed_hosts.is_none())
            || texts(&self.settings.allowed_hosts)
                .any(|allowed| allowed.eq_ignore_ascii_case(name) || allowed.eq_ignore_ascii_case(host))
    }

    fn accepts_token(&self, authorization: &str) -> bool {
        let Some(NonEmpty(token)) = &self.settings.bearer_token else { return true };
        let given = authorization.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        // Comparing hashes keeps the token's length from showing in the time that this takes.
        let given = sha256(given.map_or("", |(_, given)| given.trim_start_matches(' ')).as_bytes());
        given.ct_eq(&sha256(token.as_bytes())).into()
    }
}

fn without_port(host: &str) -> &str {
    let is_port = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    host.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(host, |(name, _)| name)
}
