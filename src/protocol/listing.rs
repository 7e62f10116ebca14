//! Reads one of a server's lists for ourselves, page by page. The guard and the signer both do it this way.

use super::own_requests::Sender;
use super::paging::{Page, Walk};
use super::rpc::Id;
use super::step::Turn;
use crate::Result;
use crate::base::json::{Json, Raw};
use crate::definitions::snapshot::Kind;

/// A listing that is under way.
pub(crate) struct Listing {
    kind: Kind,
    /// The request for the page that is awaited.
    pub request: Id,
    /// When to give up on the whole listing, on the monotonic clock.
    pub deadline: f64,
    /// What [`Sender::asked`] was once `request` had gone out.
    pub serial: u64,
    walk: Walk,
}

pub(crate) enum Listed {
    /// The next page has been asked for.
    Partly,
    /// The text of each entry, as served.
    Whole(Vec<String>),
}

impl Listing {
    /// Asks for the first page.
    pub fn start(sender: &mut Sender, turn: &mut Turn<'_>, kind: Kind, deadline: f64) -> Self {
        let request = sender.ask(turn, kind.list_method(), &[]);
        Self { kind, request, deadline, serial: sender.asked(), walk: Walk::default() }
    }

    pub fn awaits_first_page(&self) -> bool {
        self.walk.is_at_start()
    }

    /// Takes the result of [`Listing::request`].
    pub fn take_page(&mut self, sender: &mut Sender, turn: &mut Turn<'_>, result: Raw<'_>) -> Result<Listed> {
        let Some(cursor) = self.walk.add(Page::read(self.kind, result)?)? else {
            return Ok(Listed::Whole(std::mem::take(&mut self.walk.entries)));
        };
        let cursor = Json::from(cursor).canonical();
        self.request = sender.ask(turn, self.kind.list_method(), &[("cursor", Some(&cursor))]);
        self.serial = sender.asked();
        Ok(Listed::Partly)
    }

    /// The whole list, if an error in answer to [`Listing::request`] only means that there are no more pages.
    pub fn end_in_error(&mut self) -> Option<Vec<String>> {
        (self.walk.may_end_in_error() && self.walk.end().is_ok()).then(|| std::mem::take(&mut self.walk.entries))
    }
}
