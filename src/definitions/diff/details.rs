//! Collects the details of one changed definition, up to a limit. Each detail stores its whole pointer, so without a
//! limit they could outgrow the wasm's memory.

use super::{Detail, Risk, Rule, Severity};
use crate::base::json::Json;

/// Limits on the number of details. For scale, rewriting every description of the largest real catalog makes 4,450.
const MAX_IN_DEFINITION: usize = 10_000;
pub(super) const MAX_IN_COMPARISON: usize = 100_000;

#[derive(Default)]
pub(crate) struct Details {
    kept: Vec<Detail>,
    count: usize,
    pub worst: Option<Severity>,
    risk: Risk,
}

impl Details {
    pub fn push(&mut self, detail: Detail) {
        self.count += 1;
        self.worst = self.worst.max(Some(detail.severity));
        self.risk = self.risk.max(detail.risk);
        if self.count <= MAX_IN_DEFINITION {
            self.kept.push(detail);
        }
    }

    pub fn append(&mut self, other: Self) {
        let count = self.count + other.count;
        other.kept.into_iter().for_each(|detail| self.push(detail));
        (self.count, self.worst, self.risk) = (count, self.worst.max(other.worst), self.risk.max(other.risk));
    }

    /// Rewrites each detail that is more than equivalent, and makes it major.
    pub fn into_major(mut self, rewrite: impl Fn(&mut Detail)) -> Self {
        for detail in self.kept.iter_mut().filter(|detail| detail.severity > Severity::Equivalent) {
            detail.severity = Severity::Major;
            rewrite(detail);
        }
        self.worst = self.worst.map(|worst| if worst == Severity::Equivalent { worst } else { Severity::Major });
        self
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// Every detail, unless some were dropped.
    pub fn all(&self) -> Option<&[Detail]> {
        (self.kept.len() == self.count).then_some(&self.kept)
    }

    /// The details, worst first. If there are too many, the list has only the first critical detail, if any, and then
    /// one detail that shows the whole definition. `room` is how many more the whole comparison may list.
    pub fn listed(self, old: Option<&Json<'_>>, new: &Json<'_>, room: &mut usize) -> Vec<Detail> {
        match self.worst {
            Some(worst) if self.count > (*room).clamp(1, MAX_IN_DEFINITION) => {
                let critical = self.kept.into_iter().find(|detail| detail.severity == Severity::Critical);
                critical
                    .into_iter()
                    .chain([Detail::new("", Rule::ManyChanges, worst).showing(old, Some(new)).at_least(self.risk)])
                    .collect()
            }
            _ => {
                *room = room.saturating_sub(self.count);
                super::worst_first(self.kept, |detail| detail.severity)
            }
        }
    }
}
