//! The choice itself, as a pure function. `docs/which-lock.md` says the same for users.

use super::facts::{Candidate, Facts, Holds};
use super::{Folder, Named, Setup, Situation, Starter, Why};
use crate::approval::home::Record;
use crate::approval::state::{Choice, Likeness};
use crate::base::hidden::reveal_line;
use crate::{Code, Error, Result};

type Chosen<'f> = (&'f Candidate, Why);

pub(super) fn choose(situation: &Situation, facts: &Facts) -> Result<Setup> {
    let chooser = Chooser { situation, facts };
    let (lock, lock_why) = chooser.lock()?;
    let is_users_entry = situation.is_users_entry || facts.named.as_ref().is_some_and(|named| named.home.is_some());
    let (home, home_why) = chooser.home(lock);
    let project = chooser.project(lock, lock_why).filter(|_| !is_users_entry);
    let (settings, settings_why) = chooser.settings(lock, project, &home, is_users_entry);
    Ok(Setup {
        server: if let Holds::PinAs(name) = &lock.holds { name } else { &situation.server }.clone(),
        ignored: chooser.ignored(lock, settings.as_ref()),
        lock: lock.path.clone(),
        project: project.map(|folder| folder.path.clone()),
        lock_why,
        settings,
        settings_why,
        home,
        home_why,
    })
}

impl Candidate {
    /// An unreadable lock counts: choosing it gives an error, where passing it by could give a first use.
    fn may_have_pin(&self) -> bool {
        !matches!(self.holds, Holds::Nothing)
    }

    fn has_run(&self) -> bool {
        self.records.iter().any(|record| record.state.pin_used)
    }

    fn had_pin(&self) -> bool {
        self.records.iter().any(Record::had_pin)
    }

    /// The remembered choice of this lock. `None` if there is no state for it, or only one with no `choice`.
    fn choice(&self) -> Option<&Choice> {
        self.records.iter().find_map(|record| record.state.choice.as_ref())
    }

    fn why_remembered(&self) -> Chosen<'_> {
        (self, if self.has_run() { Why::RanUnder } else { Why::Chosen })
    }

    fn file_name(&self) -> &str {
        self.path.rsplit(SEPARATORS).next().unwrap_or_default()
    }

    /// Its path below `folder`, if it lies there.
    fn below(&self, folder: &Folder) -> Option<&str> {
        self.real_path.strip_prefix(folder.path.trim_end_matches(SEPARATORS))?.strip_prefix(SEPARATORS)
    }
}

const SEPARATORS: [char; 2] = ['/', '\\'];

struct Chooser<'f> {
    situation: &'f Situation,
    facts: &'f Facts,
}

impl<'f> Chooser<'f> {
    /// The working folder first.
    fn folders(&self) -> impl DoubleEndedIterator<Item = (&'f Folder, &'f Candidate)> + use<'f> {
        self.situation.folders.iter().zip(&self.facts.of_folders)
    }

    fn nearest(&self, wanted: impl Fn(&Folder, &Candidate) -> bool) -> Option<Chosen<'f>> {
        self.folders().find(|(folder, lock)| wanted(folder, lock)).map(|(_, lock)| (lock, Why::Project))
    }

    fn here_if(&self, wanted: impl Fn(&Folder) -> bool) -> Option<Chosen<'f>> {
        self.folders().next().filter(|(folder, _)| wanted(folder)).map(|(_, lock)| (lock, Why::Project))
    }

    fn likeness(&self, lock: &Candidate) -> Option<Likeness> {
        lock.choice().map(|choice| choice.likeness(self.situation.launch.as_deref()))
    }

    fn lock(&self) -> Result<Chosen<'f>> {
        let users = (&self.facts.users, Why::Users);
        if let Some(named) = &self.facts.named {
            return Ok((named, if named.home.is_some() { Why::Users } else { Why::Named }));
        }
        let is_relative = self.situation.lock == Named::RelativePath;
        let chosen = match self.situation.starter {
            _ if self.situation.is_users_entry && !is_relative => None,
            Starter::Gateway if is_relative => self.for_projects_entry(),
            Starter::Gateway => self.for_entry_without_lock()?,
            Starter::Person => self.for_person(),
            Starter::PersonPinning => self.for_pinning(),
        };
        Ok(chosen.or_else(|| self.here_if(|_| is_relative)).unwrap_or(users))
    }

    fn for_person(&self) -> Option<Chosen<'f>> {
        self.here_if(|folder| folder.has_lock || folder.names_lock)
            .or_else(|| self.nearest(|folder, lock| lock.may_have_pin() || (folder.lists_server && folder.has_lock)))
    }

    fn for_pinning(&self) -> Option<Chosen<'f>> {
        self.here_if(|folder| folder.has_lock || folder.names_lock)
            .or_else(|| self.nearest(|folder, _| folder.lists_server || folder.defines_server))
            .or_else(|| self.here_if(|_| true))
    }

    /// A relative `--lock` means the project's lock. A stray one in a subfolder must not stand in for it.
    fn for_projects_entry(&self) -> Option<Chosen<'f>> {
        let is_in_project = self.situation.folders.iter().any(|folder| folder.lists_server);
        let named = self.facts.of_folders.first().map(Candidate::file_name);
        let is_same_server = |lock: &&Candidate| {
            lock.may_have_pin() && Some(lock.file_name()) == named && self.likeness(lock) == Some(Likeness::Same)
        };
        self.remembered_for_this_launch()
            .or_else(|| self.moved())
            .or_else(|| self.nearest(|folder, lock| folder.lists_server && (lock.may_have_pin() || lock.had_pin())))
            .or_else(|| self.outermost_remembered())
            .or_else(|| self.nearest(|_, lock| lock.may_have_pin()))
            // A folder that is a link can lead out of the project, so that no folder above is the project's.
            .or_else(|| {
                self.facts
                    .remembered
                    .iter()
                    .filter(|_| !is_in_project)
                    .find(is_same_server)
                    .map(Candidate::why_remembered)
            })
            // What is left is a first use.
            .or_else(|| self.nearest(|folder, _| folder.lists_server))
            .or_else(|| self.nearest(|folder, _| folder.has_lock))
    }

    /// Such an entry may be a project's or the user's, so it keeps the pin that it has run under.
    fn for_entry_without_lock(&self) -> Result<Option<Chosen<'f>>> {
        let users = &self.facts.users;
        let ran_under = || self.facts.remembered.iter().filter(|lock| lock.has_run());
        // If a folder's file says how to start the server, and it says something new, this is another project's server.
        let is_known_launch = ran_under().any(|lock| self.likeness(lock) == Some(Likeness::Same));
        let is_own_server = |folder: &Folder, lock: &Candidate| {
            folder.defines_server && !is_known_launch && (folder.names_lock || lock.may_have_pin())
        };
        let kept = (self.remembered_for_this_launch())
            .or_else(|| self.outermost_remembered())
            .or_else(|| self.nearest(is_own_server))
            .or_else(|| users.had_pin().then_some((users, Why::Users)))
            .or_else(|| ran_under().find(|lock| lock.may_have_pin()).map(Candidate::why_remembered))
            .or_else(|| self.moved());
        if kept.is_some() {
            return Ok(kept);
        }

        let found = self.nearest(|_, lock| lock.may_have_pin());
        if let Some(lost) = ran_under().next() {
            // An older defseal kept no digests, so a project that has moved since can be known only by its lock.
            return found
                .filter(|_| ran_under().all(|lock| lock.choice().is_none()))
                .map(Some)
                .ok_or_else(|| self.lost_pin(lost));
        }
        Ok((self.nearest(|folder, lock| folder.lists_server && lock.may_have_pin()))
            .or_else(|| users.may_have_pin().then_some((users, Why::Users)))
            .or_else(|| {
                self.facts
                    .remembered
                    .iter()
                    .find(|lock| lock.may_have_pin() && self.likeness(lock) == Some(Likeness::Same))
                    .map(Candidate::why_remembered)
            })
            .or(found)
            .or_else(|| {
                self.facts
                    .remembered
                    .iter()
                    .find(|lock| lock.may_have_pin() && self.likeness(lock) != Some(Likeness::Other))
                    .map(Candidate::why_remembered)
            })
            // What is left is a first use.
            .or_else(|| self.here_if(|folder| folder.has_lock || folder.names_lock)))
    }

    fn lost_pin(&self, lock: &Candidate) -> Error {
        let (server, lock) = (reveal_line(&self.situation.server), reveal_line(&lock.path));
        Error::new(Code::NotPinned, format!("\"{server}\" has no pin here, but has run under one in {lock}"))
            .remedied("Choose its lock with --lock, or run defseal pin here.")
    }

    /// The nearest lock that a person chose, or that these rules chose before, unless that was for another command.
    fn remembered_for_this_launch(&self) -> Option<Chosen<'f>> {
        self.nearest(|_, lock| {
            lock.had_pin() && self.likeness(lock).is_some_and(|likeness| likeness != Likeness::Other)
        })
    }

    /// Subfolders may hold stray locks that have had a pin. Prefer one beside a host's file, else the outermost.
    fn outermost_remembered(&self) -> Option<Chosen<'f>> {
        let listed = self.nearest(|folder, lock| folder.lists_server && lock.had_pin());
        listed.or_else(|| self.folders().rfind(|(_, lock)| lock.had_pin()).map(|(_, lock)| (lock, Why::Project)))
    }

    /// A project that was moved or copied: its lock approves nothing new, and its settings are as they were.
    fn moved(&self) -> Option<Chosen<'f>> {
        let choices = || self.facts.remembered.iter().filter_map(Candidate::choice);
        let is_familiar = |lock: &Candidate, settings: &Option<String>| {
            choices().any(|choice| {
                let earlier = choice.settings.as_ref().map(|settings| &settings.digest);
                matches!(&lock.holds, Holds::Pin(digests) if !digests.is_empty() && digests.is_subset(&choice.digests))
                    && (settings.is_none() || settings.as_ref() == earlier)
            })
        };
        let mut folders = self.facts.of_folders.iter().zip(&self.facts.settings_digests);
        folders.find(|(lock, settings)| is_familiar(lock, settings)).map(|(lock, _)| (lock, Why::Moved))
    }

    /// A host may strip the variable that names the home. The home that knows the lock is then still the right one.
    fn home(&self, lock: &Candidate) -> (String, Why) {
        let own = &self.facts.own_home;
        if self.facts.is_home_named {
            return (own.clone(), Why::Named);
        }
        match (&lock.home, lock.records.first()) {
            (Some(home), _) if home != own => (home.clone(), Why::Users),
            (None, Some(record)) if record.home != *own => (record.home.clone(), Why::RanUnder),
            _ => (own.clone(), Why::Default),
        }
    }

    /// The folder whose settings are the server's own. Naming a lock in a `defseal.yaml` is not enough for that.
    fn project(&self, lock: &Candidate, why: Why) -> Option<&'f Folder> {
        let remembered = lock.choice().and_then(|choice| choice.settings.as_ref()).map(|settings| &settings.path);
        let is_from_elsewhere = matches!(why, Why::RanUnder | Why::Chosen);
        let is_unsettled = lock.choice().is_none() && !is_from_elsewhere;
        let holds_lock =
            |folder: &Folder| lock.home.is_none() && lock.below(folder).is_some_and(|rest| !rest.contains(SEPARATORS));
        let offered_lock =
            |folder: &Folder| folder.lock == lock.path && lock.home.is_none() && lock.below(folder).is_some();
        // A project's first use may start in any subfolder, and what lies there is not the project's.
        let is_of_project_above = self.situation.folders.first().is_some_and(|here| here.lock != lock.path)
            && self.situation.folders.iter().skip(1).any(|folder| holds_lock(folder) || offered_lock(folder));
        let is_first_use_here = !lock.may_have_pin() && !lock.had_pin() && !is_of_project_above;
        let is_own = |(depth, folder): &(usize, &Folder)| {
            let is_here = *depth == 0;
            holds_lock(folder)
                || (folder.settings.is_some() && folder.settings.as_ref() == remembered)
                || (folder.defines_server && !is_from_elsewhere && self.likeness(lock) != Some(Likeness::Same))
                || (is_unsettled && (folder.lists_server || offered_lock(folder)))
                || (is_unsettled
                    && is_here
                    && folder.settings.is_some()
                    && self.is_trusted_here(folder, lock, is_first_use_here))
        };
        self.situation.folders.iter().enumerate().find(is_own).map(|(_, folder)| folder)
    }

    /// With nothing remembered, the working folder's settings count if a person is here, if there is no pin yet for
    /// them to weaken, or if the lock lies below them.
    fn is_trusted_here(&self, folder: &Folder, lock: &Candidate, is_first_use_here: bool) -> bool {
        self.situation.starter != Starter::Gateway
            || is_first_use_here
            || (lock.home.is_none() && lock.below(folder).is_some())
    }

    fn settings(
        &self,
        lock: &Candidate,
        project: Option<&Folder>,
        home: &str,
        is_users_entry: bool,
    ) -> (Option<String>, Why) {
        let exists = |path: &&String| self.facts.existing_settings.contains(path);
        let of_project = project.and_then(|folder| folder.settings.as_ref());
        let remembered = lock.choice().and_then(|choice| choice.settings.as_ref()).map(|settings| &settings.path);
        let remembered = remembered.filter(exists).filter(|_| !is_users_entry);
        let of_user = self.facts.users_settings.iter().find(|(folder, _)| folder == home).map(|(_, path)| path);
        let (path, why) = match (&self.situation.settings, of_project, remembered, of_user.filter(exists)) {
            (Named::AbsolutePath(path), ..) => (Some(path), Why::Named),
            (Named::RelativePath, ..) => (
                of_project.or_else(|| self.situation.folders.iter().find_map(|folder| folder.settings.as_ref())),
                Why::Named,
            ),
            (_, Some(path), ..) => (Some(path), Why::Project),
            (_, _, Some(path), _) => (Some(path), Why::RanUnder),
            (.., Some(path)) => (Some(path), Why::Users),
            _ => (None, Why::Default),
        };
        (path.cloned(), why)
    }

    /// What the working folder brought for this server, and was passed over. A flag passes over such files on purpose.
    fn ignored(&self, lock: &Candidate, settings: Option<&String>) -> Vec<String> {
        let Some((here, offered)) = self.folders().next() else { return Vec::new() };
        let is_named = self.facts.named.is_some() && lock.home.is_none();
        let other_lock = offered.may_have_pin() && offered.real_path != lock.real_path && !is_named;
        let other_settings = here.settings.as_ref().filter(|path| Some(*path) != settings);
        other_settings.into_iter().chain(other_lock.then_some(&offered.path)).cloned().collect()
    }
}
