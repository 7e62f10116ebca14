//! Schemas that gain or lose alternatives. One that is wrapped in `anyOf` is compared with the branch that it became.

use std::collections::BTreeSet;

use super::schema::{Comparison, Parents, WIDENS};
use super::{Detail, Rule, Severity};
use crate::base::json::{Json, pointer};

/// Beside `anyOf`, these say the same as they would inside each branch.
const SHARED: [&str; 11] = [
    "$comment",
    "$defs",
    "$schema",
    "default",
    "definitions",
    "deprecated",
    "description",
    "examples",
    "readOnly",
    "title",
    "type",
];

/// One branch of a schema that is nothing but a choice.
struct Branch<'v> {
    keyword: &'v str,
    index: usize,
    all: &'v [Json<'v>],
    /// The branch with the keywords that stand beside the choice.
    merged: Json<'v>,
}

impl<'v> Branch<'v> {
    /// The branch of `wrapper` that has most in common with `plain`, if only `wrapper` is a choice.
    fn nearest(wrapper: &'v Json<'v>, plain: &Json<'_>) -> Option<Self> {
        let mut own = wrapper.members().filter(|(keyword, _)| !SHARED.contains(keyword));
        let (Some((keyword @ ("anyOf" | "oneOf"), Json::Array(all))), None) = (own.next(), own.next()) else {
            return None;
        };
        let conflicts = |branch: &Json<'_>| {
            wrapper.members().any(|(name, value)| branch.get(name).is_some_and(|own| name == keyword || own != value))
        };
        let likeness = |branch: &Json<'_>| -> usize {
            let shared = branch.members().filter_map(|(name, value)| Some((value, plain.get(name)?)));
            shared.map(|(ours, theirs)| if ours == theirs { 2 } else { 1 }).sum()
        };
        let candidates =
            all.iter().enumerate().rev().filter(|(_, branch)| branch.as_object().is_some() && !conflicts(branch));
        let (index, branch) = candidates.max_by_key(|(_, branch)| likeness(branch))?;
        let beside = wrapper.members().filter(|(name, _)| *name != keyword);
        let merged = || beside.chain(branch.members()).map(|(name, value)| (name, value.clone())).collect();
        (plain.get(keyword).is_none() && likeness(branch) > 0).then(|| Self { keyword, index, all, merged: merged() })
    }

    fn others(&self) -> Json<'v> {
        let others = self.all.iter().enumerate().filter(|(index, _)| *index != self.index);
        others.map(|(_, branch)| branch.clone()).collect()
    }
}

impl Comparison<'_> {
    /// Compares two schemas, and returns true, if one of them is a choice with the other among its branches.
    pub(super) fn wrapped_or_unwrapped<'v>(&mut self, place: &str, (old, new): Parents<'v>, inverted: bool) -> bool {
        if let Some(branch) = Branch::nearest(new, old) {
            let choice = pointer::child(place, branch.keyword);
            let place_of = |keyword: &str| match new.get(keyword) {
                Some(_) => pointer::child(place, keyword),
                None => pointer::child(&format!("{choice}/{}", branch.index), keyword),
            };
            self.keywords((old, &branch.merged), inverted, &place_of);
            self.added(&choice, &branch.others(), inverted || branch.keyword == "oneOf");
        } else if let Some(branch) = Branch::nearest(old, new) {
            self.keywords((&branch.merged, new), inverted, &|keyword| pointer::child(place, keyword));
            self.removed(
                &pointer::child(place, branch.keyword),
                &branch.others(),
                inverted || branch.keyword == "oneOf",
            );
        } else {
            return false;
        }
        true
    }

    /// Compares two lists of branches that differ in length. Those that are in neither list whole are paired in order.
    pub(super) fn alternatives<'v>(&mut self, place: &str, old: &'v [Json<'v>], new: &'v [Json<'v>], inverted: bool) {
        let missing_from = |other: &[Json<'_>], list: &'v [Json<'v>]| {
            let known: BTreeSet<String> = other.iter().map(Json::canonical).collect();
            list.iter().enumerate().filter(|(_, branch)| !known.contains(&branch.canonical())).collect::<Vec<_>>()
        };
        let (gone, come) = (missing_from(new, old), missing_from(old, new));
        for ((_, before), (index, after)) in gone.iter().zip(&come) {
            self.schema(&format!("{place}/{index}"), (Some(before), Some(after)), inverted);
        }
        let paired = gone.len().min(come.len());
        let rest =
            |list: &[(usize, &'v Json<'v>)]| list.iter().skip(paired).map(|(_, branch)| (*branch).clone()).collect();
        if come.len() > paired {
            self.added(place, &rest(&come), inverted);
        } else if gone.len() > paired {
            self.removed(place, &rest(&gone), inverted);
        } else {
            // A branch is repeated, which `oneOf` counts.
            self.note(place, WIDENS, inverted);
        }
    }

    fn added(&mut self, place: &str, branches: &Json<'_>, inverted: bool) {
        self.note(place, WIDENS, inverted);
        self.details.push(Detail::new(place, Rule::AlternativeAdded, Severity::Major).showing(None, Some(branches)));
    }

    fn removed(&mut self, place: &str, branches: &Json<'_>, inverted: bool) {
        let severity = self.tightening(place, inverted);
        self.details.push(Detail::new(place, Rule::AlternativeRemoved, severity).showing(Some(branches), None));
    }
}
