//! What a guard does when it is given the lock, at the start and whenever the lock changes.

use std::sync::Arc;

use super::Guard;
use super::phase::Phase;
use super::ruling::Source;
use crate::approval::definitions_moved;
use crate::approval::lock::{Lock, ServerPin};
use crate::base::json::{Json, object};
use crate::base::refusal::Refusal;
use crate::definitions::snapshot::Kind;
use crate::protocol::step::Turn;

impl Guard {
    /// `lock` is `None` if it cannot be read. `origin` is as for [`Guard::adopt`].
    pub(super) fn take_lock(&mut self, turn: &mut Turn<'_>, lock: Option<&Lock>, origin: &str) {
        let pin = self.pin_in(turn, lock).map(|pin| pin.completed_by(&self.taking.unsaved));
        let has_new_policy = std::mem::take(&mut self.obeying.has_changed);
        if self.phase == Phase::AwaitingLock {
            self.phase = self.phase.after_reading(pin, self.settings.pins_first_use && self.settings.enabled);
        } else if has_new_policy || (self.settings.enabled && pin != self.phase.pin().cloned()) {
            self.move_to(turn, pin, origin);
        }
    }

    /// Adopts a pin, decides what waited for one, and tells the host to list again.
    pub(super) fn move_to(&mut self, turn: &mut Turn<'_>, pin: Result<Arc<ServerPin>, Refusal>, origin: &str) {
        if !pin.as_ref().is_ok_and(|pin| pin.is_unreviewed()) {
            self.first_use_ends = f64::NEG_INFINITY;
        }
        self.adopt(turn, pin, origin);
        self.release_greeting(turn);
        for kind in Kind::ALL {
            let ruled = self.rule_on_own_list(turn, kind);
            // Requests that waited for a first pin can be decided now, unless their own list is still being read,
            // or is to be read again in a new session.
            if self.lists[kind].check.is_none() && self.session.is_live() {
                self.release(turn, &[kind], ruled);
            }
        }
        self.announce_change(turn);
    }

    /// Moves to another pin, or to none. `origin` tells the log where a new pin came from.
    pub(super) fn adopt(&mut self, turn: &mut Turn<'_>, pin: Result<Arc<ServerPin>, Refusal>, origin: &str) {
        let event = object! {
            "event" => "approval",
            "success" => pin.is_ok(),
            "approval" => pin.as_ref().err().map_or(origin, |refusal| refusal.as_str()),
            "catalog" => pin.as_ref().ok().map(|pin| pin.catalog_digest()),
        };
        // Whoever changed the lock's file has logged its new text.
        let (before, after) = (self.phase.pin().ok().cloned(), pin.as_deref().ok());
        match origin {
            "lock" => drop(self.record(turn, event)),
            _ => self.record_with_definitions(turn, &event, before.as_deref(), after),
        }
        if let Ok(pin) = &pin {
            self.drifts.forget_approved(pin);
        }
        self.phase = self.phase.after_reading(pin, self.settings.pins_first_use && self.settings.enabled);
        for kind in Kind::ALL {
            self.lists[kind].rulings = None;
            self.rule_on_disputes(turn, kind);
        }
    }

    pub(super) fn record_with_definitions(
        &mut self,
        turn: &mut Turn<'_>,
        event: &Json<'_>,
        before: Option<&ServerPin>,
        after: Option<&ServerPin>,
    ) {
        for definitions in definitions_moved(before, after) {
            let mut event = event.clone();
            event.set("definitions", definitions);
            self.record(turn, event);
        }
    }

    /// Ends the disputes over changes that the new pin accepts.
    fn rule_on_disputes(&mut self, turn: &mut Turn<'_>, kind: Kind) {
        let disputes = std::mem::take(&mut self.lists[kind].disputes);
        let texts = disputes.values().flat_map(|ruling| &ruling.withheld).map(String::as_str);
        let ruled = self.rule(turn, kind, &self.read_entries(kind, texts), Source::HostsPage);
        self.lists[kind].disputes = match ruled {
            Ok(rulings) => rulings.into_iter().filter(|(_, ruling)| ruling.refusal.is_some()).collect(),
            Err(_) => disputes,
        };
    }
}
