//! The only ways in which a gateway changes a lock: a first use, and a person's answer to its dialog.

use super::{Files, Ledger};
use crate::Result;
use crate::approval::choice::Setup;
use crate::approval::keeper::Notice;
use crate::approval::lock::{Lock, Mode, Shown};
use crate::base::hidden::reveal_line;
use crate::definitions::snapshot::{Kind, Snapshot};

impl Ledger {
    pub(super) fn make_first_pin(&mut self, files: &Files, snapshot: &str) -> Result<Lock> {
        let Setup { server, lock: path, .. } = files.setup();
        self.earlier = files.home.earlier_choices(server, files.options.start.launch.as_deref());
        let served = self.pinnable(files, snapshot)?;
        // Since this gateway started, another may have used a pin that has been lost again.
        let may_pin = !files.home.has_had_pin(path, server)?;
        let (lock, created) = Lock::update(files.home.store(), path, |lock| {
            Ok(may_pin && lock.pin_first_use(server, &served, files.home.budget())?)
        })?;
        if created {
            self.made_first_pin = true;
            self.remember_use(lock.clone());
            let (path, server) = (reveal_line(path), reveal_line(server));
            let message = format!("Pinned on first use in {path}. To review that: defseal approve {server}");
            self.notice(Notice { code: "pinned", message });
        }
        Ok(lock)
    }

    pub(super) fn grow_first_pin(&mut self, files: &Files, snapshot: &str) -> Result<Lock> {
        let Setup { server, lock: path, .. } = files.setup();
        let served = self.pinnable(files, snapshot)?;
        let (lock, _) = Lock::update(files.home.store(), path, |lock| {
            Ok(lock.add_to_first_use(server, &served, files.home.budget()))
        })?;
        self.remember_use(lock.clone());
        Ok(lock)
    }

    /// What belongs to this ledger's own first pin goes into the lock. For any other pin, the lock is left as it is.
    pub(super) fn pin_resource_kinds(&mut self, files: &Files, snapshot: &str) -> Result<Lock> {
        let Setup { server, lock: path, .. } = files.setup();
        let served = self.pinnable(files, snapshot)?;
        let has_any = served.sections.values().any(|section| !section.is_empty());
        let is_in_lock = self.made_first_pin
            && has_any
            && Lock::update(files.home.store(), path, |lock| {
                let is_open = |kind: &Kind| {
                    self.taken_kinds.contains(kind) || lock.servers.get(server).is_some_and(|pin| !pin.covers(*kind))
                };
                Ok(served.sections.keys().all(is_open) && lock.add_to_first_use(server, &served, files.home.budget()))
            })?
            .1;
        let taken = match is_in_lock {
            true => served.sections.keys().copied().collect(),
            false => files.home.take_kinds(path, server, &served, &self.taken_kinds)?,
        };
        self.taken_kinds.extend(taken);
        self.taken_kinds.sort_unstable();
        self.taken_kinds.dedup();
        files.home.read_lock(path)
    }

    /// Does work that ends in a lock, and gives that as a guard uses it. A failure becomes a notice.
    pub(super) fn new_lock(&mut self, work: impl FnOnce(&mut Self, &Files) -> Result<Lock>) -> Option<Lock> {
        let files = self.files.clone()?;
        work(self, &files).map(|lock| self.completed(&files, lock)).map_err(|fault| self.notice(fault.into())).ok()
    }

    pub(super) fn save_approval(&mut self, files: &Files, snapshot: &str, shown: &[Shown<'_>]) -> Result<Lock> {
        let Setup { server, lock: path, .. } = files.setup();
        files.secrets.borrow().refuse_credential_in(snapshot)?;
        let lock = files.home.approve(path, server, &Snapshot::parse(snapshot.as_bytes())?, shown, Mode::Replace)?;
        self.remember_use(lock.clone());
        Ok(lock)
    }

    /// A new lock is no new start for a server that this user knows, as in a copy of a project that lacks its lock.
    /// Only what was approved before is pinned. The rest is then withheld as new, for a person to review.
    fn pinnable(&self, files: &Files, snapshot: &str) -> Result<Snapshot> {
        files.secrets.borrow().refuse_credential_in(snapshot)?;
        let mut served = Snapshot::parse(snapshot.as_bytes())?;
        let is_known = |digest: &String| self.earlier.iter().any(|choice| choice.digests.contains(digest));
        for section in served.sections.values_mut().filter(|_| !self.earlier.is_empty()) {
            section.retain(|_, served| served.definition().is_some_and(|definition| is_known(&definition.digest)));
        }
        Ok(served)
    }
}
