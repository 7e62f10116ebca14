//! Which lock applies.

use super::home::Home;
use crate::base::hidden::reveal_line;
use crate::{Code, Error, Result};

/// The name of a lock file, in a project and in the user's home.
pub const LOCK_NAME: &str = "defseal.lock";

impl Home {
    /// The lock for servers that belong to no project.
    pub fn users_lock(&self) -> String {
        self.store.join(&self.folder, LOCK_NAME)
    }

    /// The lock of a command that was given none: the working folder's if it exists, else the user's.
    pub fn default_lock(&self) -> Result<String> {
        let here = self.store.join(".", LOCK_NAME);
        Ok(if self.store.list(".")?.contains(&here) { LOCK_NAME.to_owned() } else { self.users_lock() })
    }

    /// The lock of a gateway that was given none. A host may start it in any folder, and locks come and go there.
    /// None of that may turn a server that has run under a pin into a first use.
    pub fn lock_for_gateway(&self, server: &str) -> Result<String> {
        for lock in [LOCK_NAME.to_owned(), self.users_lock()] {
            if self.state(&lock, server)?.pin_used || self.read_lock(&lock)?.has(server) {
                return Ok(lock);
            }
        }
        let Some(elsewhere) = self.states()?.into_iter().find(|state| state.server == server && state.pin_used) else {
            return self.default_lock();
        };
        let (server, lock) = (reveal_line(server), reveal_line(&elsewhere.lock));
        Err(Error::new(Code::NotPinned, format!("\"{server}\" has no pin here, but has run under one in {lock}"))
            .remedied("Choose its lock with --lock, or run defseal pin here."))
    }
}
