//! What gateways remember of one server of one lock: that its pin has been used, and what is pending.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::choice::Setup;
use super::keeper::Pending;
use crate::base::hash::sha256_hex;
use crate::base::hidden::reveal_line;
use crate::definitions::snapshot::Kind;
use crate::{Code, Error, Result};

const VERSION: u32 = 1;
/// These two keep a hostile server from filling the disk. The largest real catalog has 188 tools, in 1 MB.
const MAX_PENDING: usize = 1000;
const MAX_PENDING_CHARACTERS: usize = 32 << 20;
/// The state is read whole for each update, and under `serve` other servers wait meanwhile.
const MAX_SHARED_CHARACTERS: usize = 4 << 20;
/// The hosts of a project share a pin, and each may spell the command in its own way.
const MAX_APPROVED_LAUNCHES: usize = 8;

/// The definitions that were withheld under one name, as they were served.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Withheld {
    pub kind: Kind,
    pub name: String,
    pub texts: Vec<String>,
    /// Whether calls that mean the same as before still went on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub kept: bool,
}

/// Something that went wrong in a gateway, other than a change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Trouble {
    /// A stable code.
    pub code: String,
    /// With secrets taken out.
    pub message: String,
    /// When, in ISO 8601.
    pub time: String,
}

/// A settings file that was found beside a server, and accepted as its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct OwnSettings {
    pub path: String,
    /// Of its bytes, to know it again in a project that has moved.
    pub digest: String,
}

/// A server's command or URL. That may hold a secret, so it is kept as a salted digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LaunchDigest {
    salt: String,
    digest: String,
}

impl LaunchDigest {
    fn new(launch: &str, salt: String) -> Self {
        Self { digest: sha256_hex(format!("{salt}\n{launch}").as_bytes()), salt }
    }

    fn is_of(&self, launch: &str) -> bool {
        *self == Self::new(launch, self.salt.clone())
    }
}

/// Whether a server is started as it was before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Likeness {
    Same,
    Other,
    /// One of the two launches is not known, as for a pin that was made from a file.
    Unknown,
}

/// What lets a later start make the same choice of lock and settings, wherever it happens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Choice {
    /// When it was first made, in ISO 8601.
    pub since: String,
    /// Each way in which the lock's path was spelled. A link among them may be gone by the next start.
    pub paths: BTreeSet<String>,
    /// Of every form that the pin approved when it was last read.
    pub digests: BTreeSet<String>,
    pub settings: Option<OwnSettings>,
    /// How the server was last started.
    pub launch: Option<LaunchDigest>,
    /// How it was started at its first use, and whenever a person has pinned or approved it since. Newest last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approved_launches: Vec<LaunchDigest>,
}

impl Choice {
    /// If the state has no `approved_launches`, the last launch counts as approved.
    fn launches_approved(&self) -> &[LaunchDigest] {
        if self.approved_launches.is_empty() { self.launch.as_slice() } else { &self.approved_launches }
    }

    /// True as well if no launch is known.
    pub fn approves(&self, launch: &str) -> bool {
        self.launches_approved().is_empty() || self.launches_approved().iter().any(|known| known.is_of(launch))
    }

    /// Notes a start. Only the first one, or a person's, becomes an approved launch.
    pub fn note_launch(&mut self, launch: &str, salt: &str, is_by_person: bool) {
        let now = LaunchDigest::new(launch, salt.to_owned());
        let mut approved = self.launches_approved().to_vec();
        if approved.is_empty() || (is_by_person && !self.approves(launch)) {
            approved.push(now.clone());
        }
        self.approved_launches = approved.split_off(approved.len().saturating_sub(MAX_APPROVED_LAUNCHES));
        if self.likeness(Some(launch)) != Likeness::Same {
            self.launch = Some(now);
        }
    }

    pub fn likeness(&self, launch: Option<&str>) -> Likeness {
        match (&self.launch, launch) {
            (Some(known), Some(launch)) if known.is_of(launch) => Likeness::Same,
            (Some(_), Some(_)) => Likeness::Other,
            _ => Likeness::Unknown,
        }
    }
}

/// One file in the `servers` folder of the user's home.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerState {
    state_version: u32,
    /// The lock's path, with links followed.
    pub lock: String,
    /// The server's name in that lock.
    pub server: String,
    /// A gateway has worked from this pin. So if the pin is missing later, that is not a first use.
    pub pin_used: bool,
    pub(super) pending: Vec<Withheld>,
    /// The latest one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<Trouble>,
    /// Set once a gateway has used the pin, or a person has made or approved it. Older files lack it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) choice: Option<Choice>,
    /// What the latest gateway ran under, for `status`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<Setup>,
    /// For each resource kind that the pin does not cover: the definitions that a gateway took on first use.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) taken: BTreeMap<Kind, Vec<String>>,
    /// A person pinned the server when it had nothing of the resource kinds. A lock of version 1 cannot say so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) had_no_resources: bool,
    /// The digests that were approved with no terminal. A lock of version 1 cannot say that either.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) unattended: BTreeSet<String>,
}

impl ServerState {
    pub(super) fn new(lock: String, server: &str) -> Self {
        let server = server.to_owned();
        Self {
            state_version: VERSION,
            lock,
            server,
            pin_used: false,
            pending: Vec::new(),
            trouble: None,
            choice: None,
            setup: None,
            taken: BTreeMap::new(),
            had_no_resources: false,
            unattended: BTreeSet::new(),
        }
    }

    pub(super) fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes).ok().filter(|state: &Self| state.state_version == VERSION).ok_or_else(|| {
            Error::new(Code::FileUnreadable, format!("{} is damaged, or from a later defseal", reveal_line(path)))
                .remedied("Upgrade defseal, or remove the file, which forgets one server's pending changes.")
        })
    }

    /// Whether this is the state for a lock, however its path is spelled.
    pub(super) fn is_about(&self, path: &str, real_path: &str) -> bool {
        self.lock == real_path
            || self.lock == path
            || self.choice.as_ref().is_some_and(|choice| choice.paths.contains(path))
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        // Strings, numbers and lists always serialise.
        serde_json::to_vec(self).unwrap_or_default()
    }

    /// Adds, replaces and removes pending changes. Past the limits, the ones that came first are kept.
    pub(super) fn merge_pending<'p>(&mut self, updates: impl IntoIterator<Item = &'p Pending>, is_shared: bool) {
        let earlier = std::mem::take(&mut self.pending).into_iter().enumerate();
        let mut by_name: BTreeMap<_, _> =
            earlier.map(|(order, withheld)| ((withheld.kind, withheld.name.clone()), (order, withheld))).collect();
        for (order, Pending { kind, name, texts, is_kept }) in (by_name.len()..).zip(updates) {
            let key = (*kind, name.clone());
            let order = by_name.remove(&key).map_or(order, |(first, _)| first);
            if let Some(texts) = texts.clone() {
                by_name.insert(key, (order, Withheld { kind: *kind, name: name.clone(), texts, kept: *is_kept }));
            }
        }

        let mut in_order: Vec<_> = by_name.into_values().collect();
        in_order.sort_unstable_by_key(|(order, _)| *order);
        let mut characters = 0;
        for (_, withheld) in in_order.into_iter().take(MAX_PENDING) {
            let size: usize = withheld.texts.iter().map(|text| text.chars().count()).sum();
            if characters + size <= if is_shared { MAX_SHARED_CHARACTERS } else { MAX_PENDING_CHARACTERS } {
                characters += size;
                self.pending.push(withheld);
            }
        }
    }

    /// The pending definitions, byte for byte as they were served, as a text for [`Snapshot::parse`](crate::Snapshot::parse).
    pub fn pending_snapshot(&self) -> String {
        let of_kind = |kind: Kind| self.pending.iter().filter(move |withheld| withheld.kind == kind);
        let list =
            |kind| of_kind(kind).flat_map(|withheld| &withheld.texts).map(String::as_str).collect::<Vec<_>>().join(",");
        // Pending instructions with no text are instructions that the server has dropped.
        let instructions = of_kind(Kind::Instructions)
            .next()
            .map(|withheld| format!(r#","instructions":{}"#, withheld.texts.first().map_or("null", String::as_str)));
        let is_listed = |kind: &Kind| {
            matches!(kind, Kind::Tool | Kind::Prompt) || (kind.is_of_resources() && of_kind(*kind).next().is_some())
        };
        let lists =
            Kind::ALL.into_iter().filter(is_listed).map(|kind| format!(r#","{}":[{}]"#, kind.section(), list(kind)));
        format!(r#"{{"partial":true{}}}"#, lists.chain(instructions).collect::<String>())
    }
}
