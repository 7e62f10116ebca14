//! What is approved for one server.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Approval, Pin};
use crate::definitions::budget::{Budget, steps_to_keep};
use crate::definitions::digest::fold_full;
use crate::definitions::resources::apps_of;
use crate::definitions::scan::Scanner;
use crate::definitions::snapshot::{Definition, Kind, Served, Snapshot};

type Pins = BTreeMap<String, Pin>;

static NO_PINS: Pins = Pins::new();

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ServerPin {
    pub protocol_version: Option<String>,
    /// Tools that are never shown, run or reported.
    pub denied: BTreeSet<String>,
    /// Over the server's name and everything else here: see `signature.rs`.
    pub signature: Option<String>,
    /// It has a section for each kind that it covers. An empty one approves nothing of its kind; one that is missing
    /// says nothing of it.
    sections: BTreeMap<Kind, Pins>,
}

impl Default for ServerPin {
    fn default() -> Self {
        Self::covering(&Kind::BASIC)
    }
}

impl ServerPin {
    /// A pin that approves nothing of these kinds.
    pub fn covering(kinds: &[Kind]) -> Self {
        let sections = kinds.iter().map(|kind| (*kind, Pins::new())).collect();
        Self { protocol_version: None, denied: BTreeSet::new(), signature: None, sections }
    }

    /// Pins each definition that has a digest and a name of its own.
    pub fn of(served: &Snapshot, approval: Approval, budget: Budget) -> Self {
        let mut pinned = Self { protocol_version: served.protocol_version.clone(), ..Self::default() };
        pinned.add_new_names(served, approval, budget);
        // A lock that needs nothing of version 2 stays at version 1, which every defseal reads.
        if served.plain.is_none() && !served.names().iter().any(|(kind, _)| kind.is_of_resources()) {
            pinned.sections.retain(|kind, _| !kind.is_of_resources());
        }
        pinned
    }

    /// Covers each kind of the snapshot, and pins the names that it lacks. At a first use, what a scan finds `high`
    /// is left for a person, and so is what `budget` leaves unscanned, or what would swell the lock.
    pub fn add_new_names(&mut self, served: &Snapshot, approval: Approval, budget: Budget) {
        let mut scanner = Scanner::among(self.tool_names().chain(served.tool_names()));
        scanner.budget = budget;
        let mut room = Budget::UNREVIEWED;
        let unreviewed = self.all().filter(|(.., pin)| pin.approval == Approval::FirstUse);
        room.spend(|| unreviewed.map(|(.., pin)| steps_to_keep(&pin.definition.json)).fold(0, usize::saturating_add));
        served.sections.keys().for_each(|kind| self.cover(*kind));
        for (kind, name) in served.names() {
            if self.denies(kind, name) || self.get(kind, name).is_some() {
                continue;
            }
            let forms = served.forms(kind, name);
            let mut sound = forms.clone().flatten().filter_map(Served::definition);
            let is_left_for_person = approval == Approval::FirstUse
                && !(sound.clone().all(|form| room.spend(|| steps_to_keep(&form.json)))
                    && scanner.passes(kind, name, sound.clone()));
            let Some(first) = sound.next().filter(|_| !is_left_for_person) else { continue };
            let mut pin = Pin::new(approval, first.clone());
            pin.may_be_absent = forms.clone().any(|form| form.is_none());
            sound.for_each(|form| pin.accept_also(form));
            self.insert(kind, name, pin);
        }
    }

    /// The same pin, with the sections of `other` for the kinds that this one does not cover.
    pub fn completed_by(mut self: Arc<Self>, other: &Self) -> Arc<Self> {
        for kind in other.sections.keys() {
            if !self.covers(*kind) {
                Arc::make_mut(&mut self).copy_section(*kind, other);
            }
        }
        self
    }

    pub fn copy_section(&mut self, kind: Kind, other: &Self) {
        self.sections.insert(kind, other.pins(kind).clone());
    }

    pub fn covers(&self, kind: Kind) -> bool {
        self.sections.contains_key(&kind)
    }

    pub fn cover(&mut self, kind: Kind) {
        self.sections.entry(kind).or_default();
    }

    pub fn denies(&self, kind: Kind, name: &str) -> bool {
        kind == Kind::Tool && self.denied.contains(name)
    }

    /// Takes out every form that has one of these digests, and every pin that then has none.
    pub fn withdraw(&mut self, digests: &BTreeSet<String>) {
        for pins in self.sections.values_mut() {
            pins.retain(|_, pin| {
                let mut kept = pin.variants().filter(|form| !digests.contains(&form.digest)).cloned();
                let Some(first) = kept.next() else { return false };
                (pin.also, pin.definition) = (kept.collect(), first);
                true
            });
        }
    }

    /// Marks what has one of these digests as seen by nobody.
    pub fn mark_unreviewed(&mut self, digests: &BTreeSet<String>) {
        let pins = self.sections.values_mut().flat_map(Pins::values_mut);
        pins.filter(|pin| digests.contains(&pin.definition.digest)).for_each(|pin| pin.approval = Approval::FirstUse);
    }

    /// Every approved form, with its kind and name.
    pub fn forms(&self) -> impl Iterator<Item = (Kind, &str, &Definition)> {
        self.all().flat_map(|(kind, name, pin)| pin.variants().map(move |form| (kind, name, form)))
    }

    /// Whether all of it was taken on first use, and no person has touched it since.
    pub fn is_unreviewed(&self) -> bool {
        self.signature.is_none()
            && self.denied.is_empty()
            && self.all().all(|(.., pin)| pin.approval == Approval::FirstUse)
    }

    fn pins(&self, kind: Kind) -> &Pins {
        self.sections.get(&kind).unwrap_or(&NO_PINS)
    }

    pub fn section(&self, kind: Kind) -> impl ExactSizeIterator<Item = (&str, &Pin)> {
        self.pins(kind).iter().map(|(name, pin)| (name.as_str(), pin))
    }

    pub fn all(&self) -> impl Iterator<Item = (Kind, &str, &Pin)> {
        self.sections.iter().flat_map(|(kind, pins)| pins.iter().map(|(name, pin)| (*kind, name.as_str(), pin)))
    }

    pub fn tool_names(&self) -> impl Iterator<Item = &str> {
        self.section(Kind::Tool).map(|(name, _)| name)
    }

    /// The pages that any approved form of a tool names.
    pub fn named_apps(&self) -> BTreeSet<&str> {
        self.section(Kind::Tool).flat_map(|(_, pin)| pin.variants()).flat_map(|tool| apps_of(&tool.json)).collect()
    }

    pub fn get(&self, kind: Kind, name: &str) -> Option<&Pin> {
        self.pins(kind).get(name)
    }

    pub fn insert(&mut self, kind: Kind, name: &str, pin: Pin) {
        self.sections.entry(kind).or_default().insert(name.to_owned(), pin);
    }

    pub fn remove(&mut self, kind: Kind, name: &str) -> Option<Pin> {
        self.sections.get_mut(&kind)?.remove(name)
    }

    /// The `full` digest of the approved tools, each in its first form.
    pub fn catalog_digest(&self) -> String {
        fold_full(&mut self.section(Kind::Tool).map(|(name, pin)| (name, pin.definition.digest.as_str())))
    }
}
