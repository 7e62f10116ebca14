//! Follows a value down through a schema, to find each part of the schema that may describe it.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use crate::base::json::{Json, pointer};
use crate::definitions::schema::each_subschema;

/// The subschemas under these keywords describe the same value as their parent.
const IN_PLACE: [&str; 8] = ["allOf", "anyOf", "dependencies", "dependentSchemas", "else", "if", "oneOf", "then"];
/// A call to the largest real tool takes a few hundred steps. A schema that needs this many was built to be costly.
const MAX_STEPS: usize = 1_000_000;
/// Arguments nest at most 100 deep, but a default that refers to its own schema has no end.
const MAX_DEPTH: usize = 200;

#[derive(Default)]
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub fn spend(&self, steps: usize) -> Option<()> {
        self.0.set(self.0.get().saturating_add(steps));
        (self.0.get() <= MAX_STEPS).then_some(())
    }
}

/// The target of a `$ref` that is a plain pointer into `root`.
pub(super) fn target<'s>(root: &'s Json<'s>, reference: &Json<'_>) -> Option<&'s Json<'s>> {
    pointer::follow(root, reference.as_str()?.strip_prefix('#')?)
}

/// Every subschema that may apply to one value, with references followed and each branch of a choice included.
/// The methods give `None` for a reference that cannot be followed, and once the budget is spent.
pub(super) struct Applicable<'s> {
    root: &'s Json<'s>,
    budget: &'s Budget,
    depth: usize,
    schemas: Vec<&'s Json<'s>>,
}

impl<'s> Applicable<'s> {
    pub fn at_root(root: &'s Json<'s>, budget: &'s Budget) -> Option<Self> {
        Self { root, budget, depth: 0, schemas: Vec::new() }.below(vec![root])
    }

    /// The same for a value that these schemas describe.
    pub fn below(&self, mut waiting: Vec<&'s Json<'s>>) -> Option<Self> {
        (self.depth < MAX_DEPTH).then_some(())?;
        let (mut schemas, mut seen) = (Vec::new(), BTreeSet::new());
        self.budget.spend(1 + self.schemas.len())?;
        while let Some(schema) = waiting.pop() {
            self.budget.spend(1)?;
            if !seen.insert(std::ptr::from_ref(schema)) {
                continue;
            }
            // An `$id` inside a schema changes what the pointers below it mean.
            let moves_base = schema.get("$id").is_some() && !std::ptr::eq(schema, self.root);
            (!moves_base && schema.get("$dynamicRef").or(schema.get("$recursiveRef")).is_none()).then_some(())?;
            if let Some(reference) = schema.get("$ref") {
                waiting.push(target(self.root, reference)?);
            }
            for keyword in IN_PLACE {
                each_subschema(keyword, schema.at(keyword), |part| waiting.push(part));
            }
            schemas.push(schema);
        }
        Some(Self { schemas, depth: self.depth + 1, ..*self })
    }

    fn names_under(&self, keyword: &'static str) -> BTreeSet<&'s str> {
        self.schemas.iter().flat_map(|schema| schema.at(keyword).members()).map(|(name, _)| name).collect()
    }

    pub fn parameters(&self) -> Option<BTreeSet<&'s str>> {
        let names = self.names_under("properties");
        self.budget.spend(names.len() + self.patterns().len()).map(|()| names)
    }

    pub fn patterns(&self) -> BTreeSet<&'s str> {
        self.names_under("patternProperties")
    }

    /// By their canonical text.
    pub fn defaults(&self) -> BTreeMap<String, &'s Json<'s>> {
        self.schemas.iter().filter_map(|schema| schema.get("default")).map(|value| (value.canonical(), value)).collect()
    }

    pub fn member(&self, name: &str) -> Option<Self> {
        let describing = |schema: &&'s Json<'s>| {
            let others = || schema.get("additionalProperties").or(schema.get("unevaluatedProperties"));
            let by_pattern = schema.at("patternProperties").members().map(|(_, part)| part);
            schema.at("properties").get(name).or_else(others).into_iter().chain(by_pattern)
        };
        self.below(self.schemas.iter().flat_map(describing).collect())
    }

    pub fn item(&self, index: usize) -> Option<Self> {
        let describing = |schema: &&'s Json<'s>| {
            let by_place = ["prefixItems", "items"].map(|keyword| schema.at(keyword).items().get(index));
            let others =
                ["items", "additionalItems", "unevaluatedItems", "contains"].map(|keyword| schema.get(keyword));
            by_place.into_iter().chain(others).flatten()
        };
        self.below(self.schemas.iter().flat_map(describing).collect())
    }
}
