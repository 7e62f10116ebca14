//! The user's own folder, which holds a state file for each server that a gateway has run.

use std::rc::Rc;

use super::lock::Lock;
use super::state::ServerState;
use crate::Result;
use crate::base::hash::sha256_hex;
use crate::base::store::{Access, Store, in_turn};

/// Four times the limit on pending text, which grows when it is escaped.
const MAX_STATE_BYTES: usize = 128 << 20;

/// The user's folder, and the store through which it and every lock are reached.
#[derive(Clone)]
pub struct Home {
    pub(super) store: Rc<dyn Store>,
    pub(super) folder: String,
}

impl Home {
    /// `folder` need not exist yet.
    pub fn new(store: Rc<dyn Store>, folder: &str) -> Self {
        Self { store, folder: folder.to_owned() }
    }

    /// The store that it was given.
    pub fn store(&self) -> &dyn Store {
        &*self.store
    }

    pub(super) fn read_lock(&self, path: &str) -> Result<Lock> {
        Lock::read(self.store(), path)
    }

    fn states_folder(&self) -> String {
        self.store.join(&self.folder, "servers")
    }

    fn state_path(&self, real_lock: &str, server: &str) -> String {
        let key = sha256_hex(format!("{real_lock}\n{server}").as_bytes());
        self.store.join(&self.states_folder(), &format!("{key:.32}.json"))
    }

    fn read_state(&self, path: &str) -> Result<Option<ServerState>> {
        self.store.read(path, MAX_STATE_BYTES)?.map(|bytes| ServerState::parse(path, &bytes)).transpose()
    }

    /// What is remembered of a server. If nothing is, the state is blank.
    pub fn state(&self, lock: &str, server: &str) -> Result<ServerState> {
        let lock = self.store.real_path(lock)?;
        Ok(self.read_state(&self.state_path(&lock, server))?.unwrap_or_else(|| ServerState::new(lock, server)))
    }

    /// The state of every server.
    pub fn states(&self) -> Result<Vec<ServerState>> {
        let paths = self.store.list(&self.states_folder())?;
        paths
            .iter()
            .filter(|path| path.ends_with(".json"))
            .filter_map(|path| self.read_state(path).transpose())
            .collect()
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
        in_turn(|turn| self.store.take_turn(&path, Access::Private, turn), save)
    }
}
