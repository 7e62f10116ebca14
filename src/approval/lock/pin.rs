//! What is approved for one server, and for one definition.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::base::hidden;
use crate::base::json::{Json, pointer};
use crate::definitions::diff::{Change, new_hidden_text};
use crate::definitions::digest::fold_full;
use crate::definitions::snapshot::{Definition, Kind, Snapshot};

/// How a definition came to be in the lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approval {
    /// A person pinned or approved it.
    Person,
    /// A gateway took it on first use, and nobody has looked.
    FirstUse,
}

impl Approval {
    pub(crate) fn as_str(self) -> &'static str {
        if self == Self::Person { "person" } else { "first_use" }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pin {
    pub approval: Approval,
    pub definition: Definition,
    /// Other forms that are approved too.
    pub also: Vec<Definition>,
    /// Pointers to strings that may vary, and where a host is always shown the approved text.
    pub frozen: Vec<String>,
    pub may_be_absent: bool,
}

impl Pin {
    pub fn new(approval: Approval, definition: Definition) -> Self {
        Self { approval, definition, also: Vec::new(), frozen: Vec::new(), may_be_absent: false }
    }

    pub fn variants(&self) -> impl Iterator<Item = &Definition> {
        std::iter::once(&self.definition).chain(&self.also)
    }

    /// The approved variant that a change was measured from.
    pub fn variant_before(&self, change: &Change) -> Option<&Definition> {
        self.variants().find(|variant| Some(&variant.digest) == change.previous_digest.as_ref())
    }

    /// The approved variant that a served definition is, frozen text aside.
    pub fn accepted_form(&self, kind: Kind, served: &Definition) -> Option<&Definition> {
        let exact = self.variants().find(|variant| variant.digest == served.digest);
        exact.or_else(|| {
            self.variants().find(|variant| variant.digest == self.with_frozen_text(kind, variant, served).digest)
        })
    }

    /// A served definition with the approved text at each frozen place. Hidden characters are never covered up.
    pub fn with_frozen_text<'s>(
        &self,
        kind: Kind,
        approved: &Definition,
        served: &'s Definition,
    ) -> Cow<'s, Definition> {
        if self.frozen.is_empty() {
            return Cow::Borrowed(served);
        }
        let mut json = served.json.clone();
        for place in &self.frozen {
            if let (Some(Json::String(kept)), Some(Json::String(text))) =
                (pointer::follow(&approved.json, place), pointer::follow_mut(&mut json, place))
                && hidden::find(text).is_empty()
            {
                text.clone_from(kept);
            }
        }
        Definition::new(kind, json).map_or(Cow::Borrowed(served), Cow::Owned)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ServerPin {
    pub protocol_version: Option<String>,
    tools: BTreeMap<String, Pin>,
    prompts: BTreeMap<String, Pin>,
    instructions: BTreeMap<String, Pin>,
}

impl ServerPin {
    /// Pins each definition that has a digest and a name of its own. Hidden characters need a person.
    pub fn of(served: &Snapshot, approval: Approval) -> Self {
        let mut pinned = Self { protocol_version: served.protocol_version.clone(), ..Self::default() };
        for (kind, section) in &served.sections {
            for (name, definition) in section.iter().filter_map(|(name, served)| Some((name, served.definition()?))) {
                if approval == Approval::Person || new_hidden_text(None, &definition.json).is_empty() {
                    pinned.insert(*kind, name, Pin::new(approval, definition.clone()));
                }
            }
        }
        pinned
    }

    /// Whether all of it was taken on first use.
    pub fn is_unreviewed(&self) -> bool {
        Kind::ALL.into_iter().flat_map(|kind| self.section(kind)).all(|(_, pin)| pin.approval == Approval::FirstUse)
    }

    fn pins(&self, kind: Kind) -> &BTreeMap<String, Pin> {
        match kind {
            Kind::Tool => &self.tools,
            Kind::Prompt => &self.prompts,
            Kind::Instructions => &self.instructions,
        }
    }

    pub fn pins_mut(&mut self, kind: Kind) -> &mut BTreeMap<String, Pin> {
        match kind {
            Kind::Tool => &mut self.tools,
            Kind::Prompt => &mut self.prompts,
            Kind::Instructions => &mut self.instructions,
        }
    }

    pub fn section(&self, kind: Kind) -> impl ExactSizeIterator<Item = (&str, &Pin)> {
        self.pins(kind).iter().map(|(name, pin)| (name.as_str(), pin))
    }

    pub fn get(&self, kind: Kind, name: &str) -> Option<&Pin> {
        self.pins(kind).get(name)
    }

    pub fn insert(&mut self, kind: Kind, name: &str, pin: Pin) {
        self.pins_mut(kind).insert(name.to_owned(), pin);
    }

    /// The `full` digest of the approved tools, each in its first form.
    pub fn catalog_digest(&self) -> String {
        fold_full(&mut self.section(Kind::Tool).map(|(name, pin)| (name, pin.definition.digest.as_str())))
    }
}
