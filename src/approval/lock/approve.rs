//! Moves a pin, and only to exactly what a person was shown.

use super::{Approval, Lock, Pin, ServerPin};
use crate::base::hash::sha256_tagged;
use crate::base::hidden::quote;
use crate::base::json::Json;
use crate::definitions::diff::{self, Change, Detail, Rule, Severity};
use crate::definitions::digest::{fold_full, same_digest};
use crate::definitions::snapshot::{Definition, Kind, Served, Snapshot};
use crate::{Code, Error, Result};

/// What approving does with the form that was approved before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// It stops being accepted.
    #[default]
    Replace,
    /// It stays accepted too. For a definition that came or went, that makes its absence acceptable.
    Also,
    /// It stays, and the strings that differ from it may vary from now on.
    Freeze,
}

/// A change as it was shown: its kind, name, previous digest and new digest.
pub type Shown<'a> = (Kind, &'a str, Option<&'a str>, Option<&'a str>);

pub(crate) fn shown(change: &Change) -> Shown<'_> {
    (change.kind, &change.name, change.previous_digest.as_deref(), change.new_digest.as_deref())
}

/// One digest for exactly those of these changes that can be approved. For a single change it is that change's own.
pub(crate) fn digest_of_all(changes: &[Change]) -> Option<String> {
    let approvable: Vec<&Change> = changes.iter().filter(|change| change.approval_digest().is_some()).collect();
    let row = |(kind, name, old, new): Shown<'_>| {
        Json::Array(vec![kind.as_str().into(), name.into(), old.into(), new.into()]).canonical()
    };
    let [_, _, ..] = approvable[..] else { return approvable.first()?.approval_digest().map(Into::into) };
    let mut rows: Vec<String> = approvable.into_iter().map(|change| row(shown(change))).collect();
    rows.sort_unstable();
    Some(sha256_tagged(format!("defseal.changes.v1\n{}", rows.join("\n")).as_bytes()))
}

fn refusal(problem: String) -> Error {
    Error::new(Code::CannotApprove, problem)
}

impl Lock {
    /// What there is to approve: the changes or, if there are none, what was pinned on first use. `names` and `digests`
    /// narrow it, and each must match something. A digest is a change's new one, a removed definition's old one, that
    /// of the whole served catalog, or the one that `status` gives for all of the changes.
    pub fn review(&self, server: &str, served: &Snapshot, names: &[&str], digests: &[&str]) -> Result<Vec<Change>> {
        let mut changes = self.check(server, served);
        if changes.is_empty() {
            changes = self.unreviewed(server);
        }
        if let Some(name) = names.iter().find(|name| !changes.iter().any(|change| change.name == **name)) {
            return Err(refusal(format!("There is no change to {}", quote(name))));
        }
        let of_all = digest_of_all(&changes);
        changes.retain(|change| names.is_empty() || names.contains(&change.name.as_str()));

        let tools = served.sections.get(&Kind::Tool).into_iter().flatten();
        let catalog = fold_full(
            &mut tools.filter_map(|(name, served)| Some((name.as_str(), served.definition()?.digest.as_str()))),
        );
        let is_named = |change: &Change, typed: &str| {
            let in_catalog = Some(catalog.as_str()).filter(|_| change.kind == Kind::Tool);
            let own = change.approval_digest();
            let in_all = of_all.as_deref().filter(|_| own.is_some());
            own.into_iter().chain(in_catalog).chain(in_all).any(|digest| same_digest(digest, typed) == Ok(true))
        };
        for typed in digests {
            same_digest("", typed)?;
            if !changes.iter().any(|change| is_named(change, typed)) {
                return Err(refusal(format!(
                    "No change has the digest {}; the server may have changed again",
                    quote(typed)
                )));
            }
        }
        changes.retain(|change| digests.is_empty() || digests.iter().any(|typed| is_named(change, typed)));
        Ok(changes)
    }

    /// What was pinned on first use and has not been reviewed since, each definition shown whole.
    pub fn unreviewed(&self, server: &str) -> Vec<Change> {
        let (mut changes, room) = (Vec::new(), &mut diff::Room::default());
        for kind in Kind::ALL {
            let pins = self.servers.get(server).into_iter().flat_map(|pinned| pinned.section(kind));
            let unreviewed = pins.filter(|(_, pin)| pin.approval == Approval::FirstUse);
            changes.extend(
                unreviewed.map(|(name, pin)| Change::unseen(kind, name, &pin.definition, Rule::FirstUse, room)),
            );
        }
        super::of_server(server, changes)
    }

    /// Approves all of these changes or none. Each must still be what the lock and `served` give.
    pub fn approve(&mut self, server: &str, served: &Snapshot, shown: &[Shown<'_>], mode: Mode) -> Result<()> {
        super::check_server_name(server)?;
        let mut pinned = self.servers.get(server).map(|pinned| ServerPin::clone(pinned)).unwrap_or_default();
        for shown in shown {
            pinned.approve(served, *shown, mode).map_err(|fault| fault.in_tool(Some(shown.1)))?;
        }
        pinned.protocol_version = pinned.protocol_version.or_else(|| served.protocol_version.clone());
        self.servers.insert(server.to_owned(), pinned.into());
        Ok(())
    }
}

impl ServerPin {
    fn approve(&mut self, served: &Snapshot, (kind, name, previous, new): Shown<'_>, mode: Mode) -> Result<()> {
        let pin = self.pins_mut(kind).remove(name);
        if let Some(pin) = pin.clone().filter(|pin| previous.is_none() && new == Some(&pin.definition.digest)) {
            self.insert(kind, name, Pin { approval: Approval::Person, ..pin });
            return Ok(());
        }
        let now = served.sections.get(&kind).map(|section| section.get(name));
        let change = now.and_then(|now| super::judge(kind, name, pin.as_ref(), now, &mut diff::Room::default()));
        let change = change
            .filter(|change| (change.previous_digest.as_deref(), change.new_digest.as_deref()) == (previous, new));
        let change = change.ok_or_else(|| refusal("The lock has changed since this was shown".to_owned()))?;
        let definition = match now.flatten() {
            Some(Served::Sound(definition)) => Some(definition),
            Some(_) => {
                return Err(refusal("A definition with no digest or a repeated name can never be approved".to_owned()));
            }
            None => None,
        };

        let moved = match (pin, definition, mode) {
            (Some(pin), Some(definition), _) => Some(pin.moved(kind, &change, definition, mode)?),
            (_, _, Mode::Freeze) => return Err(cannot_freeze()),
            (None, Some(definition), _) => {
                Some(Pin { may_be_absent: mode == Mode::Also, ..Pin::new(Approval::Person, definition.clone()) })
            }
            (pin, None, _) => pin.filter(|_| mode == Mode::Also).map(|pin| Pin { may_be_absent: true, ..pin }),
        };
        self.pins_mut(kind).extend(moved.map(|pin| (name.to_owned(), pin)));
        Ok(())
    }
}

fn cannot_freeze() -> Error {
    refusal("Only plain text can be frozen, and more than that differs; choose the others with --tool".to_owned())
}

impl Pin {
    fn moved(mut self, kind: Kind, change: &Change, served: &Definition, mode: Mode) -> Result<Self> {
        let nearest = self.variant_before(change).unwrap_or(&self.definition).clone();
        // What stands at a frozen place was not shown, so it is not what gets approved.
        let shown = self.with_frozen_text(kind, &nearest, served).into_owned();
        match mode {
            Mode::Replace => (self.approval, self.definition, self.also) = (Approval::Person, shown, Vec::new()),
            Mode::Also => self.also.push(shown),
            Mode::Freeze => {
                for detail in change.details.iter().filter(|detail| detail.severity > Severity::Equivalent) {
                    self.frozen.push(
                        Some(detail).filter(|detail| is_plain_text(detail)).ok_or_else(cannot_freeze)?.pointer.clone(),
                    );
                }
            }
        }
        Ok(self)
    }
}

/// Whether a detail is one string replaced by another, at a place that does not say what the schema accepts.
fn is_plain_text(detail: &Detail) -> bool {
    let keyword = detail.pointer.rsplit('/').find(|token| token.parse::<usize>().is_err()).unwrap_or_default();
    matches!((&detail.before, &detail.after), (Some(Json::String(_)), Some(Json::String(_))))
        && !["type", "enum", "const", "required", "pattern", "format", "$ref", "$schema"].contains(&keyword)
}
