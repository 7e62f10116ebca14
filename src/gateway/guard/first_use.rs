//! The first use of a server: the guard lists all that it offers, and has that pinned in one piece.

use super::Guard;
use super::greeting::Declared;
use crate::base::refusal::Refusal;
use crate::definitions::snapshot::{Kind, snapshot_text};
use crate::protocol::step::Turn;

impl Guard {
    /// Starts as soon as the host has shown which era it speaks, because it may never ask for a list itself.
    pub(super) fn begin_first_use(&mut self, turn: &mut Turn<'_>) {
        if self.settings.enabled && self.phase.is_first_use() && !self.sender.has_asked() {
            self.list_everything(turn);
        }
    }

    pub(super) fn list_everything(&mut self, turn: &mut Turn<'_>) {
        for kind in Kind::ALL {
            if self.first_pin_needs(kind) {
                self.start_check(turn, kind);
            }
        }
    }

    fn first_pin_needs(&self, kind: Kind) -> bool {
        match kind {
            Kind::Tool => true,
            Kind::Prompt => self.declares_prompts != Declared::No,
            // A stateless host need not ask for the greeting that holds the instructions. Then we ask for it.
            Kind::Instructions => self.sender.is_stateless() && !self.has_greeted(),
        }
    }

    /// Something that the first pin needs has come in. If it was the last, the pin is made.
    pub(super) fn continue_first_use(&mut self, turn: &mut Turn<'_>) {
        let has_not_begun = self.lists[Kind::Tool].texts.is_none() && !self.has_held();
        if has_not_begun || self.lists.is_checking() || self.awaits_greeting() {
            return;
        }
        if self.attesting.is_some() {
            return self.await_proof(turn, None);
        }
        let outcome = self.pin_first_use(turn);
        self.release(turn, &Kind::ALL, outcome);
    }

    pub(super) fn pin_first_use(&mut self, turn: &mut Turn<'_>) -> Result<(), Refusal> {
        let is_missing = |kind: Kind| self.first_pin_needs(kind) && self.lists[kind].texts.is_none();
        Refusal::CheckFailed.unless(!Kind::ALL.into_iter().any(is_missing))?;
        let texts = |kind: Kind| self.lists[kind].texts.as_deref().unwrap_or_default();
        let instructions = texts(Kind::Instructions).first().map(String::as_str);
        let snapshot = snapshot_text(self.version.as_deref(), instructions, texts(Kind::Tool), texts(Kind::Prompt));
        let pin = turn.keeper.pin_first_use(&snapshot).and_then(|mut lock| lock.servers.remove(&self.settings.server));
        self.adopt(turn, Ok(pin.ok_or(Refusal::NotPinned)?), "first_use");
        Kind::ALL.into_iter().try_for_each(|kind| self.rule_on_own_list(turn, kind))
    }
}
