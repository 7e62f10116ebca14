//! `defseal.lock`: what was approved for each server. It holds no commands, addresses or secrets.

mod approve;
mod compare;
mod file;
mod format;
mod judge;
mod memory;
mod pin;
mod scan;
mod server_pin;
mod signature;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;

pub use approve::{Mode, Shown};
pub(crate) use approve::{digest_of_all, shown};
pub(crate) use judge::judge;
pub use memory::LockMemory;
pub use pin::Approval;
pub(crate) use pin::Pin;
pub(crate) use server_pin::ServerPin;
pub(crate) use signature::NAMESPACE;

use crate::base::hidden::{self, quote};
use crate::definitions::budget::Budget;
use crate::definitions::diff::{Change, Comparison, new_hidden_text};
use crate::definitions::scan::{ScanFinding, ScanRule, sorted};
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
    /// What else a scan finds in a new pin.
    pub findings: Vec<ScanFinding>,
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
    /// How many skills are pinned.
    pub skills: usize,
    /// How many app pages are pinned.
    pub apps: usize,
    /// How many resource templates are pinned.
    pub resource_templates: usize,
    /// How many of all those were taken on first use, and never reviewed.
    pub unreviewed: usize,
    /// The tools that are hidden for good.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<String>,
    /// Whether the pin carries a signature. Only a policy says whose signature counts.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub signed: bool,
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

fn of_server(server: &str, changes: Vec<Change>) -> Vec<Change> {
    changes.into_iter().map(|change| change.of_server(server)).collect()
}

pub(crate) fn not_pinned(server: &str) -> Error {
    Error::new(Code::NotPinned, format!("{} has no pin in the lock", quote(server)))
}

impl Lock {
    /// Pins a server that has no pin yet. An existing pin is only compared, never overwritten.
    pub fn pin(&mut self, server: &str, served: &Snapshot, approval: Approval) -> Result<Pinned> {
        check_server_name(server)?;
        let created = !self.has(server);
        let pinned = self
            .servers
            .entry(server.to_owned())
            .or_insert_with(|| ServerPin::of(served, approval, Budget::UNLIMITED).into());
        let (mut hidden, mut findings, mut room) = (Vec::new(), Vec::new(), Comparison::among([]).room);
        for (kind, name, pin) in pinned.all().filter(|_| created) {
            for form in pin.variants() {
                let details = new_hidden_text(None, &form.json).listed(None, &form.json, &mut room);
                hidden.extend((!details.is_empty()).then(|| Change::new(kind, name, None, Some(form), details)));
            }
        }
        if created {
            findings = sorted(Some(server), self.scanner_for(Some(server), served.tool_names()).scan_readable(served));
            let is_in_hidden = |found: &ScanFinding| hidden.iter().any(|change| change.name == found.name);
            findings.retain(|finding| finding.rule != ScanRule::HiddenCharacters || !is_in_hidden(finding));
        }
        Ok(Pinned { created, changes: self.check(server, served), hidden: of_server(server, hidden), findings })
    }

    /// As [`Lock::pin`], for a gateway, which needs no report. Returns whether the pin was made.
    pub(crate) fn pin_first_use(&mut self, server: &str, served: &Snapshot, budget: Budget) -> Result<bool> {
        check_server_name(server)?;
        let is_new = !self.has(server);
        if is_new {
            self.servers.insert(server.to_owned(), ServerPin::of(served, Approval::FirstUse, budget).into());
        }
        Ok(is_new)
    }

    /// Adds names to a pin that was taken on first use, and returns whether the pin is still such a one.
    pub(crate) fn add_to_first_use(&mut self, server: &str, served: &Snapshot, budget: Budget) -> bool {
        let pinned = self.servers.get_mut(server).filter(|pinned| pinned.is_unreviewed());
        pinned.map(|pinned| Arc::make_mut(pinned).add_new_names(served, Approval::FirstUse, budget)).is_some()
    }

    /// Hides tools for good: they are no longer pinned, and no change to them is reported. With `is_denied` false,
    /// they count as new tools again.
    pub fn deny(&mut self, server: &str, tools: &[String], is_denied: bool) -> Result<()> {
        let pinned = Arc::make_mut(self.servers.get_mut(server).ok_or_else(|| not_pinned(server))?);
        for tool in tools {
            if is_denied {
                pinned.remove(Kind::Tool, tool);
                pinned.denied.insert(tool.clone());
            } else if !pinned.denied.remove(tool) {
                return Err(Error::new(Code::InvalidArgument, format!("{} is not denied in the lock", quote(tool))));
            }
        }
        Ok(())
    }

    /// Takes a server out of the lock.
    pub fn unpin(&mut self, server: &str) -> Result<()> {
        self.servers.remove(server).map(drop).ok_or_else(|| not_pinned(server))
    }

    /// The digest of every form that is approved for a server, if it has a pin.
    pub(crate) fn approved_digests(&self, server: &str) -> Option<BTreeSet<String>> {
        let pinned = self.servers.get(server)?;
        Some(pinned.forms().map(|(.., form)| form.digest.clone()).collect())
    }

    /// Whether the server has a pin.
    pub fn has(&self, server: &str) -> bool {
        self.servers.contains_key(server)
    }

    /// How a server differs from its pin, worst first. If it has none, everything that it serves is new.
    pub fn check(&self, server: &str, served: &Snapshot) -> Vec<Change> {
        let none = Arc::new(ServerPin::covering(&Kind::ALL));
        of_server(server, self.servers.get(server).unwrap_or(&none).changes_in(served))
    }

    /// What a server serves that its pin says nothing of, as a pin in a lock of version 1 says nothing of skills.
    pub fn uncovered(&self, server: &str, served: &Snapshot) -> Vec<Change> {
        of_server(server, self.servers.get(server).map(|pinned| pinned.uncovered_in(served)).unwrap_or_default())
    }

    /// The URIs of a server's pinned skills. A server need not list a skill that it has.
    pub fn skills(&self, server: &str) -> Vec<String> {
        let pinned = self.servers.get(server).into_iter().flat_map(|pinned| pinned.section(Kind::Skill));
        pinned.map(|(uri, _)| uri.to_owned()).collect()
    }

    /// Gives a server's pin the sections of `other` for the kinds that it does not cover.
    pub(crate) fn complete(&mut self, server: &str, other: &ServerPin) {
        if let Some(pinned) = self.servers.get_mut(server) {
            *pinned = pinned.clone().completed_by(other);
        }
    }

    /// The pinned servers, by name.
    pub fn summaries(&self) -> Vec<Summary> {
        self.servers.keys().filter_map(|server| self.summary(server)).collect()
    }

    /// What is pinned for one server.
    pub fn summary(&self, server: &str) -> Option<Summary> {
        let pinned = self.servers.get(server)?;
        Some(Summary {
            server: server.to_owned(),
            protocol_version: pinned.protocol_version.clone(),
            era: pinned.protocol_version.as_deref().map(Era::of),
            catalog: pinned.catalog_digest(),
            tools: pinned.section(Kind::Tool).len(),
            prompts: pinned.section(Kind::Prompt).len(),
            instructions: pinned.section(Kind::Instructions).len() > 0,
            skills: pinned.section(Kind::Skill).len(),
            apps: pinned.section(Kind::App).len(),
            resource_templates: pinned.section(Kind::ResourceTemplate).len(),
            unreviewed: pinned.all().filter(|(.., pin)| pin.approval == Approval::FirstUse).count(),
            denied: pinned.denied.iter().cloned().collect(),
            signed: pinned.signature.is_some(),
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
