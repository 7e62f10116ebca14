//! Finds the user's other homes. A host may strip the variable that moves the home, so one user can have several.

use super::choice::LOCK_NAME;
use super::home::{Home, MAX_SMALL_FILE_BYTES};
use crate::Result;
use crate::base::store::{Access, in_turn};

impl Home {
    fn list_of_homes(&self) -> String {
        self.store.join(&self.folders.usual, "homes.json")
    }

    fn listed_homes(&self) -> Vec<String> {
        let bytes = self.store.read(&self.list_of_homes(), MAX_SMALL_FILE_BYTES).ok().flatten();
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    /// This home, the usual one and, unless a home was named, every other that this user has used.
    pub fn known_homes(&self) -> Vec<String> {
        let listed = if self.is_named() { Vec::new() } else { self.listed_homes() };
        let mut homes = vec![self.folder.clone()];
        for folder in [&self.folders.own, &self.folders.usual].into_iter().chain(&listed) {
            if !homes.contains(folder) {
                homes.push(folder.clone());
            }
        }
        homes
    }

    /// Puts this home on the list in the usual one, and drops those that are gone.
    pub(super) fn enlist(&self) -> Result<()> {
        if self.folder == self.folders.usual || self.listed_homes().contains(&self.folder) {
            return Ok(());
        }
        let path = self.list_of_homes();
        let save = || {
            let mut homes = self.listed_homes();
            homes.retain(|folder| {
                *folder != self.folder && self.store.list(folder).is_ok_and(|files| !files.is_empty())
            });
            homes.push(self.folder.clone());
            self.store.replace(&path, &serde_json::to_vec(&homes).unwrap_or_default(), Access::Private)
        };
        in_turn(|turn| self.store.take_turn(&path, Access::Private, turn), save)
    }

    /// The home of an entry that an older `hosts wrap` wrote, which names only that home's lock. `wrap` always left a
    /// backup there, under a name that starts with the time.
    pub(super) fn that_wrapped_with(&self, lock: &str) -> Option<String> {
        let folder = lock.strip_suffix(LOCK_NAME)?.strip_suffix(['/', '\\'])?;
        let is_backup = |path: &String| {
            let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
            name.split_once("Z-")
                .is_some_and(|(time, _)| time.len() == 15 && time.replacen('T', "", 1).parse::<u64>().is_ok())
        };
        self.store.list(&self.store.join(folder, "backups")).ok()?.iter().any(is_backup).then(|| folder.to_owned())
    }
}
