//! Reads what the choice depends on: what each lock holds, and what is remembered of the server.

use std::collections::BTreeSet;

use super::{LOCK_NAME, Named, Situation, Starter};
use crate::Result;
use crate::approval::home::{Home, Record, SETTINGS_NAME};
use crate::approval::lock::Lock;
use crate::approval::state::Likeness;

/// What a lock holds for the server.
#[derive(Clone, Default)]
pub(super) enum Holds {
    #[default]
    Nothing,
    /// The digest of every form that is approved.
    Pin(BTreeSet<String>),
    /// The pin that another host of the project made, under this name.
    PinAs(String),
    Unreadable,
}

/// A lock that might apply.
#[derive(Clone, Default)]
pub(super) struct Candidate {
    pub path: String,
    pub real_path: String,
    pub holds: Holds,
    /// What each home remembers of the server under this lock, our own home first.
    pub records: Vec<Record>,
    /// Set for the lock of a home: that folder.
    pub home: Option<String>,
}

pub(super) struct Facts {
    pub own_home: String,
    pub is_home_named: bool,
    /// The lock of each of the situation's folders.
    pub of_folders: Vec<Candidate>,
    /// The digest of each folder's settings.
    pub settings_digests: Vec<Option<String>>,
    pub users: Candidate,
    pub named: Option<Candidate>,
    /// Every lock under which the server is remembered, the one that it met first leading.
    pub remembered: Vec<Candidate>,
    /// The remembered settings files that exist, and each home's own.
    pub existing_settings: Vec<String>,
    /// Each home, with the path of its own settings.
    pub users_settings: Vec<(String, String)>,
}

pub(super) fn gather(home: &Home, situation: &Situation) -> Result<Facts> {
    let store = home.store();
    let mut homes = home.known_homes();
    let named_path = if let Named::AbsolutePath(path) = &situation.lock { Some(path) } else { None };
    homes.extend(named_path.and_then(|path| home.that_wrapped_with(path)).filter(|folder| !homes.contains(folder)));
    // A person's command goes by the folder that it is run in, so it needs no memory.
    let records =
        if situation.starter == Starter::Gateway { home.records_of(&homes, &situation.server)? } else { Vec::new() };

    let candidate = |path: &str, exists: bool| {
        // A link that cannot be followed leads to a lock that cannot be read.
        let real_path = store.real_path(path).unwrap_or_else(|_| path.to_owned());
        let is_lock_of = |folder: &&String| store.real_path(&store.join(folder, LOCK_NAME)).as_ref() == Ok(&real_path);
        let of_home = homes.iter().find(is_lock_of).cloned();
        let records: Vec<Record> =
            records.iter().filter(|record| record.state.is_about(path, &real_path)).cloned().collect();
        let may_share =
            of_home.is_none() && situation.starter != Starter::PersonPinning && !records.iter().any(Record::had_pin);
        let holds = if exists { holds(home.read_lock(path), situation, may_share) } else { Holds::Nothing };
        Candidate { path: path.to_owned(), real_path, holds, records, home: of_home }
    };

    let launch = situation.launch.as_deref();
    let is_same_launch =
        |record: &Record| record.state.choice.as_ref().is_some_and(|choice| choice.likeness(launch) == Likeness::Same);
    let mut by_age: Vec<&Record> =
        records.iter().filter(|record| record.had_pin() && (!record.is_foreign || is_same_launch(record))).collect();
    by_age.sort_by_key(|record| (record.home != home.folder, record.state.choice.as_ref().map(|choice| &choice.since)));
    let users_settings: Vec<_> =
        homes.iter().map(|folder| (folder.clone(), store.join(folder, SETTINGS_NAME))).collect();
    let remembered_settings =
        records.iter().filter_map(|record| Some(&record.state.choice.as_ref()?.settings.as_ref()?.path));
    let settings = remembered_settings.chain(users_settings.iter().map(|(_, path)| path));
    // Where the lock is settled already, only the working folder's is read, to warn of it.
    let is_settled = named_path.is_some() || situation.is_users_entry;
    let folders = situation.folders.iter().enumerate();
    Ok(Facts {
        own_home: home.folder.clone(),
        is_home_named: home.is_named(),
        of_folders: folders
            .map(|(depth, folder)| candidate(&folder.lock, folder.has_lock && (depth == 0 || !is_settled)))
            .collect(),
        settings_digests: situation.folders.iter().map(|folder| home.digest_of(folder.settings.as_ref()?)).collect(),
        users: candidate(&home.users_lock(), !is_settled && situation.lock == Named::Nothing),
        named: named_path.map(|path| candidate(path, true)),
        remembered: by_age.iter().map(|record| candidate(&record.state.lock, !is_settled)).collect(),
        existing_settings: settings.filter(|path| home.digest_of(path).is_some()).cloned().collect(),
        users_settings: users_settings.clone(),
    })
}

fn holds(lock: Result<Lock>, situation: &Situation, may_share: bool) -> Holds {
    let Ok(lock) = lock else { return Holds::Unreadable };
    if let Some(digests) = lock.approved_digests(&situation.server) {
        return Holds::Pin(digests);
    }
    let shared = situation.other_names.iter().find(|name| may_share && lock.has(name));
    shared.map_or(Holds::Nothing, |name| Holds::PinAs(name.clone()))
}
