//! Which approval applies: the lock, the settings and the home of one server.
//!
//! A host, a cloned repository or an accident decides where a gateway starts, what lies in that folder and which
//! variables are set. None of that may change what is approved. `facts.rs` reads the disk, and `rules.rs` decides.

mod facts;
mod rules;

use serde::{Deserialize, Serialize};

use super::home::Home;
use crate::Result;
use crate::base::coded::coded_enum;

/// The name of a lock file, in a project and in the user's home.
pub const LOCK_NAME: &str = "defseal.lock";

/// Who needs the lock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Starter {
    /// A gateway. Nobody chose its working folder, so what lies there is doubted.
    #[default]
    Gateway,
    /// A command that a person ran, in a folder of their choice.
    Person,
    /// The same, for `pin`, which starts a lock where there is none.
    PersonPinning,
}

/// How `--lock` or `--config` names its file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
#[serde(tag = "by", content = "path", rename_all = "snake_case")]
pub enum Named {
    /// The flag was not given.
    #[default]
    Nothing,
    /// Each [`Folder`] says where the path leads from there.
    RelativePath,
    /// This path.
    AbsolutePath(String),
}

/// The working folder, or one above it.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Folder {
    /// Its path, with links followed.
    pub path: String,
    /// The lock that it offers: where a relative `--lock` or its settings lead from here, else its `defseal.lock`.
    pub lock: String,
    /// Whether that is a file.
    pub has_lock: bool,
    /// Whether its settings name that lock.
    pub names_lock: bool,
    /// Its `defseal.yaml`, or where a relative `--config` leads from here, if that is a file.
    pub settings: Option<String>,
    /// Whether a host's project file here has an entry for the server.
    pub lists_server: bool,
    /// Whether the server's command or address comes from a file here, because the entry gives neither.
    pub defines_server: bool,
}

/// How and where defseal was started for one server.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Situation {
    /// The name that was given.
    pub server: String,
    /// The names under which other hosts of a project may have pinned the same server.
    pub other_names: Vec<String>,
    /// The server's command and arguments, or its URL. It may hold secrets, so only a salted digest is kept.
    pub launch: Option<String>,
    /// Who asks.
    pub starter: Starter,
    /// `--lock`, or the `lock` of a configuration that is named by an absolute path.
    pub lock: Named,
    /// `--config`.
    pub settings: Named,
    /// Whether `--home` was given, as in an entry of the user's own.
    pub is_users_entry: bool,
    /// The working folder first, then each one above it.
    pub folders: Vec<Folder>,
}

coded_enum! {
    /// Why a lock, a settings file or a home is the one in use.
    Why,
    /// The same, to follow a path.
    in_words;

    Named "named" "the entry names it"
    Users "users" "it is your own"
    Project "project" "it belongs to the project"
    RanUnder "ran_under" "the server has run under it"
    Chosen "chosen" "a person pinned or approved the server there"
    Moved "moved" "it holds the pin that the server ran under before it was moved"
    Default "default" "nothing else applies"
}

/// What applies to one server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Setup {
    /// The name of its pin. That is the given name, unless another host of the project has pinned it.
    pub server: String,
    /// The lock's path.
    pub lock: String,
    /// Why that lock.
    pub lock_why: Why,
    /// The file with its settings. Without one, the defaults apply.
    pub settings: Option<String>,
    /// Why those settings.
    pub settings_why: Why,
    /// The folder for its state and its log.
    pub home: String,
    /// Why that home.
    pub home_why: Why,
    /// The folder of its project, if it was started inside one.
    pub project: Option<String>,
    /// Files in the working folder that would have applied if they were trusted.
    pub ignored: Vec<String>,
}

impl Home {
    /// The lock for servers that belong to no project.
    pub fn users_lock(&self) -> String {
        self.store.join(&self.folder, LOCK_NAME)
    }

    /// Decides what applies. It writes nothing: see [`Home::remember_choice`].
    pub fn choose(&self, situation: &Situation) -> Result<Setup> {
        rules::choose(situation, &facts::gather(self, situation)?)
    }
}
