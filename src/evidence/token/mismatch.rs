//! Says what lies behind `component_observation_mismatch`, from the catalogs themselves.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Result;
use crate::definitions::catalog::{Catalog, name_of};
use crate::definitions::digest::{CatalogDigest, Profile, tool_key};

/// A component whose observed digest is not its pin.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null, rename = "TokenMismatch"))]
#[non_exhaustive]
pub struct Mismatch {
    /// The component's id.
    pub component: String,
    /// The pin.
    pub expected: String,
    /// What the issuer observed, if it said.
    pub observed: Option<String>,
    /// What the catalogs show.
    pub cause: Cause,
    /// The names of tools in both catalogs that differ.
    pub changed: Vec<String>,
    /// Tools in the presented catalog alone.
    pub added: Vec<String>,
    /// Tools in the held catalog alone.
    pub removed: Vec<String>,
}

/// Why two catalog digests differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The same server, with other definitions.
    Drift,
    /// The catalogs have no tool in common: the token is about another server.
    WrongSubject,
    /// The presented catalog is not the one that the issuer observed, so it explains nothing.
    NotObserved,
    /// The catalogs were not both given for this component.
    Unknown,
}

/// A catalog under the `trace` profile, with the name behind each key.
pub(super) struct Known {
    pub digests: CatalogDigest,
    names: BTreeMap<String, String>,
}

impl Known {
    pub fn of(catalog: &Catalog<'_>) -> Result<Self> {
        let mut names = BTreeMap::new();
        names.extend(catalog.tools.iter().flatten().map(name_of).map(|name| (tool_key(name), name.to_owned())));
        Ok(Self { digests: catalog.digest(Profile::Trace)?, names })
    }

    fn names_where(&self, wanted: &dyn Fn(&String) -> bool) -> Vec<String> {
        self.names.iter().filter(|(key, _)| wanted(key)).map(|(_, name)| name.clone()).collect()
    }
}

impl Mismatch {
    pub(super) fn new(component: &str, expected: &str, observed: Option<&str>) -> Self {
        let (component, expected, observed) = (component.to_owned(), expected.to_owned(), observed.map(Into::into));
        Self { component, expected, observed, cause: Cause::Unknown, changed: vec![], added: vec![], removed: vec![] }
    }

    pub(super) fn explain(&mut self, held: &Known, presented: &Known) {
        if self.observed.as_ref() != Some(&presented.digests.catalog) {
            self.cause = Cause::NotObserved;
            return;
        }
        let (before, after) = (&held.digests.tools, &presented.digests.tools);
        self.changed = held.names_where(&|key| after.get(key).is_some_and(|digest| before.get(key) != Some(digest)));
        self.added = presented.names_where(&|key| !before.contains_key(key));
        self.removed = held.names_where(&|key| !after.contains_key(key));
        self.cause = if self.removed.len() == before.len() { Cause::WrongSubject } else { Cause::Drift };
    }
}
