//! Compares two schemas. It tells keywords from data by position, so a parameter called `title` is no title.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::constraints::{Direction, added_and_removed, direction, is_reordering};
use super::data::{self, Sides, each_difference, each_different_item};
use super::definition::same_meaning;
use super::refactor::as_refactor;
use super::{Detail, Details, Rule, Severity};
use crate::base::hidden::quote;
use crate::base::json::{Json, Object, pointer};
use crate::definitions::schema::{DEFINITION_CONTAINERS, Holds, any_keyword, holds, is_open};

/// Under these, a subschema that accepts less can make the whole accept more.
const INVERTING: [&str; 4] = ["not", "if", "oneOf", "contains"];
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
/// Keywords that one dialect obeys and another ignores or reads differently.
const DIALECT_BOUND: [&str; 11] = [
    "$ref",
    "$dynamicRef",
    "$recursiveRef",
    "prefixItems",
    "additionalItems",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "unevaluatedItems",
    "unevaluatedProperties",
    "contains",
];

/// The keywords that hold no subschema, and still decide what a schema accepts. `nullable` is OpenAPI's.
const ASSERTING: [&str; 28] = [
    "$anchor",
    "$dynamicAnchor",
    "$dynamicRef",
    "$id",
    "$recursiveRef",
    "$ref",
    "$schema",
    "const",
    "dependentRequired",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "format",
    "maxContains",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minContains",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "nullable",
    "pattern",
    "required",
    "type",
];

/// Which way the values that a schema accepts may have moved. Where we cannot tell, both are set.
#[derive(Clone, Copy, Default)]
pub(super) struct Shift {
    /// A value that the old schema accepted may be refused now, or may mean something else.
    pub narrows: bool,
    /// A value that the old schema refused may be accepted now.
    pub widens: bool,
}

pub(super) const NARROWS: Shift = Shift { narrows: true, widens: false };
pub(super) const WIDENS: Shift = Shift { narrows: false, widens: true };
pub(super) const EITHER: Shift = Shift { narrows: true, widens: true };

pub(super) fn compare<'v>(place: &str, old: &'v Json<'v>, new: &'v Json<'v>) -> (Details, Shift) {
    let mut comparison = Comparison {
        roots: [old, new],
        root_place: place,
        dialect_matters: OnceCell::new(),
        has_unevaluated: OnceCell::new(),
        uses_references: OnceCell::new(),
        refers_from_inverted: refers_from_inverted(new, false),
        details: Details::default(),
        shift: Shift::default(),
    };
    comparison.schema(place, (Some(old), Some(new)), false);
    let Some(refactor) = as_refactor(place, old, new, &comparison.details) else {
        return (comparison.details, comparison.shift);
    };
    let mut details = Details::default();
    details.push(refactor);
    (details, Shift::default())
}

/// Whether a reference lies under an `INVERTING` keyword. Data is searched too, since a `$ref` can point into data and
/// so use it as a schema.
fn refers_from_inverted(value: &Json<'_>, inverted: bool) -> bool {
    value.items().iter().any(|item| refers_from_inverted(item, inverted))
        || value.members().any(|(name, member)| {
            (inverted && REFERENCES.contains(&name))
                || refers_from_inverted(member, inverted || INVERTING.contains(&name))
        })
}

fn is_current_dialect(uri: Option<&Json<'_>>) -> bool {
    let path = |uri: &str| {
        let rest = uri.strip_prefix("https://").or(uri.strip_prefix("http://"))?.strip_prefix("json-schema.org/")?;
        Some(matches!(
            rest.strip_suffix('#').unwrap_or(rest),
            "draft-07/schema" | "draft/2019-09/schema" | "draft/2020-12/schema"
        ))
    };
    uri.is_none_or(|uri| uri.as_str().and_then(path) == Some(true))
}

pub(super) struct Comparison<'r> {
    /// The old schema and the new one.
    roots: [&'r Json<'r>; 2],
    root_place: &'r str,
    dialect_matters: OnceCell<bool>,
    /// Beside `unevaluatedProperties`, even `"additionalProperties": true` changes what is accepted.
    has_unevaluated: OnceCell<bool>,
    /// Some servers attach the same `$defs` to every tool. In a tool that refers to none, they decide nothing.
    uses_references: OnceCell<bool>,
    /// Whether a reference lies under an `INVERTING` keyword. If so, any part of the schema may be used under `not`,
    /// where a tighter constraint makes the whole accept more.
    refers_from_inverted: bool,
    pub details: Details,
    shift: Shift,
}

/// A schema before and after.
pub(super) type Parents<'v> = (&'v Json<'v>, &'v Json<'v>);

impl Comparison<'_> {
    pub fn schema(&mut self, place: &str, sides: Sides<'_>, inverted: bool) {
        let (Some(old @ Json::Object(_)), Some(new @ Json::Object(_)), ..=data::MAX_POINTER) =
            (sides.0, sides.1, place.len())
        else {
            self.note(place, EITHER, inverted);
            return data::compare(place, sides, None, &mut self.details);
        };
        if !self.wrapped_or_unwrapped(place, (old, new), inverted) {
            self.keywords((old, new), inverted, &|keyword| pointer::child(place, keyword));
        }
    }

    /// Compares each keyword of two schemas. A difference that no rule accounts for counts as not understood.
    pub fn keywords(&mut self, parents: Parents<'_>, inverted: bool, place_of: &dyn Fn(&str) -> String) {
        each_difference(parents.0, parents.1, &mut |keyword, values| {
            let (place, count) = (place_of(keyword), self.details.len());
            if !self.keyword(&place, keyword, values, parents, inverted) && self.details.len() == count {
                let holds_schemas =
                    [values.0, values.1].iter().flatten().any(|value| holds(keyword, value) != Holds::Data);
                if holds_schemas || ASSERTING.contains(&keyword) {
                    self.note(&place, EITHER, inverted);
                }
                data::compare(&place, values, None, &mut self.details);
            }
        });
    }

    /// Returns whether a rule accounted for the difference.
    fn keyword(&mut self, place: &str, keyword: &str, sides: Sides<'_>, parents: Parents<'_>, inverted: bool) -> bool {
        let shown = |rule, severity| Detail::new(place, rule, severity).showing(sides.0, sides.1);
        match (keyword, sides) {
            ("required" | "enum" | "type", _) if is_reordering(sides) => {
                self.details.push(shown(Rule::OrderChanged, Severity::Equivalent))
            }
            (_, (old, new)) if self.is_default(keyword, old) && self.is_default(keyword, new) => {
                self.details.push(same_meaning(place, sides))
            }
            ("title", (Some(Json::String(_)), None)) => self.details.push(shown(Rule::TitleRemoved, Severity::Minor)),
            ("default", _) => {
                self.note(place, NARROWS, false);
                data::compare(place, sides, Some(Rule::DefaultChanged), &mut self.details);
            }
            ("$schema", (old, new)) if is_current_dialect(old) && is_current_dialect(new) => {
                let matters = *self.dialect_matters.get_or_init(|| {
                    any_keyword(self.roots[1], &|keyword, value| {
                        DIALECT_BOUND.contains(&keyword) || (keyword == "items" && value.as_array().is_some())
                    })
                });
                self.note(place, if matters { EITHER } else { Shift::default() }, false);
                self.details.push(shown(Rule::DialectChanged, if matters { Severity::Major } else { Severity::Minor }));
            }
            ("required", (None | Some(Json::Array(_)), None | Some(Json::Array(_)))) => {
                return self.required(place, parents, inverted);
            }
            ("enum", (Some(Json::Array(old)), Some(Json::Array(new)))) => {
                return self.enumeration(place, old, new, inverted);
            }
            _ => match direction(keyword, sides) {
                Some(Direction::Looser) => {
                    // A list of types can gain one and lose another.
                    let swaps = direction(keyword, (sides.1, sides.0)) == Some(Direction::Looser);
                    self.note(place, if swaps { EITHER } else { WIDENS }, inverted);
                    let message = format!("{keyword} was {}.", if swaps { "changed" } else { "loosened" });
                    self.details.push(shown(Rule::ConstraintLoosened, Severity::Major).saying(message));
                }
                Some(direction) => {
                    let severity = self.tightening(place, inverted);
                    let severity = if direction == Direction::Tighter { severity } else { Severity::Major };
                    self.details
                        .push(shown(Rule::ConstraintTightened, severity).saying(format!("{keyword} was tightened.")));
                }
                None => {
                    self.subschemas(place, keyword, sides, parents, inverted || INVERTING.contains(&keyword));
                    return false;
                }
            },
        }
        true
    }

    /// Whether a keyword is absent, or says just what its absence would.
    fn is_default(&self, keyword: &str, value: Option<&Json<'_>>) -> bool {
        match (keyword, value) {
            (_, None) => true,
            ("additionalProperties" | "items", _) => is_open(value) && !self.has_unevaluated(),
            ("properties", Some(Json::Object(_))) => is_open(value),
            ("required", Some(Json::Array(names))) => names.is_empty(),
            _ => false,
        }
    }

    fn has_unevaluated(&self) -> bool {
        let has_one = |root: &&Json<'_>| any_keyword(root, &|keyword, _| keyword.starts_with("unevaluated"));
        *self.has_unevaluated.get_or_init(|| self.roots.iter().any(has_one))
    }

    /// Takes note of how the change at one place moves what the whole schema accepts.
    pub fn note(&mut self, place: &str, shift: Shift, inverted: bool) {
        if !self.is_unused(place) {
            let turns = (inverted || self.refers_from_inverted) && (shift.narrows || shift.widens);
            self.shift.narrows |= shift.narrows || turns;
            self.shift.widens |= shift.widens || turns;
        }
    }

    fn is_unused(&self, place: &str) -> bool {
        let keyword = place.strip_prefix(self.root_place).and_then(|rest| rest.split('/').nth(1));
        let refers = |root: &&Json<'_>| {
            let mut used = root.members().filter(|(keyword, _)| !DEFINITION_CONTAINERS.contains(keyword));
            used.any(|(keyword, value)| REFERENCES.contains(&keyword) || refers_from_inverted(value, true))
        };
        keyword.is_some_and(|keyword| DEFINITION_CONTAINERS.contains(&keyword))
            && !*self.uses_references.get_or_init(|| self.roots.iter().any(refers))
    }

    /// Takes note that less is allowed at one place, and grades that.
    pub fn tightening(&mut self, place: &str, inverted: bool) -> Severity {
        self.note(place, NARROWS, inverted);
        if inverted || self.refers_from_inverted { Severity::Major } else { Severity::Minor }
    }

    fn subschemas(&mut self, place: &str, keyword: &str, sides: Sides<'_>, parents: Parents<'_>, inverted: bool) {
        let shape = |side: Option<&Json<'_>>| side.map(|value| holds(keyword, value));
        let empty = Json::Object(Object::default());
        let (old, new) = (sides.0.unwrap_or(&empty), sides.1.unwrap_or(&empty));
        match (shape(sides.0), shape(sides.1)) {
            (Some(Holds::One) | None, Some(Holds::One) | None)
                if ["additionalProperties", "items"].contains(&keyword) && !self.has_unevaluated() =>
            {
                let [old, new] = [old, new].map(|schema| if schema.is_true() { &empty } else { schema });
                self.schema(place, (Some(old), Some(new)), inverted)
            }
            (Some(Holds::One), Some(Holds::One)) => self.schema(place, sides, inverted),
            (Some(Holds::List), Some(Holds::List)) if old.items().len() == new.items().len() => {
                each_different_item(old.items(), new.items(), &mut |index, items| {
                    self.schema(&pointer::child(place, index), items, inverted)
                });
            }
            (Some(Holds::List), Some(Holds::List)) if ["anyOf", "oneOf"].contains(&keyword) => {
                self.alternatives(place, old.items(), new.items(), inverted)
            }
            (Some(Holds::Map) | None, Some(Holds::Map) | None) if keyword == "properties" => {
                self.parameters(place, parents, inverted)
            }
            (Some(Holds::Map) | None, Some(Holds::Map) | None) => each_difference(old, new, &mut |name, entries| {
                let place = pointer::child(place, name);
                let rule = match entries {
                    (None, _) if DEFINITION_CONTAINERS.contains(&keyword) => Rule::NamedSchemaAdded,
                    (_, None) if DEFINITION_CONTAINERS.contains(&keyword) => Rule::NamedSchemaRemoved,
                    _ => return self.schema(&place, entries, inverted),
                };
                self.details.push(Detail::new(&place, rule, Severity::Major).showing(entries.0, entries.1));
            }),
            _ => {}
        }
    }

    fn parameters(&mut self, place: &str, (old, new): Parents<'_>, inverted: bool) {
        let [was_required, is_required] = [old, new]
            .map(|parent| parent.at("required").items().iter().filter_map(Json::as_str).collect::<BTreeSet<_>>());
        let was_closed = !is_open(old.get("additionalProperties")) || self.has_unevaluated();
        each_difference(old.at("properties"), new.at("properties"), &mut |name, entries| {
            let place = pointer::child(place, name);
            let (rule, how, shift) = match entries {
                (None, _) => {
                    let narrows = is_required.contains(name);
                    let how = if narrows { "added, and is required" } else { "added" };
                    (Rule::ParameterAdded, how, Shift { narrows, widens: was_closed })
                }
                (_, None) => {
                    (Rule::ParameterRemoved, "removed", Shift { narrows: true, widens: was_required.contains(name) })
                }
                _ => return self.schema(&place, entries, inverted),
            };
            self.note(&place, shift, inverted);
            let message = format!("The parameter {} was {how}.", quote(name));
            self.details.push(Detail::new(&place, rule, Severity::Major).saying(message).showing(entries.0, entries.1));
        });
    }

    fn required(&mut self, place: &str, (old, new): Parents<'_>, inverted: bool) -> bool {
        let (before, after) = (old.at("required").items(), new.at("required").items());
        let Some([added, removed]) = added_and_removed(before, after) else { return false };
        for (name, is_added) in
            added.into_iter().map(|name| (name, true)).chain(removed.into_iter().map(|name| (name, false)))
        {
            let (was_parameter, is_parameter) = (has_parameter(old, name), has_parameter(new, name));
            self.note(place, if is_added { NARROWS } else { WIDENS }, inverted);
            let (rule, severity, how) = match (is_added, was_parameter, is_parameter) {
                // The parameter itself was added or removed, and the detail for that already covers this.
                (true, false, true) | (false, true, false) => continue,
                (true, true, _) => (Rule::NowRequired, self.tightening(place, inverted), "now"),
                (true, false, false) => (Rule::NowRequired, Severity::Major, "now"),
                (false, ..) => (Rule::NoLongerRequired, Severity::Major, "no longer"),
            };
            let message =
                format!("{} is {how} required.", quote(&name.as_str().map_or_else(|| name.canonical(), Into::into)));
            // Show the name in full if it is new: the message cuts a long name short, and a required name that is not a
            // parameter appears in no other detail.
            let unseen = Some(name).filter(|_| is_added && !was_parameter);
            self.details.push(Detail::new(place, rule, severity).saying(message).showing(None, unseen));
        }
        true
    }

    fn enumeration<'v>(&mut self, place: &str, old: &'v [Json<'v>], new: &'v [Json<'v>], inverted: bool) -> bool {
        let Some([added, removed]) = added_and_removed(old, new) else { return false };
        let list = |values: Vec<&'v Json<'v>>| values.into_iter().cloned().collect::<Json<'v>>();
        if !added.is_empty() {
            self.note(place, WIDENS, inverted);
            self.details
                .push(Detail::new(place, Rule::EnumValueAdded, Severity::Major).showing(None, Some(&list(added))));
        }
        if !removed.is_empty() {
            let severity = self.tightening(place, inverted);
            self.details.push(Detail::new(place, Rule::EnumValueRemoved, severity).showing(Some(&list(removed)), None));
        }
        true
    }
}

fn has_parameter(schema: &Json<'_>, name: &Json<'_>) -> bool {
    name.as_str().is_some_and(|name| schema.at("properties").get(name).is_some())
}
