//! A pin in a lock of version 1 says nothing of skills, apps and templates. A gateway takes those on first use, once,
//! into the user's state, so that the lock is not rewritten. They move into the lock when a person approves.

use std::sync::Arc;

use super::home::Home;
use super::lock::{Approval, Lock, Pin, Pinned, ServerPin};
use super::state::ServerState;
use crate::Result;
use crate::base::json::{Raw, object};
use crate::definitions::diff::{Change, Severity};
use crate::definitions::snapshot::{Kind, Served, Snapshot};

impl ServerState {
    /// What a person's own `pin` found. It holds for `check` too.
    fn known_to_be_absent(&self) -> ServerPin {
        ServerPin::covering(if self.had_no_resources { &Kind::OF_RESOURCES } else { &[] })
    }

    /// What this state adds to the pin in the lock.
    pub(super) fn taken_pins(&self) -> ServerPin {
        let mut pinned = self.known_to_be_absent();
        for (kind, texts) in self.taken.iter().filter(|(kind, _)| kind.is_of_resources()) {
            pinned.cover(*kind);
            for (name, served) in texts.iter().map(|text| Served::from_text(*kind, Raw::new(text), 0)) {
                if let Served::Sound(definition) = served {
                    pinned.insert(*kind, &name, Pin::new(Approval::FirstUse, definition));
                }
            }
        }
        pinned
    }
}

impl Home {
    /// The lock as gateways of this home use it for one server.
    pub(super) fn read_lock_for(&self, path: &str, server: &str) -> Result<Lock> {
        Ok(self.completed(self.read_lock(path)?, path, server))
    }

    /// A damaged state is reported by whoever reads it for its own sake.
    pub(super) fn completed(&self, mut lock: Lock, path: &str, server: &str) -> Lock {
        if let Some(state) = self.state(path, server).ok().filter(|_| !self.policy.forbids_first_use()) {
            lock.complete(server, &state.taken_pins());
        }
        lock
    }

    /// Takes the kinds that neither the lock nor the state covers yet, and returns them. To those of `growing`, which
    /// the caller has taken itself, it adds new names.
    pub(super) fn take_kinds(
        &self,
        path: &str,
        server: &str,
        served: &Snapshot,
        growing: &[Kind],
    ) -> Result<Vec<Kind>> {
        let Some(in_lock) = self.read_lock(path)?.servers.remove(server) else { return Ok(Vec::new()) };
        let is_open = |state: &ServerState, kind: &Kind| {
            let is_settled = state.had_no_resources || (state.taken.contains_key(kind) && !growing.contains(kind));
            !in_lock.covers(*kind) && !is_settled
        };
        let kinds = std::cell::RefCell::new(Vec::new());
        self.update_state(path, server, |state| {
            let mut pinned = Arc::unwrap_or_clone(in_lock.clone().completed_by(&state.taken_pins()));
            pinned.add_new_names(served, Approval::FirstUse, self.budget());
            kinds.replace(served.sections.keys().copied().filter(|kind| is_open(state, kind)).collect());
            for kind in kinds.borrow().iter() {
                state
                    .taken
                    .insert(*kind, pinned.section(*kind).map(|(_, pin)| pin.definition.json.canonical()).collect());
            }
        })?;
        Ok(kinds.into_inner())
    }

    /// Pins a server for a person, unless it has a pin. Returns the lock too.
    pub fn pin(&self, path: &str, server: &str, served: &Snapshot) -> Result<(Lock, Pinned)> {
        let (lock, pinned) = self.act(path, server, &object! { "event" => "pin" }, |lock| {
            let mut pinned = lock.pin(server, served, Approval::Person)?;
            pinned.changes = self.policy.worth_reporting(server, pinned.changes);
            let is_settled = pinned.created || pinned.changes.iter().all(|change| change.severity < Severity::Minor);
            Ok((pinned, is_settled))
        })?;
        if pinned.created {
            // A CI job may have no home to write to. Its caller warns of that when it remembers the choice.
            let _ = self.update_state(path, server, |state| {
                (state.taken, state.had_no_resources) = (Default::default(), served.covers(Kind::Skill));
            });
        }
        Ok((lock, pinned))
    }

    /// How a server differs from its pin, and what it serves that the pin does not cover.
    pub fn check(&self, path: &str, server: &str, served: &Snapshot) -> Result<(Vec<Change>, Vec<Change>)> {
        let mut lock = self.read_lock(path)?;
        if self.policy.forbids_first_use() {
            lock.complete(server, &ServerPin::covering(&Kind::ALL));
        } else if let Ok(state) = self.state(path, server) {
            lock.complete(server, &state.known_to_be_absent());
        }
        Ok((self.policy.worth_reporting(server, lock.check(server, served)), lock.uncovered(server, served)))
    }

    /// The skills that a survey should ask for even if the server does not list them.
    pub fn pinned_skills(&self, path: &str, server: &str) -> Result<Vec<String>> {
        Ok(self.read_lock_for(path, server)?.skills(server))
    }
}
