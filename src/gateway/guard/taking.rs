//! The first use of a resource kind that the pin does not cover: the guard lists all of it, and has that kept.

use std::sync::Arc;

use super::Guard;
use super::phase::Phase;
use super::request::Purpose;
use crate::approval::lock::{Approval, ServerPin};
use crate::base::json::object;
use crate::definitions::resources::has_pinned_scheme;
use crate::definitions::snapshot::{Kind, Snapshot, snapshot_text};
use crate::protocol::step::Turn;

pub(super) struct Taking {
    /// The resource kinds that the server's greeting declares.
    pub declared: Vec<Kind>,
    has_begun: bool,
    /// Whether it was this connection that took the skills. Some are in no list, and come only when they are asked for.
    pub took_skills: bool,
    /// What the keeper could not keep.
    pub unsaved: ServerPin,
}

impl Default for Taking {
    fn default() -> Self {
        Self { declared: Vec::new(), has_begun: false, took_skills: false, unsaved: ServerPin::covering(&[]) }
    }
}

impl Guard {
    fn must_take(&self, kind: Kind) -> bool {
        self.settings.enabled && self.phase.pin().is_ok_and(|pin| !pin.covers(kind))
    }

    /// Takes what the pin does not cover, without waiting for the host to ask for it, which it may do only next month.
    pub(super) fn begin_taking(&mut self, turn: &mut Turn<'_>) {
        if self.taking.has_begun || !self.has_greeted() || self.phase.pin().is_err() {
            return;
        }
        self.taking.has_begun = true;
        let has_apps = self.phase.pin().is_ok_and(|pin| !pin.named_apps().is_empty());
        let (offered, absent): (Vec<Kind>, Vec<Kind>) = Kind::OF_RESOURCES
            .into_iter()
            .filter(|kind| self.must_take(*kind))
            .partition(|kind| self.taking.declared.contains(kind) || (*kind == Kind::App && has_apps));
        if !absent.is_empty() {
            self.take(turn, &snapshot_text(None, absent.into_iter().map(|kind| (kind, &[][..]))));
        }
        offered.into_iter().for_each(|kind| self.start_check(turn, kind));
    }

    /// The listing that must end before a request for a skill, a template or a resource can go on.
    pub(super) fn list_to_await_for_resource(&self, purpose: &Purpose) -> Option<Kind> {
        let kind = match purpose {
            Purpose::Read(uri) if self.phase.is_first_use() => has_pinned_scheme(uri).then_some(Kind::Skill)?,
            Purpose::Read(uri) if self.is_app(uri) => Kind::App,
            Purpose::Read(_) => self.lists[Kind::Skill].check.as_ref().map(|_| Kind::Skill)?,
            _ => purpose.kind()?,
        };
        if self.settings.enabled && self.phase.is_first_use() {
            Some(Kind::Tool)
        } else {
            self.must_take(kind).then_some(kind)
        }
    }

    /// Takes our own listing of a kind, if the pin does not cover it. Returns false if the listing is to be forgotten.
    pub(super) fn take_listed(&mut self, turn: &mut Turn<'_>, kind: Kind) -> bool {
        if !self.must_take(kind) {
            return true;
        }
        let texts = self.lists[kind].texts.clone().unwrap_or_default();
        // A server may hide its apps from a host that cannot show them. So pin none until a host asks for one.
        let lacks_apps = kind == Kind::App && self.phase.pin().is_ok_and(|pin| pin.named_apps().len() > texts.len());
        if lacks_apps && !self.is_awaited_list(kind) {
            self.lists[kind].texts = None;
            return false;
        }
        self.taking.took_skills |= kind == Kind::Skill;
        self.take(turn, &snapshot_text(None, [(kind, texts.as_slice())]));
        true
    }

    pub(super) fn take(&mut self, turn: &mut Turn<'_>, snapshot: &str) {
        let (Ok(pin), Ok(served)) = (self.phase.pin().cloned(), Snapshot::parse(snapshot.as_bytes())) else { return };
        let saved = turn.keeper.take_kinds(snapshot).and_then(|lock| self.pin_in(turn, Some(&lock)).ok());
        let is_saved = |saved: &Arc<ServerPin>| served.sections.keys().all(|kind| saved.covers(*kind));
        let mut grown = ServerPin::clone(&pin);
        if let Some(saved) = saved.filter(is_saved) {
            // The lock may have moved meanwhile. That is for `take_lock`, which tells the host.
            served.sections.keys().for_each(|kind| grown.copy_section(*kind, &saved));
        } else {
            grown.add_new_names(&served, Approval::FirstUse, self.budget());
            served.sections.keys().for_each(|kind| self.taking.unsaved.copy_section(*kind, &grown));
        }
        for kind in served.sections.keys().filter(|kind| grown.section(**kind).len() > pin.section(**kind).len()) {
            let catalog = grown.catalog_digest();
            let event = object! { "event" => "approval", "approval" => "first_use", "kind" => kind.as_str(), "catalog" => catalog };
            let mut with_kind = ServerPin::clone(&pin);
            with_kind.copy_section(*kind, &grown);
            self.record_with_definitions(turn, &event, Some(&pin), Some(&with_kind));
        }
        self.phase = Phase::Pinned(grown.into());
    }
}
