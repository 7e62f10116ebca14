//! What goes into a guard or a signer, and what comes out.

use serde::Serialize;

use crate::Error;
use crate::approval::keeper::{Keeper, Notice};
use crate::approval::lock::Lock;
use crate::base::time::Time;
use crate::definitions::diff::Change;
use crate::protocol::rpc::{self, Id};

/// Something that happened on a guarded connection.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// One message from the host.
    FromHost(&'a [u8]),
    /// One message from the server.
    FromServer(&'a [u8]),
    /// The first and last bytes of a message from the host that passed the size limit.
    TooLargeFromHost(&'a [u8], &'a [u8]),
    /// The same, from the server.
    TooLargeFromServer(&'a [u8], &'a [u8]),
    /// The request with this id, in canonical JSON, will get no answer; and why, in words of the caller's own.
    Failed(&'a str, &'a str),
    /// The host has stopped waiting for a request without saying so in a message.
    Abandoned {
        /// Its id in canonical JSON.
        id: &'a str,
        /// Whether a server on stdio should be sent a cancellation.
        tell_server: bool,
    },
    /// An HTTP server did not take this message, which was sent to it, because it has ended the session.
    SessionEnded(&'a [u8]),
    /// The lock as it is now, or `None` if it cannot be read. This must be the first event.
    Lock(Option<&'a Lock>),
    /// The time that [`Step::wake_at`] named has come.
    Tick,
    /// The server is gone, and why.
    Closed(&'a str),
}

/// Something to send. A `text` of `None` stands for the very bytes that were just given to the guard.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(tag = "to", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum Effect {
    /// For the server.
    Server {
        /// The message.
        text: Option<String>,
        /// Its id in canonical JSON, if it is a request.
        request_id: Option<String>,
        /// The HTTP headers that mirror it.
        headers: Vec<(String, String)>,
        /// Whether it is `initialize`, whose response names the session that later messages need.
        opens_session: bool,
    },
    /// For the host.
    Host {
        /// The message.
        text: Option<String>,
        /// The host's request that it belongs to, if that is known.
        request_id: Option<String>,
        /// Whether it is that request's response.
        is_response: bool,
    },
    /// Nobody waits for this request to the server any more.
    Abandon {
        /// Its id.
        request_id: String,
    },
}

/// A change that a guard has just noticed.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[non_exhaustive]
pub struct Noticed {
    /// The change.
    #[serde(flatten)]
    pub change: Change,
    /// Whether it is kept from the host.
    pub blocked: bool,
    /// Whether calls that mean the same as before still go on, as they do under `keep_approved`.
    pub kept: bool,
}

/// What to do after an event.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Step {
    /// In order.
    pub effects: Vec<Effect>,
    /// The ids of the requests among them that may be sent again after a reset connection or a busy server.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repeatable: Vec<String>,
    /// To print.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Notice>,
    /// Changes that were recorded in this step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drifts: Vec<Noticed>,
    /// When [`Event::Tick`](Event::Tick) is next due.
    pub wake_at: Option<f64>,
}

/// One event's time and keeper, and the step that it builds up.
pub struct Turn<'k> {
    pub(crate) keeper: &'k mut dyn Keeper,
    pub(crate) now: f64,
    pub(crate) wall: f64,
    pub(crate) step: Step,
}

impl<'k> Turn<'k> {
    /// [`Step::wake_at`] is on the monotonic clock.
    pub fn new(keeper: &'k mut dyn Keeper, time: Time) -> Self {
        Self { keeper, now: time.monotonic, wall: time.wall, step: Step::default() }
    }

    pub(crate) fn time(&self) -> Time {
        Time { wall: self.wall, monotonic: self.now }
    }

    /// Runs `work` as if the current event had brought `text`.
    pub(crate) fn as_if_given(&mut self, text: &str, work: impl FnOnce(&mut Self)) {
        let earlier = self.step.effects.len();
        work(self);
        for effect in self.step.effects.iter_mut().skip(earlier) {
            if let Effect::Server { text: given @ None, .. } | Effect::Host { text: given @ None, .. } = effect {
                *given = Some(text.to_owned());
            }
        }
    }

    /// Sends a response or a notification of our own.
    pub(crate) fn tell_server(&mut self, text: String) {
        self.step.effects.push(Effect::Server {
            text: Some(text),
            request_id: None,
            headers: Vec::new(),
            opens_session: false,
        });
    }

    /// Tells the driver that nobody waits for this request to the server any more.
    pub(crate) fn abandon(&mut self, id: &Id) {
        self.step.effects.push(Effect::Abandon { request_id: id.json().to_owned() });
    }

    pub(crate) fn notice(&mut self, code: &'static str, message: String) {
        self.step.notices.push(Notice { code, message });
    }

    pub(crate) fn respond(&mut self, id: &Id, text: Option<String>) {
        self.step.effects.push(Effect::Host { text, request_id: Some(id.json().to_owned()), is_response: true });
    }

    pub(crate) fn respond_with_error(&mut self, id: &Id, code: i32, message: &str) {
        self.respond(id, Some(rpc::error_response(id.json(), code, message)));
    }

    /// `id` must not be that of an open request, or the error would pass for that one's answer.
    pub(crate) fn reject(&mut self, id: Option<&Id>, fault: &Error) {
        let text = Some(rpc::rejection(id, fault));
        match id {
            Some(id) => self.respond(id, text),
            None => self.tell_host(None, text),
        }
    }

    pub(crate) fn tell_host(&mut self, related: Option<&Id>, text: Option<String>) {
        self.step.effects.push(Effect::Host {
            text,
            request_id: related.map(|id| id.json().to_owned()),
            is_response: false,
        });
    }
}
