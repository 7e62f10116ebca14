//! The user's own folder, which holds a state file for each server that has been pinned or run.

use std::rc::Rc;

use serde::Deserialize;

use super::acts::Actor;
use super::lock::{Lock, LockMemory};
use super::policy::Policy;
use super::state::ServerState;
use crate::Result;
use crate::base::hash::sha256_hex;
use crate::base::store::{Access, Store, in_turn};
use crate::definitions::budget::Budget;

/// The name of a settings file, in a project and in the user's home.
pub(super) const SETTINGS_NAME: &str = "defseal.yaml";
/// Four times the limit on pending text, which grows when it is escaped.
const MAX_STATE_BYTES: usize = 128 << 20;
/// Settings and the list of homes take a few kilobytes.
pub(super) const MAX_SMALL_FILE_BYTES: usize = 16 << 20;

/// Where a home is.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct HomeFolders {
    /// The home in use. It need not exist yet.
    pub own: String,
    /// Whether `--home` or `DEFSEAL_HOME` named it.
    pub is_named: bool,
    /// Where the home is when no variable moves it. A gateway whose host strips the variables can still find this one,
    /// so it keeps a list of the others.
    pub usual: String,
}

/// A state, and the home that it was found in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// That home's folder.
    pub home: String,
    /// The state.
    pub state: ServerState,
    /// It is from the usual home, while another one is named. Naming a home sets it apart, so such a record
    /// counts only for the same lock, or for the very same command or URL.
    pub is_foreign: bool,
}

impl Record {
    /// Whether the server is known to have had a pin in that lock.
    pub(super) fn had_pin(&self) -> bool {
        self.state.pin_used || self.state.choice.is_some()
    }
}

/// The user's folder, and the store through which it and every lock are reached.
#[derive(Clone)]
pub struct Home {
    pub(super) store: Rc<dyn Store>,
    pub(super) folder: String,
    pub(super) folders: HomeFolders,
    pub(super) policy: Rc<Policy>,
    pub(super) actor: Option<Rc<dyn Actor>>,
    shared_locks: Option<Rc<LockMemory>>,
}

impl Home {
    /// Nothing is read or written yet.
    pub fn new(store: Rc<dyn Store>, folders: HomeFolders) -> Self {
        Self { store, folder: folders.own.clone(), folders, policy: Rc::default(), actor: None, shared_locks: None }
    }

    /// The same, with what is checked, pending and approved held to a policy.
    pub fn obeying(self, policy: Policy) -> Self {
        Self { policy: policy.into(), ..self }
    }

    /// The same, with changes to a lock signed and logged by whoever makes them.
    pub fn acting_as(self, actor: Rc<dyn Actor>) -> Self {
        Self { actor: Some(actor), ..self }
    }

    /// The same, for a process with many servers. They share each reading of a lock, and get tighter budgets.
    pub fn shared(self, locks: Rc<LockMemory>) -> Self {
        Self { shared_locks: Some(locks), ..self }
    }

    pub(super) fn budget(&self) -> Budget {
        Budget::of_gateway(self.is_shared())
    }

    pub(super) fn is_shared(&self) -> bool {
        self.shared_locks.is_some()
    }

    /// The policy that it obeys.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The same, with states kept in one of the [known homes](Home::known_homes).
    pub fn at(&self, folder: &str) -> Self {
        Self { folder: folder.to_owned(), ..self.clone() }
    }

    /// The store that it was given.
    pub fn store(&self) -> &dyn Store {
        &*self.store
    }

    pub(super) fn is_named(&self) -> bool {
        self.folders.is_named
    }

    pub(super) fn read_lock(&self, path: &str) -> Result<Lock> {
        match &self.shared_locks {
            Some(locks) => locks.read(self.store(), path),
            None => Lock::read(self.store(), path),
        }
    }

    /// The digest of a small file, if it can be read.
    pub(super) fn digest_of(&self, path: &str) -> Option<String> {
        Some(sha256_hex(&self.store.read(path, MAX_SMALL_FILE_BYTES).ok()??))
    }

    fn state_path(&self, real_lock: &str, server: &str) -> String {
        let key = sha256_hex(format!("{real_lock}\n{server}").as_bytes());
        self.store.join(&self.store.join(&self.folder, "servers"), &format!("{key:.32}.json"))
    }

    /// An empty file whose name ties a state file to its server, even when that file can no longer be read.
    fn label_path(&self, state_path: &str, server: &str) -> String {
        let key = state_path.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".json");
        self.store
            .join(&self.store.join(&self.folder, "labels"), &format!("{key}-{:.32}", sha256_hex(server.as_bytes())))
    }

    fn read_state(&self, path: &str) -> Result<Option<ServerState>> {
        self.store.read(path, MAX_STATE_BYTES)?.map(|bytes| ServerState::parse(path, &bytes)).transpose()
    }

    /// What is remembered of a server. If nothing is, the state is blank.
    pub fn state(&self, lock: &str, server: &str) -> Result<ServerState> {
        let lock = self.store.real_path(lock)?;
        Ok(self.read_state(&self.state_path(&lock, server))?.unwrap_or_else(|| ServerState::new(lock, server)))
    }

    /// Each state file of these homes: its home, its path, and what it holds.
    fn read_all(&self, homes: &[String]) -> Vec<(Self, String, Result<Record>)> {
        let mut all = Vec::new();
        for home in homes.iter().map(|folder| self.at(folder)) {
            let is_foreign = self.is_named() && home.folder != self.folders.own;
            let paths = self.store.list(&self.store.join(&home.folder, "servers")).unwrap_or_default();
            for path in paths.into_iter().filter(|path| path.ends_with(".json")) {
                let Some(state) = home.read_state(&path).transpose() else { continue };
                let record = state.map(|state| Record { home: home.folder.clone(), state, is_foreign });
                all.push((home.clone(), path, record));
            }
        }
        all
    }

    /// The state of every server in every known home. A file that cannot be read is an error of its own.
    pub fn records(&self) -> Vec<Result<Record>> {
        self.read_all(&self.known_homes()).into_iter().map(|(.., record)| record).collect()
    }

    /// What these homes remember under one name. It fails only if a state of that very server cannot be read.
    pub(super) fn records_of(&self, homes: &[String], server: &str) -> Result<Vec<Record>> {
        let is_labelled =
            |home: &Self, path: &str| matches!(self.store.read(&home.label_path(path, server), 0), Ok(Some(_)));
        let is_ours = |(home, path, record): &(Self, String, Result<Record>)| match record {
            Ok(record) => record.state.server == server,
            Err(_) => is_labelled(home, path),
        };
        self.read_all(homes).into_iter().filter(is_ours).map(|(.., record)| record).collect()
    }

    /// Changes a server's state. Most updates change nothing, so `change` is first tried without waiting for a turn.
    pub(super) fn update_state(&self, lock: &str, server: &str, change: impl Fn(&mut ServerState)) -> Result<()> {
        let changed = || -> Result<Option<ServerState>> {
            let before = self.state(lock, server)?;
            let mut after = before.clone();
            change(&mut after);
            Ok((after != before).then_some(after))
        };
        let Some(state) = changed()? else { return Ok(()) };
        let path = self.state_path(&state.lock, server);
        let save = || changed()?.map_or(Ok(()), |state| self.store.replace(&path, &state.to_bytes(), Access::Private));
        in_turn(|turn| self.store.take_turn(&path, Access::Private, turn), save)?;
        self.make_findable(&path, server)
    }

    fn make_findable(&self, state_path: &str, server: &str) -> Result<()> {
        let label = self.label_path(state_path, server);
        if self.store.read(&label, 0)?.is_none() {
            in_turn(
                |turn| self.store.take_turn(&label, Access::Private, turn),
                || self.store.replace(&label, b"", Access::Private),
            )?;
        }
        // People often name a home because the usual one cannot be written. That must not be an error.
        let _ = self.enlist();
        Ok(())
    }

    /// Notes that a project's entry belongs to this home, so that a gateway finds the home without any variable.
    pub fn remember_entry(&self, lock: &str, server: &str) -> Result<()> {
        if self.folder == self.folders.usual {
            return Ok(());
        }
        let lock = self.store.real_path(lock)?;
        let path = self.state_path(&lock, server);
        let save = || self.store.replace(&path, &self.state(&lock, server)?.to_bytes(), Access::Private);
        in_turn(|turn| self.store.take_turn(&path, Access::Private, turn), save)?;
        self.make_findable(&path, server)
    }
}
