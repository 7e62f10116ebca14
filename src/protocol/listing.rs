//! Reads one of a server's lists for ourselves, page by page. The guard and the signer both do it this way.

use super::own_requests::Sender;
use super::paging::{Page, Walk};
use super::rpc::Id;
use super::step::Turn;
use crate::Result;
use crate::base::json::{Json, Raw};
use crate::definitions::resources::{READ, app_text};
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
    /// Apps have no list, so each is read in turn. These are still to come; the last is the one that is awaited.
    apps: Vec<String>,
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
        Self { kind, request, deadline, serial: sender.asked(), walk: Walk::default(), apps: Vec::new() }
    }

    /// Asks for the first of some apps; `None` if there are none.
    pub fn of_apps(sender: &mut Sender, turn: &mut Turn<'_>, apps: Vec<String>, deadline: f64) -> Option<Self> {
        let request = read_resource(sender, turn, apps.last()?);
        Some(Self { kind: Kind::App, request, deadline, serial: sender.asked(), walk: Walk::default(), apps })
    }

    /// Takes the awaited app. One that the server refuses, or that cannot be read, is left out.
    pub fn take_app(&mut self, sender: &mut Sender, turn: &mut Turn<'_>, result: Option<Raw<'_>>) -> Listed {
        self.walk.entries.extend(self.apps.pop().zip(result).and_then(|(uri, result)| app_text(&uri, result).ok()));
        let Some(next) = self.apps.last() else { return Listed::Whole(std::mem::take(&mut self.walk.entries)) };
        (self.request, self.serial) = (read_resource(sender, turn, next), sender.asked());
        Listed::Partly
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

fn read_resource(sender: &mut Sender, turn: &mut Turn<'_>, uri: &str) -> Id {
    sender.ask(turn, READ, &[("uri", Some(&Json::from(uri).canonical()))])
}
