//! `defseal.lock`: what was approved for each server. It holds no commands, addresses or secrets.

mod approve;
mod compare;
mod file;
mod format;
mod judge;
mod pin;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;

pub use approve::{Mode, Shown};
pub(crate) use approve::{digest_of_all, shown};
pub(crate) use judge::judge;
pub use pin::Approval;
pub(crate) use pin::{Pin, ServerPin};

use crate::base::hidden::{self, quote};
use crate::definitions::diff::{self, Change, new_hidden_text};
use crate::definitions::snapshot::{Era, Kind, Snapshot};
use crate::{Code, Error, Result};

/// The pins of any number of servers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lock {
    /// Shared with every guard that uses the pin.
    pub(crate) servers: BTreeMap<String, Arc<ServerPin>>,
}

/// What [`Lock::pin`] did.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[non_exhaustive]
pub struct Pinned {
    /// Whether the server had no pin before. If it had one, the lock is unchanged.
    pub created: bool,
    /// How the server differs from its pin now. For a new pin, these are the definitions that could not be pinned.
    pub changes: Vec<Change>,
    /// Newly pinned definitions that have hidden characters, with only those details.
    pub hidden: Vec<Change>,
}

/// What is pinned for one server.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null, rename = "PinSummary"))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summary {
    /// The server's name in the lock.
    pub server: String,
    /// The protocol revision it spoke, unless it was pinned from a file.
    pub protocol_version: Option<String>,
    /// The era of that revision.
    pub era: Option<Era>,
    /// The `full` digest of its approved tools.
    pub catalog: String,
    /// How many tools are pinned.
    pub tools: usize,
    /// How many prompts are pinned.
    pub prompts: usize,
    /// Whether instructions are pinned.
    pub instructions: bool,
    /// How many of all those were taken on first use, and never reviewed.
    pub unreviewed: usize,
}

/// A tool name that several servers use. A model may call one and mean the other.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[non_exhaustive]
pub struct SharedName {
    /// The tool's name.
    pub tool: String,
    /// The servers that have it.
    pub servers: Vec<String>,
}

fn of_server(server: &str, mut changes: Vec<Change>) -> Vec<Change> {
    changes.iter_mut().for_each(|change| change.server = Some(server.to_owned()));
    changes
}

impl Lock {
    /// Pins a server that has no pin yet. An existing pin is only compared, never overwritten.
    pub fn pin(&mut self, server: &str, served: &Snapshot, approval: Approval) -> Result<Pinned> {
        check_server_name(server)?;
        let created = !self.has(server);
        let pinned = self.servers.entry(server.to_owned()).or_insert_with(|| ServerPin::of(served, approval).into());
        let (mut hidden, room) = (Vec::new(), &mut diff::Room::default());
        for kind in Kind::ALL.into_iter().filter(|_| created) {
            for (name, pin) in pinned.section(kind) {
                let details = new_hidden_text(None, &pin.definition.json).listed(None, &pin.definition.json, room);
                hidden.extend(
                    (!details.is_empty()).then(|| Change::new(kind, name, None, Some(&pin.definition), details)),
                );
            }
        }
        Ok(Pinned { created, changes: self.check(server, served), hidden: of_server(server, hidden) })
    }

    /// Adds names to a pin that was taken on first use, and returns whether it added any.
    pub(crate) fn add_to_first_use(&mut self, server: &str, served: &Snapshot) -> bool {
        let Some(pinned) = self.servers.get_mut(server).filter(|pinned| pinned.is_unreviewed()) else { return false };
        let (late, mut has_grown) = (ServerPin::of(served, Approval::FirstUse), false);
        for kind in Kind::ALL {
            for (name, pin) in late.section(kind) {
                if pinned.get(kind, name).is_none() {
                    Arc::make_mut(pinned).insert(kind, name, pin.clone());
                    has_grown = true;
                }
            }
        }
        has_grown
    }

    /// The digest of every form that is approved for a server, if it has a pin.
    pub(crate) fn approved_digests(&self, server: &str) -> Option<BTreeSet<String>> {
        let pinned = self.servers.get(server)?;
        let pins = Kind::ALL.into_iter().flat_map(|kind| pinned.section(kind));
        Some(pins.flat_map(|(_, pin)| pin.variants()).map(|form| form.digest.clone()).collect())
    }

    /// Whether the server has a pin.
    pub fn has(&self, server: &str) -> bool {
        self.servers.contains_key(server)
    }

    /// How a server differs from its pin, worst first. If it has none, everything that it serves is new.
    pub fn check(&self, server: &str, served: &Snapshot) -> Vec<Change> {
        of_server(server, self.servers.get(server).unwrap_or(&Arc::default()).changes_in(served))
    }

    /// The pinned servers, by name.
    pub fn summaries(&self) -> Vec<Summary> {
        self.servers.keys().filter_map(|server| self.summary(server)).collect()
    }

    /// What is pinned for one server.
    pub fn summary(&self, server: &str) -> Option<Summary> {
        let pinned = self.servers.get(server)?;
        let pins = Kind::ALL.into_iter().flat_map(|kind| pinned.section(kind));
        Some(Summary {
            server: server.to_owned(),
            protocol_version: pinned.protocol_version.clone(),
            era: pinned.protocol_version.as_deref().map(Era::of),
            catalog: pinned.catalog_digest(),
            tools: pinned.section(Kind::Tool).len(),
            prompts: pinned.section(Kind::Prompt).len(),
            instructions: pinned.section(Kind::Instructions).len() > 0,
            unreviewed: pins.filter(|(_, pin)| pin.approval == Approval::FirstUse).count(),
        })
    }

    /// The tool names that more than one server has.
    pub fn shared_names(&self) -> Vec<SharedName> {
        let mut owners = BTreeMap::<String, Vec<String>>::new();
        for (server, pinned) in &self.servers {
            pinned
                .section(Kind::Tool)
                .for_each(|(tool, _)| owners.entry(tool.to_owned()).or_default().push(server.clone()));
        }
        owners
            .into_iter()
            .filter(|(_, servers)| servers.len() > 1)
            .map(|(tool, servers)| SharedName { tool, servers })
            .collect()
    }
}

/// Refuses a name that a person could not read back or type.
pub fn check_server_name(name: &str) -> Result<()> {
    if name.trim().is_empty() || name.len() > 200 || hidden::reveal_line(name) != name {
        let problem =
            format!("The server name {} is empty, longer than 200 bytes or has hidden characters", quote(name));
        return Err(Error::new(Code::InvalidArgument, problem));
    }
    Ok(())
}
