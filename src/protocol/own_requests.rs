//! The sending side of a connection to a server: the host's messages that go on, and requests of our own.

use super::rpc::{self, Body, HeaderArguments, Id, Message, Params, derived_headers, stateless_headers};
use super::step::{Effect, Turn};
use crate::base::json::RawObject;

/// Our own numeric ids start at a random place from here on. That is far above a host's counter, and leaves room for
/// 500 million requests within the 32-bit integers that some servers read ids into.
const LOWEST_OWN_NUMBER: u64 = 1 << 30;
/// This many of the numbers that we have yet to use count as ours, so that none is open at the host when we need it.
const RESERVED_NUMBERS: u64 = 1000;

/// Sends to one server on behalf of a guard or a signer.
pub(crate) struct Sender {
    over_http: bool,
    /// Some servers ignore ids of another kind than their usual clients', so ours follow the host's.
    host_uses_numbers: bool,
    /// Our own string ids start with this. It has a random part, so that a host does not use one by accident.
    id_prefix: String,
    first_number: u64,
    own_requests: u64,
    /// The `_meta` of our own requests. Only the stateless era has one.
    own_meta: Option<String>,
    /// The revision that `initialize` settled on. Only the handshake era has one.
    pub negotiated: Option<String>,
}

impl Sender {
    pub fn new(name: &str, seed: [u8; 32], over_http: bool) -> Self {
        let [a, b, c, d, ..] = seed;
        Self {
            over_http,
            host_uses_numbers: true,
            id_prefix: format!("{name}-{}-", hex::encode(seed.split_at(8).0)),
            first_number: LOWEST_OWN_NUMBER + u64::from(u32::from_le_bytes([a, b, c, d]) >> 3),
            own_requests: 0,
            own_meta: None,
            negotiated: None,
        }
    }

    pub fn use_ids_like(&mut self, hosts: &Id) {
        self.host_uses_numbers = hosts.is_number();
    }

    /// Makes our own requests copy the era, capabilities and identity of a request of the host: see [`Params::era_meta`].
    pub fn imitate(&mut self, era_meta: Option<String>) {
        self.own_meta = era_meta;
    }

    pub fn is_stateless(&self) -> bool {
        self.own_meta.is_some()
    }

    /// Whether calls must carry `Mcp-Param-*` headers.
    pub fn mirrors_arguments(&self) -> bool {
        self.over_http && self.is_stateless()
    }

    /// How many requests of our own have gone out. It tells whether something was sent before or after one of them.
    pub fn asked(&self) -> u64 {
        self.own_requests
    }

    pub fn is_own_id(&self, id: &Id) -> bool {
        let numbers = self.first_number..self.first_number + self.own_requests + RESERVED_NUMBERS;
        id.json().strip_prefix('"').is_some_and(|text| text.starts_with(&self.id_prefix))
            || id.json().parse().is_ok_and(|number| numbers.contains(&number))
    }

    /// Sends a request of our own, which changes nothing on the server. `params` are names and JSON texts; a `None` is
    /// left out.
    pub fn ask(&mut self, turn: &mut Turn<'_>, method: &str, params: &[(&str, Option<&str>)]) -> Id {
        self.own_requests += 1;
        let id = if self.host_uses_numbers {
            Id::from_json(&(self.first_number + self.own_requests).to_string())
        } else {
            Id::from_text(&format!("{}{}", self.id_prefix, self.own_requests))
        };
        if self.over_http {
            turn.step.repeatable.push(id.json().to_owned());
        }
        let members = [params, &[("_meta", self.own_meta.as_deref())]].concat();
        let text = rpc::request(&id, method, &RawObject::default().with(&members));
        if let Ok(message) = Message::parse(text.as_bytes()) {
            self.send(turn, &message, Some(text.clone()), &|_| None);
        }
        id
    }

    pub fn notify(&self, turn: &mut Turn<'_>, method: &str) {
        let text = rpc::notification(method);
        if let Ok(message) = Message::parse(text.as_bytes()) {
            self.send(turn, &message, Some(text.clone()), &|_| None);
        }
    }

    /// Sends a message. A `text` of `None` sends the bytes that the current event brought.
    /// `header_arguments` says which arguments of a tool are copied into HTTP headers.
    pub fn send(
        &self,
        turn: &mut Turn<'_>,
        message: &Message<'_>,
        text: Option<String>,
        header_arguments: &dyn Fn(&str) -> Option<HeaderArguments>,
    ) {
        let no_params = Params::default();
        let (method, params, request_id) = match &message.body {
            Body::Call { method, params } => (method.as_ref(), params, message.id.as_ref()),
            Body::Result(_) | Body::Failure(_) => ("", &no_params, None),
        };
        let mut headers = Vec::new();
        if self.over_http {
            // A stateless host's notifications, such as a cancellation, name no revision. Their headers still must.
            let is_notification = request_id.is_none() && !method.is_empty();
            headers = match self.own_meta.as_deref().filter(|_| is_notification).and_then(rpc::version_in) {
                Some(version) => stateless_headers(method, params, &version),
                None => derived_headers(method, params, self.negotiated.as_deref()),
            };
            if method == "tools/call"
                && params.stateless_version().is_some()
                && let Some(arguments) = params.text("name").and_then(|name| header_arguments(&name))
            {
                headers.extend(arguments.headers(params));
            }
        }
        let request_id = request_id.map(|id| id.json().to_owned());
        turn.step.effects.push(Effect::Server { text, request_id, headers, opens_session: method == "initialize" });
    }

    /// Tells the server that nobody waits for a request. Over HTTP, closing its response says that already.
    pub fn cancel(&self, turn: &mut Turn<'_>, id: &Id) {
        if !self.over_http {
            turn.tell_server(rpc::cancellation(id));
        }
    }
}
