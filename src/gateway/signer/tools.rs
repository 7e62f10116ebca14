//! The signer's own reading of the server's tools, and the requests that wait for it.

use std::collections::BTreeMap;

use super::advertise::advertised;
use super::{REFUSED, Signer};
use crate::Result;
use crate::base::json::Raw;
use crate::definitions::entries::read_entries;
use crate::definitions::snapshot::{Definition, Kind, Served};
use crate::evidence::manifests::{METHOD, ServedTool};
use crate::protocol::listing::{Listed, Listing};
use crate::protocol::rpc::{self, Body, Id, Message};
use crate::protocol::step::Turn;

/// Shorter than the 60 s that a guard waits for a proof by default, so that the client gets our error before it gives
/// up.
const LIST_TIMEOUT_MS: f64 = 10_000.0;

/// One tool as clients see it.
pub(super) struct Tool {
    pub served: ServedTool,
    /// Both of its forms: the server's own, and the advertised one.
    pub forms: [Definition; 2],
    pub sep_digest: Option<String>,
}

impl Signer {
    pub(super) fn is_listing(&self, id: &Id) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.request == *id)
    }

    /// Holds a request until the tools have been listed again, so that nothing is signed or run on the basis of an old
    /// list.
    pub(super) fn hold(&mut self, turn: &mut Turn<'_>, id: &Id, message: &Message<'_>) {
        self.held_bytes += message.raw.text().len();
        self.held.push((id.clone(), message.raw.text().to_owned()));
        self.list(turn);
    }

    pub(super) fn list(&mut self, turn: &mut Turn<'_>) {
        if self.listing.is_none() {
            self.listing = Some(Listing::start(&mut self.sender, turn, Kind::Tool, turn.now + LIST_TIMEOUT_MS));
        }
    }

    pub(super) fn fail_listing(&mut self, turn: &mut Turn<'_>, why: &str) {
        self.listing = None;
        for (id, _) in self.take_held() {
            turn.respond_with_error(&id, rpc::INTERNAL_ERROR, why);
        }
    }

    fn take_held(&mut self) -> Vec<(Id, String)> {
        self.held_bytes = 0;
        std::mem::take(&mut self.held)
    }

    pub(super) fn take_page(&mut self, turn: &mut Turn<'_>, result: Raw<'_>) -> Result<()> {
        let Some(listing) = &mut self.listing else { return Ok(()) };
        let Listed::Whole(texts) = listing.take_page(&mut self.sender, turn, result)? else { return Ok(()) };
        self.listing = None;
        if self.texts.as_ref() != Some(&texts) {
            let before = std::mem::replace(&mut self.tools, read_tools(&texts, self.settings.advertises_digests));
            if self.texts.replace(texts).is_some() {
                self.announce(turn, &before);
            }
        }
        for (id, text) in self.take_held() {
            let message = Message::parse(text.as_bytes())?;
            let Body::Call { method, params } = &message.body else { continue };
            let outcome = if method == METHOD {
                self.answer_challenge(turn, &id, params)
            } else {
                self.start_call(turn, &id, params, &message)
            };
            outcome.unwrap_or_else(|why| turn.respond_with_error(&id, REFUSED, why));
        }
        Ok(())
    }
}

/// The tools that can be signed for: those that have a digest, and whose name is not repeated.
fn read_tools(texts: &[String], advertises: bool) -> BTreeMap<String, Tool> {
    let mut tools = BTreeMap::new();
    for (name, entry) in read_entries(Kind::Tool, texts.iter().map(String::as_str)) {
        let (Served::Sound(own), Some((index, text))) = (entry.served, entry.texts.first()) else { continue };
        let (shown, sep_digest) = if advertises { advertised(text) } else { ((*text).to_owned(), None) };
        if let (_, Served::Sound(shown)) = Served::from_text(Kind::Tool, Raw::new(&shown), *index) {
            tools.insert(name, Tool { served: ServedTool::of(&shown), forms: [own, shown], sep_digest });
        }
    }
    tools
}
