//! What a person, or a program with their shell, does to a pin. Each act is logged, and signed if they give a key.

use std::collections::BTreeSet;

use super::home::Home;
use super::lock::{Lock, ServerPin};
use crate::Result;
use crate::base::json::{Json, object};
use crate::definitions::snapshot::{Definition, Kind};

/// A record holds about this much of definitions, and further records the rest. Collectors refuse very large ones.
const TEXT_PER_RECORD: usize = 256 << 10;
/// A larger definition is recorded by its digest alone, as in a drift.
const MAX_RECORDED_DEFINITION: usize = 1 << 20;

/// Whoever runs a command that changes a lock.
pub trait Actor {
    /// Whether there is no terminal, so that nobody can have been asked.
    fn is_unattended(&self) -> bool;

    /// Whether pins are to be signed.
    fn signs(&self) -> bool;

    /// What `ssh-keygen -Y sign -n defseal` writes for these bytes.
    fn sign(&self, statement: &[u8]) -> Result<String>;

    /// Writes events to the log. If that fails, the lock is left as it was.
    fn record(&self, events: &[String]) -> Result<()>;
}

type Form<'p> = (Kind, &'p str, &'p Definition);

fn only_in<'p>(pin: Option<&'p ServerPin>, other: Option<&ServerPin>) -> Vec<Form<'p>> {
    let known: BTreeSet<_> =
        other.iter().flat_map(|other| other.forms()).map(|(kind, _, form)| (kind, form.digest.as_str())).collect();
    pin.iter().flat_map(|pin| pin.forms()).filter(|(kind, _, form)| !known.contains(&(*kind, &form.digest))).collect()
}

/// For the log: the forms that a pin has lost, and those that it has gained, with their text. There is a list for each
/// record, and always at least one.
pub(crate) fn definitions_moved(before: Option<&ServerPin>, after: Option<&ServerPin>) -> Vec<Json<'static>> {
    let (mut lists, mut list, mut size) = (Vec::new(), Vec::new(), 0);
    let lost = only_in(before, after).into_iter().map(|form| (form, false));
    for ((kind, name, form), is_gained) in lost.chain(only_in(after, before).into_iter().map(|form| (form, true))) {
        if size > TEXT_PER_RECORD {
            lists.push(Json::Array(std::mem::take(&mut list)));
            size = 0;
        }
        let mut item = object! { "kind" => kind.as_str(), "name" => name };
        item.set(if is_gained { "digest" } else { "previousDigest" }, form.digest.as_str());
        if is_gained {
            item.set("text", Some(form.json.canonical()).filter(|text| text.len() <= MAX_RECORDED_DEFINITION));
        }
        size += name.len() + form.digest.len() + item.text("text").len();
        list.push(item.into_owned());
    }
    lists.push(Json::Array(list));
    lists
}

impl Home {
    /// Changes one server's pin. `event` says what is done, for the log. `change` returns whether the pin is then as
    /// the actor wants it, and so is to be signed.
    pub(super) fn act<T>(
        &self,
        path: &str,
        server: &str,
        event: &Json<'_>,
        mut change: impl FnMut(&mut Lock) -> Result<(T, bool)>,
    ) -> Result<(Lock, T)> {
        let Some(actor) = &self.actor else { return Lock::update(self.store(), path, |lock| Ok(change(lock)?.0)) };
        let mut event = event.clone();
        event.set("server", server);
        event.set("lock", self.store.real_path(path)?);
        event.set("approval", if actor.is_unattended() { "unattended" } else { "person" });
        let mut is_logged = false;
        let outcome = Lock::update(self.store(), path, |lock| {
            let before = lock.servers.get(server).cloned();
            let (outcome, is_settled) = change(lock)?;
            if is_settled && actor.signs() {
                let signature = actor.sign(lock.statement(server)?.as_bytes())?;
                event.set("signer", lock.add_signature(server, &signature)?);
            }
            let (before, after) = (before.as_deref(), lock.servers.get(server).map(|pin| &**pin));
            event.set("previousCatalog", before.map(ServerPin::catalog_digest));
            event.set("catalog", after.map(ServerPin::catalog_digest));
            let with_definitions = |definitions| {
                let mut event = event.clone();
                event.set("definitions", definitions);
                event.canonical()
            };
            // The log comes first, so that no change to the lock goes unrecorded.
            actor.record(&definitions_moved(before, after).into_iter().map(with_definitions).collect::<Vec<_>>())?;
            is_logged = true;
            Ok(outcome)
        });
        if outcome.is_err() && is_logged {
            event.set("success", false);
            // The caller needs the first fault.
            let _ = actor.record(&[event.canonical()]);
        }
        outcome
    }

    /// Signs a server's pin as it is.
    pub fn sign(&self, path: &str, server: &str) -> Result<()> {
        self.act(path, server, &object! { "event" => "sign" }, |_| Ok(((), true))).map(drop)
    }

    /// See [`Lock::deny`].
    pub fn deny(&self, path: &str, server: &str, tools: &[String], is_denied: bool) -> Result<()> {
        let names: Json<'_> = tools.iter().map(|tool| Json::from(tool.as_str())).collect();
        let event = object! { "event" => "deny", "tools" => names, "undone" => !is_denied };
        self.act(path, server, &event, |lock| Ok((lock.deny(server, tools, is_denied)?, true))).map(drop)
    }

    /// Forgets a server's pin, and what was pending. That a gateway has used the pin is never forgotten.
    pub fn unpin(&self, path: &str, server: &str) -> Result<()> {
        self.act(path, server, &object! { "event" => "unpin" }, |lock| Ok((lock.unpin(server)?, false)))?;
        self.update_state(path, server, |state| {
            (state.pending, state.trouble, state.setup) = (Vec::new(), None, None);
            (state.taken, state.had_no_resources, state.unattended) = Default::default();
        })
    }
}
