//! What a person is shown for approval, and what may then be approved.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::choice::Setup;
use super::home::Home;
use super::lock::{Lock, Mode, Shown, digest_of_all, shown};
use super::state::{ServerState, Trouble};
use crate::base::json::{Json, object};
use crate::definitions::diff::{Change, Stops};
use crate::definitions::snapshot::Snapshot;
use crate::{Code, Error, Result};

/// What a person asked `approve` to do.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ReviewOptions {
    /// The server's name in the lock.
    pub server: String,
    /// The lock's path.
    pub lock: String,
    /// If there are any, only the changes to these names.
    pub names: Vec<String>,
    /// If there are any, only the changes to these digests.
    pub digests: Vec<String>,
    /// What becomes of the form that was approved before.
    pub mode: Mode,
    /// Nobody will be asked: everything that is shown gets approved.
    pub is_unattended: bool,
}

/// A change, as it is put to a person.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[non_exhaustive]
pub struct ReviewItem {
    /// The change.
    pub change: Change,
    /// What `--digest` names it by. There is none if it can never be approved.
    pub digest: Option<String>,
    /// Whether the gateway that withheld it still lets calls go on, as it does under `keep_approved`.
    #[serde(rename = "isKept")]
    pub is_kept: bool,
}

impl From<Change> for ReviewItem {
    fn from(change: Change) -> Self {
        Self { digest: change.approval_digest().map(Into::into), change, is_kept: false }
    }
}

/// What gateways have left for a person under one server's name.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Standing {
    /// The server's name in the lock.
    pub server: String,
    /// The lock's path.
    pub lock: String,
    /// The home that holds this state.
    pub home: String,
    /// What the latest gateway ran under. An older defseal did not say.
    pub setup: Option<Setup>,
    /// Whether a gateway has run it under its pin.
    pub has_run: bool,
    /// What is withheld, worst first.
    pub pending: Vec<ReviewItem>,
    /// What `--digest` names all of that by, if any of it can be approved.
    pub digest: Option<String>,
    /// How many definitions were pinned on first use, and never reviewed.
    pub unreviewed: usize,
    /// The last thing that went wrong, unless it is known to be mended.
    pub trouble: Option<Trouble>,
}

impl Home {
    /// Compares what is pending with the lock as it is now, so what has been approved since is left out.
    pub fn standing(&self, state: &ServerState) -> Result<Standing> {
        let mut lock = self.read_lock(&state.lock)?;
        if !self.policy.forbids_first_use() {
            lock.complete(&state.server, &state.taken_pins());
        }
        let pin = lock.summary(&state.server);
        let withheld = Snapshot::parse(state.pending_snapshot().as_bytes())?;
        let mut changes = [lock.check(&state.server, &withheld), lock.uncovered(&state.server, &withheld)].concat();
        changes.retain(|change| self.is_approvable(&state.server, change));
        let is_mended = |trouble: &Trouble| trouble.code == Code::NotPinned.as_str() && pin.is_some();
        let kept = state.pending.iter().filter(|withheld| withheld.kept);
        let kept: BTreeSet<_> = kept.map(|withheld| (withheld.kind, withheld.name.as_str())).collect();
        let item = |change: Change| {
            let is_kept = change.stops != Stops::All && kept.contains(&(change.kind, change.name.as_str()));
            ReviewItem { is_kept, ..change.into() }
        };
        Ok(Standing {
            server: state.server.clone(),
            lock: state.lock.clone(),
            home: self.folder.clone(),
            setup: state.setup.clone(),
            has_run: state.pin_used && (pin.is_some() || state.setup.is_some() || state.trouble.is_some()),
            digest: digest_of_all(&changes),
            pending: changes.into_iter().map(item).collect(),
            unreviewed: pin.as_ref().map_or(0, |pin| pin.unreviewed),
            trouble: state.trouble.clone().filter(|trouble| !is_mended(trouble)),
        })
    }

    /// False for what the policy denies or revokes. No approval would bring that back.
    fn is_approvable(&self, server: &str, change: &Change) -> bool {
        self.policy.denier(server, change.kind, &change.name).is_none()
            && change.new_digest.as_ref().is_none_or(|digest| self.policy.revoker(digest).is_none())
    }

    /// The lock as a review sees it. A person at a terminal is also shown what was approved without one.
    fn lock_to_review(&self, path: &str, server: &str) -> Result<Lock> {
        let mut lock = self.read_lock_for(path, server)?;
        if self.actor.as_ref().is_some_and(|actor| !actor.is_unattended())
            && let (Some(pin), Ok(state)) = (lock.servers.get_mut(server), self.state(path, server))
        {
            Arc::make_mut(pin).mark_unreviewed(&state.unattended);
        }
        Ok(lock)
    }

    /// Approves all of these changes or none, and takes them off the list of pending ones. Returns the lock.
    pub(super) fn approve(
        &self,
        path: &str,
        server: &str,
        served: &Snapshot,
        shown: &[Shown<'_>],
        mode: Mode,
    ) -> Result<Lock> {
        let digests = shown.iter().filter_map(|(_, name, _, new)| Some((*name, (*new)?)));
        digests.clone().try_for_each(|(name, digest)| self.policy.refuse_revoked(name, digest))?;
        let names: Json<'_> = shown.iter().map(|(_, name, ..)| Json::from(*name)).collect();
        let approved: Json<'_> = digests.clone().map(|(_, digest)| Json::from(digest)).collect();
        let event = object! { "event" => "approve", "names" => names, "digests" => approved };
        let (lock, ()) = self.act(path, server, &event, |lock| {
            if shown.iter().any(|(kind, ..)| kind.is_of_resources()) {
                *lock = self.completed(lock.clone(), path, server);
            }
            Ok((lock.approve(server, served, shown, mode)?, true))
        })?;
        let is_unattended = self.actor.as_ref().is_some_and(|actor| actor.is_unattended());
        let in_lock = lock.approved_digests(server).unwrap_or_default();
        // The pending form may be older than the one just approved. If it stayed, it would show as a new change.
        let approved: BTreeSet<_> = shown.iter().map(|(kind, name, ..)| (*kind, *name)).collect();
        self.update_state(path, server, |state| {
            state.pending.retain(|withheld| !approved.contains(&(withheld.kind, withheld.name.as_str())));
            state.unattended.retain(|known| in_lock.contains(known) && digests.clone().all(|(_, new)| new != known));
            state.unattended.extend(digests.clone().filter(|_| is_unattended).map(|(_, digest)| digest.to_owned()));
        })?;
        Ok(lock)
    }

    /// Saves, for `status`, why a server's gateway could not start.
    pub fn note_trouble(&self, lock: &str, server: &str, trouble: &Trouble) -> Result<()> {
        self.update_state(lock, server, |state| state.trouble = Some(trouble.clone()))
    }

    /// Forgets what is pending, and the last trouble. That the pin has been used is never forgotten.
    pub fn clear(&self, lock: &str, server: &str) -> Result<()> {
        self.update_state(lock, server, |state| (state.pending, state.trouble) = (Vec::new(), None))
    }
}

/// One run of `approve`. Only what it has shown can be approved through it.
pub struct Review {
    home: Home,
    options: ReviewOptions,
    served: Snapshot,
    items: Vec<ReviewItem>,
}

impl Review {
    /// Reviews what a server serves now.
    pub fn of_served(home: &Home, options: ReviewOptions, served: Snapshot) -> Result<Self> {
        let [names, digests] =
            [&options.names, &options.digests].map(|list| list.iter().map(String::as_str).collect::<Vec<_>>());
        let lock = home.lock_to_review(&options.lock, &options.server)?;
        // What a server serves now is shown even if it is revoked, so that approving it fails and says why.
        let is_wanted = |change: &Change| match served.partial {
            true => home.is_approvable(&options.server, change),
            false => home.policy.denier(&options.server, change.kind, &change.name).is_none(),
        };
        let changes = lock.review_among(&options.server, &served, &names, &digests, &is_wanted)?;
        Ok(Self { home: home.clone(), options, served, items: changes.into_iter().map(Into::into).collect() })
    }

    /// Reviews what a gateway withheld or, failing that, what it pinned on first use. `None` if there is neither.
    pub fn of_pending(home: &Home, options: ReviewOptions) -> Result<Option<Self>> {
        let state = home.state(&options.lock, &options.server)?;
        let standing = home.standing(&state)?;
        if standing.pending.is_empty() && standing.unreviewed == 0 {
            return Ok(None);
        }
        if options.is_unattended && options.digests.is_empty() {
            let problem = "A server can replace its pending change at any time, so --yes needs --digest";
            return Err(Error::new(Code::Usage, problem).remedied("defseal status shows it."));
        }
        let served = Snapshot::parse(state.pending_snapshot().as_bytes())?;
        Self::of_served(home, ReviewOptions { lock: state.lock, ..options }, served).map(Some)
    }

    /// The lock's path.
    pub fn lock(&self) -> &str {
        &self.options.lock
    }

    /// What to show, worst first.
    pub fn items(&self) -> &[ReviewItem] {
        &self.items
    }

    /// Fails as [`Review::approve`] would, but saves nothing.
    pub fn try_out(&self, chosen: &[usize]) -> Result<()> {
        let ReviewOptions { lock, server, mode, .. } = &self.options;
        self.home.read_lock_for(lock, server)?.approve(server, &self.served, &self.shown(chosen), *mode)
    }

    /// Approves the items at these indices: all of them, or none.
    pub fn approve(&self, chosen: &[usize]) -> Result<()> {
        let ReviewOptions { lock, server, mode, .. } = &self.options;
        self.home.approve(lock, server, &self.served, &self.shown(chosen), *mode).map(drop)
    }

    fn shown(&self, chosen: &[usize]) -> Vec<Shown<'_>> {
        chosen.iter().filter_map(|index| self.items.get(*index)).map(|item| shown(&item.change)).collect()
    }
}
