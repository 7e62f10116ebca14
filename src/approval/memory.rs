//! Remembers which lock and settings a server has had, so that a later start elsewhere keeps to them.

use serde::Deserialize;

use super::choice::{Setup, Why};
use super::home::{Home, Record};
use super::lock::Lock;
use super::state::{Choice, Likeness, OwnSettings, ServerState};
use crate::Result;

/// A server as it is started now.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
pub struct Start {
    /// What applies to it.
    pub setup: Setup,
    /// See [`Situation::launch`](super::Situation::launch).
    pub launch: Option<String>,
    /// Random text, in case the launch's digest must be made.
    pub salt: String,
    /// Now, in ISO 8601.
    pub time: String,
}

impl Home {
    /// Whether the server has ever had a pin in this lock, in any home and however the path was spelled.
    pub(super) fn has_had_pin(&self, lock: &str, server: &str) -> Result<bool> {
        let own = self.state(lock, server)?;
        let is_about_lock = |record: &Record| record.had_pin() && record.state.is_about(lock, &own.lock);
        Ok(own.pin_used || self.records_of(&self.known_homes(), server)?.iter().any(is_about_lock))
    }

    /// The choices under which the same command or URL has had a pin, under this name or another host's form of it.
    pub(super) fn earlier_choices(&self, server: &str, launch: Option<&str>) -> Vec<Choice> {
        let without_host = |name: &str| name.rsplit_once('@').map_or(name, |(name, _)| name).to_owned();
        let records = self.records().into_iter().flatten();
        let named_alike = records.filter(|record| without_host(&record.state.server) == without_host(server));
        named_alike
            .filter_map(|record| record.state.choice)
            .filter(|choice| choice.likeness(launch) == Likeness::Same)
            .collect()
    }

    /// Notes that a person has pinned or approved the server in this lock, so that gateways keep to it.
    pub fn remember_choice(&self, start: &Start) -> Result<()> {
        self.remember(start, &self.read_lock(&start.setup.lock)?, true, |_| {})
    }

    /// Saves the choice of a lock that has a pin for the server. `also` may change more of the state.
    pub(super) fn remember(
        &self,
        start: &Start,
        lock: &Lock,
        is_by_person: bool,
        also: impl Fn(&mut ServerState),
    ) -> Result<()> {
        let Start { setup, launch, salt, time } = start;
        let Some(digests) = lock.approved_digests(&setup.server) else { return Ok(()) };
        // Settings that a flag names belong to that one entry, and do not follow the server.
        let own_settings = setup.settings.as_ref().filter(|_| setup.settings_why == Why::Project);
        let own_settings =
            own_settings.and_then(|path| Some(OwnSettings { path: path.clone(), digest: self.digest_of(path)? }));
        self.update_state(&setup.lock, &setup.server, |state| {
            let choice = state.choice.get_or_insert_with(|| Choice { since: time.clone(), ..Choice::default() });
            choice.paths.insert(setup.lock.clone());
            choice.digests.clone_from(&digests);
            choice.settings = own_settings.clone().or(choice.settings.take());
            if let Some(launch) = launch {
                choice.note_launch(launch, salt, is_by_person);
            }
            also(state);
        })
    }
}
