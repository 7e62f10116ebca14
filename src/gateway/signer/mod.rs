//! The signing side: a state machine in front of a server that knows nothing of manifests.

mod advertise;
mod signing;
mod tools;

use std::collections::BTreeMap;
use std::sync::Arc;

use tools::Tool;

use crate::approval::lock::ServerPin;
use crate::base::refusal::Refusal;
use crate::definitions::snapshot::Kind;
use crate::evidence::manifests::{CallClaims, Issuer, META_EXPECTED, META_NONCE, METHOD};
use crate::protocol::listing::Listing;
use crate::protocol::own_requests::Sender;
use crate::protocol::rpc::{self, Body, HeaderArguments, Id, MAX_HELD_BYTES, MAX_OPEN, Message, Output, salvage_id};
use crate::protocol::step::{Event, Step, Turn};
use crate::{Code, Error};

/// The JSON-RPC code of a call or challenge that the signing side refuses.
const REFUSED: i32 = -31002;

/// How a [`Signer`] behaves.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SignerSettings {
    /// The endpoints that it may claim: URLs without credentials, query or fragment, or `stdio`.
    pub endpoints: Vec<String>,
    /// If set, only the tools approved for this server in the lock are signed.
    pub pinned_as: Option<String>,
    /// Whether to send the digests, capability and notification of the SEP draft.
    pub advertises_digests: bool,
    /// Whether messages for the server need their HTTP headers worked out.
    pub over_http: bool,
}

enum Purpose {
    Greeting,
    List,
    /// A call that wants a receipt.
    Call(CallClaims),
    /// A subscription to changes of tools.
    Listen,
    Other,
}

/// The state of one connection. It takes the same events as a [`Guard`](crate::guard::Guard).
pub struct Signer {
    issuer: Issuer,
    settings: SignerSettings,
    pin: Option<Arc<ServerPin>>,
    open: BTreeMap<Id, Purpose>,
    /// Challenges and calls that wait for our own listing, with their texts.
    held: Vec<(Id, String)>,
    held_bytes: usize,
    listing: Option<Listing>,
    /// The text of each tool, from the last whole listing.
    texts: Option<Vec<String>>,
    tools: BTreeMap<String, Tool>,
    sender: Sender,
}

impl Signer {
    /// `seed` is random; the ids of its own requests come from it.
    pub fn new(issuer: Issuer, settings: SignerSettings, seed: [u8; 32]) -> Self {
        Self {
            sender: Sender::new("defseal-signer", seed, settings.over_http),
            issuer,
            settings,
            pin: None,
            open: BTreeMap::new(),
            held: Vec::new(),
            held_bytes: 0,
            listing: None,
            texts: None,
            tools: BTreeMap::new(),
        }
    }

    /// Takes one event, and says what to do.
    pub fn handle(&mut self, mut whole_turn: Turn<'_>, event: Event<'_>) -> Step {
        let turn = &mut whole_turn;
        match event {
            Event::FromHost(bytes) => self.take_from_host(turn, bytes),
            Event::FromServer(bytes) => self.take_from_server(turn, bytes),
            Event::TooLargeFromHost(start, end) => self.reject_unreadable(turn, start, end, &rpc::too_large()),
            Event::TooLargeFromServer(start, end) => self.drop_unreadable(turn, start, end, &rpc::too_large()),
            Event::Failed(id, why) => self.fail(turn, &Id::from_json(id), why),
            Event::Abandoned { id, tell_server } => {
                let id = Id::from_json(id);
                if self.forget(turn, &id) && tell_server {
                    self.sender.cancel(turn, &id);
                }
            }
            Event::Lock(lock) => {
                self.pin =
                    lock.zip(self.settings.pinned_as.as_ref()).and_then(|(lock, name)| lock.servers.get(name).cloned())
            }
            Event::Tick if self.listing.as_ref().is_some_and(|listing| listing.deadline <= turn.now) => {
                self.fail_listing(turn, "The server did not list its tools in time")
            }
            // Only a guard starts a new session. A signer's driver closes instead.
            Event::Tick | Event::SessionEnded(_) => {}
            Event::Closed(why) => {
                self.fail_listing(turn, why);
                self.open.keys().cloned().collect::<Vec<_>>().iter().for_each(|id| self.fail(turn, id, why));
            }
        }
        turn.step.wake_at = self.listing.as_ref().map(|listing| listing.deadline);
        whole_turn.step
    }

    /// Whether a request that went to the server, named by its id in canonical JSON, still waits for its answer.
    pub fn is_awaited(&self, id: &str) -> bool {
        let id = Id::from_json(id);
        self.open.contains_key(&id) || self.is_listing(&id)
    }

    /// Whether the host waits for any answer, subscriptions to tools aside.
    pub fn is_busy(&self) -> bool {
        self.is_holding() || self.open.values().any(|purpose| !matches!(purpose, Purpose::Listen))
    }

    /// Whether any request has yet to go to the server.
    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    fn send(&self, turn: &mut Turn<'_>, message: &Message<'_>, text: Option<String>) {
        let arguments_of = |name: &str| self.tools.get(name).and_then(|tool| HeaderArguments::of(&tool.forms[0].json));
        self.sender.send(turn, message, text, &arguments_of);
    }

    fn take_from_host(&mut self, turn: &mut Turn<'_>, bytes: &[u8]) {
        let message = match Message::parse(bytes) {
            Ok(message) => message,
            Err(fault) => return self.reject_unreadable(turn, bytes, bytes, &fault),
        };
        let Body::Call { method, params } = &message.body else { return self.send(turn, &message, None) };
        let Some(id) = &message.id else {
            let cancelled = params
                .members
                .get("requestId")
                .filter(|_| method == "notifications/cancelled")
                .and_then(|id| Id::read(id).ok());
            if cancelled.is_none_or(|id| self.forget(turn, &id)) {
                self.send(turn, &message, None);
            }
            return;
        };
        if self.open.contains_key(id) || self.is_listing(id) {
            return turn.reject(None, &rpc::invalid("The id is in use"));
        }
        if self.open.len() + self.held.len() >= MAX_OPEN || self.held_bytes + bytes.len() > MAX_HELD_BYTES {
            return turn.respond_with_error(id, REFUSED, Refusal::Overloaded.in_words());
        }
        self.sender.use_ids_like(id);
        self.sender.imitate(params.era_meta());
        let is_bound = [META_EXPECTED, META_NONCE].iter().any(|key| params.meta.get(key).is_some());
        let purpose = match method.as_ref() {
            METHOD => return self.hold(turn, id, &message),
            "tools/call" if is_bound => return self.hold(turn, id, &message),
            "initialize" | "server/discover" => Purpose::Greeting,
            "tools/list" => Purpose::List,
            "subscriptions/listen" if params.subscribes_to(Kind::Tool) => Purpose::Listen,
            _ => Purpose::Other,
        };
        // List the tools now: a later `definitionChanged` notification must name each tool's previous digest.
        if matches!(purpose, Purpose::List) && self.settings.advertises_digests && self.texts.is_none() {
            self.list(turn);
        }
        self.open.insert(id.clone(), purpose);
        self.send(turn, &message, None);
    }

    fn reject_unreadable(&self, turn: &mut Turn<'_>, start: &[u8], end: &[u8], fault: &Error) {
        match salvage_id(start, end) {
            // The unreadable message was the host's answer to a request from the server. Send the server an error in
            // its place, or it would wait for ever.
            Some((id, false)) => turn.tell_server(rpc::rejection(Some(&id), fault)),
            salvaged => {
                turn.reject(salvaged.map(|(id, _)| id).filter(|id| !self.open.contains_key(id)).as_ref(), fault)
            }
        }
    }

    fn drop_unreadable(&mut self, turn: &mut Turn<'_>, start: &[u8], end: &[u8], fault: &Error) {
        turn.notice(fault.code().as_str(), format!("Dropped output of the server: {fault}"));
        if let Some(id) = rpc::salvage_response_id(start, end) {
            let id = id.number_meant(|id| self.is_awaited(id)).unwrap_or(id);
            self.fail(turn, &id, &format!("The server's answer cannot be read [{}]", fault.code().as_str()));
        }
    }

    /// Drops a request, and returns whether it may already have reached the server.
    fn forget(&mut self, turn: &mut Turn<'_>, id: &Id) -> bool {
        let count = self.held.len();
        self.held_bytes -=
            self.held.extract_if(.., |(other, _)| other == id).map(|(_, text)| text.len()).sum::<usize>();
        self.open.remove(id);
        turn.abandon(id);
        self.held.len() == count
    }

    fn fail(&mut self, turn: &mut Turn<'_>, id: &Id, why: &str) {
        if self.is_listing(id) {
            return self.fail_listing(turn, why);
        }
        if self.open.remove(id).is_some() {
            turn.respond_with_error(id, rpc::INTERNAL_ERROR, why);
        }
    }

    fn take_from_server(&mut self, turn: &mut Turn<'_>, bytes: &[u8]) {
        let message = match Output::read(bytes) {
            Output::Message(message) => message,
            Output::Noise => return turn.notice("stdout_noise", rpc::describe_noise(bytes)),
            Output::Broken(fault) => return self.drop_unreadable(turn, bytes, bytes, &fault),
            Output::Rewritten { texts, lost_bytes } => {
                for text in texts {
                    let id = Message::parse(text.as_bytes()).ok().and_then(|message| message.id);
                    let id = id.map(|id| id.number_meant(|id| self.is_awaited(id)).unwrap_or(id));
                    match lost_bytes.as_ref().filter(|_| id.is_some_and(|id| self.is_listing(&id))) {
                        Some(fault) => self.drop_unreadable(turn, text.as_bytes(), text.as_bytes(), fault),
                        None => turn.as_if_given(&text, |turn| self.take_from_server(turn, text.as_bytes())),
                    }
                }
                return;
            }
        };
        let (id, result) = match (&message.id, &message.body) {
            (_, Body::Call { method, params }) => {
                turn.tell_host(
                    params
                        .subscription()
                        .or_else(|| params.progress_token().filter(|token| self.open.contains_key(token)))
                        .as_ref(),
                    None,
                );
                if method == Kind::Tool.change_notice() && self.settings.advertises_digests && self.texts.is_some() {
                    self.list(turn);
                }
                return;
            }
            (Some(id), _) => (id, message.result()),
            (None, _) => return,
        };
        if let Some(number) = id.number_meant(|id| self.is_awaited(id))
            && let Ok(text) = message.raw.with("id", number.json())
        {
            return turn.as_if_given(&text, |turn| self.take_from_server(turn, text.as_bytes()));
        }
        if self.is_listing(id) {
            let taken =
                result.ok_or_else(|| Error::new(Code::ServerError, "")).and_then(|result| self.take_page(turn, result));
            return taken.unwrap_or_else(|fault| {
                self.fail_listing(turn, &format!("The server's tools cannot be listed [{}]", fault.code().as_str()))
            });
        }
        let Some(purpose) = self.open.remove(id) else { return };
        let decorated = result.map(|result| self.decorate(purpose, result)).and_then(|result| result.ok().flatten());
        turn.respond(id, decorated.and_then(|result| message.raw.with("result", &result).ok()));
    }
}
