//! Compares what a server serves with its pin, allowing for the pin's other forms and frozen text.

use super::{Pin, ServerPin};
use crate::definitions::diff::{self, Change, Room};
use crate::definitions::snapshot::{Kind, Served, Snapshot};

/// How what is served under one name differs from its pin; `None` if the pin accepts it.
pub(crate) fn judge(
    kind: Kind,
    name: &str,
    pin: Option<&Pin>,
    served: Option<&Served>,
    room: &mut Room,
) -> Option<Change> {
    match (pin, served) {
        (Some(pin), None) if pin.may_be_absent => None,
        (Some(pin), Some(Served::Sound(new))) if pin.accepted_form(kind, new).is_some() => None,
        (Some(pin), Some(Served::Sound(new))) => {
            let pairs = pin.variants().map(|old| (old, pin.with_frozen_text(kind, old, new)));
            diff::smallest_change(kind, name, pairs, room)
        }
        _ => diff::compare(kind, name, pin.map(|pin| &pin.definition), served, room),
    }
}

impl ServerPin {
    /// How the server differs from this pin, worst first.
    pub(super) fn changes_in(&self, served: &Snapshot) -> Vec<Change> {
        let (mut changes, room) = (Vec::new(), &mut Room::default());
        for (&kind, section) in &served.sections {
            for (name, served) in section {
                changes.extend(judge(kind, name, self.get(kind, name), Some(served), room));
            }
            if served.shows_removals(kind) {
                let gone = self.section(kind).filter(|(name, _)| !section.contains_key(*name));
                changes.extend(gone.filter_map(|(name, pin)| judge(kind, name, Some(pin), None, room)));
            }
        }
        diff::worst_first(changes, |change| change.severity)
    }
}
