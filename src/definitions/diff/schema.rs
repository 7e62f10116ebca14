//! Compares two input schemas. It tells keywords from data by position, so a parameter called `title` is no title.

use std::collections::BTreeSet;

use super::constraints::{Direction, added_and_removed, direction, is_reordering};
use super::data::{self, Sides, each_difference, each_different_item, each_text, has_text};
use super::{Detail, Details, Rule, Severity};
use crate::base::hidden::quote;
use crate::base::json::{Json, pointer};
use crate::definitions::digest::resolved_digest;
use crate::definitions::schema::{Holds, each_subschema, holds};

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

pub(super) fn compare<'v>(place: &str, old: &'v Json<'v>, new: &'v Json<'v>, details: &mut Details) {
    let mut comparison = Comparison {
        root: new,
        dialect_matters: None,
        refers_from_inverted: refers_from_inverted(new, false),
        details: Details::default(),
    };
    comparison.schema(place, (Some(old), Some(new)), false);
    // Resolving references is costly. Try it only if a detail is worse than minor and is not merely changed text, which
    // no refactor would explain.
    let may_be_refactor = |detail: &Detail| detail.severity > Severity::Minor && detail.rule != Rule::TextChanged;
    // A `$ref` that names another target is never a refactor: the model reads the name, however alike the targets are.
    let retargets = |detail: &Detail| detail.rule == Rule::TextChanged && detail.pointer.ends_with("/$ref");
    let found = comparison.details.all().unwrap_or_default();
    let may_be_refactor = found.iter().any(may_be_refactor) && !found.iter().any(retargets);
    if may_be_refactor && resolve_alike(old, new) {
        details.push(refactor(place, old, new));
    } else {
        details.append(comparison.details);
    }
}

fn resolve_alike(old: &Json<'_>, new: &Json<'_>) -> bool {
    resolved_digest(old).is_some_and(|digest| resolved_digest(new) == Some(digest))
}

/// Grades a change after which the schema resolves as before. It can still be major, because resolving hides two
/// things: the names under `$defs`, which a model reads, and what a pointer inside data refers to.
fn refactor<'v>(place: &str, old: &'v Json<'v>, new: &'v Json<'v>) -> Detail {
    let mut known = BTreeSet::new();
    each_text(old, &mut |text| known.extend([text]));
    let mut fresh = BTreeSet::new();
    each_text(new, &mut |text| fresh.extend((!known.contains(text)).then_some(text)));
    let detail = Detail::new(place, Rule::RefRefactor, Severity::Major);
    if !fresh.is_empty() {
        let message = "The schema resolves as before, but has new names for a model to read.".to_owned();
        return detail.saying(message).showing(None, Some(&fresh.into_iter().map(Json::from).collect()));
    }
    let points_from_data = any_keyword(new, &|keyword, value| {
        keyword != "$ref" && holds(keyword, value) == Holds::Data && has_text(value, &|text| text.starts_with("#/"))
    });
    if points_from_data {
        let message =
            "The schema resolves as before, but a pointer in its data may now mean something else.".to_owned();
        return detail.saying(message).showing(Some(old), Some(new));
    }
    Detail::new(place, Rule::RefRefactor, Severity::Minor)
}

fn any_keyword(schema: &Json<'_>, wanted: &dyn Fn(&str, &Json<'_>) -> bool) -> bool {
    schema.members().any(|(keyword, value)| {
        let mut found = wanted(keyword, value);
        each_subschema(keyword, value, |subschema| found = found || any_keyword(subschema, wanted));
        found
    })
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

struct Comparison<'v> {
    root: &'v Json<'v>,
    dialect_matters: Option<bool>,
    /// Whether a reference lies under an `INVERTING` keyword. If so, any part of the schema may be used under `not`,
    /// where a tighter constraint makes the whole accept more.
    refers_from_inverted: bool,
    details: Details,
}

impl<'v> Comparison<'v> {
    fn schema(&mut self, place: &str, sides: Sides<'v>, inverted: bool) {
        let (Some(old @ Json::Object(_)), Some(new @ Json::Object(_)), ..=data::MAX_POINTER) =
            (sides.0, sides.1, place.len())
        else {
            return data::compare(place, sides, None, &mut self.details);
        };
        each_difference(old, new, &mut |keyword, values| {
            let place = pointer::child(place, keyword);
            if !self.keyword(&place, keyword, values, (old, new), inverted) {
                data::compare(&place, values, None, &mut self.details);
            }
        });
    }

    /// Compares one keyword, and returns whether a rule accounted for the difference. If no rule did, the difference
    /// counts as not understood.
    fn keyword(
        &mut self,
        place: &str,
        keyword: &str,
        sides: Sides<'v>,
        parents: (&'v Json<'v>, &'v Json<'v>),
        inverted: bool,
    ) -> bool {
        let shown = |rule, severity| Detail::new(place, rule, severity).showing(sides.0, sides.1);
        match (keyword, sides) {
            ("required" | "enum" | "type", _) if is_reordering(sides) => {
                self.details.push(shown(Rule::OrderChanged, Severity::Equivalent))
            }
            ("title", (Some(Json::String(_)), None)) => self.details.push(shown(Rule::TitleRemoved, Severity::Minor)),
            ("$schema", (old, new)) if is_current_dialect(old) && is_current_dialect(new) => {
                let matters = *self.dialect_matters.get_or_insert_with(|| {
                    any_keyword(self.root, &|keyword, value| {
                        DIALECT_BOUND.contains(&keyword) || (keyword == "items" && value.as_array().is_some())
                    })
                });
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
                    self.details.push(
                        shown(Rule::ConstraintLoosened, Severity::Major).saying(format!("{keyword} was loosened.")),
                    );
                }
                Some(direction) => {
                    let severity =
                        if direction == Direction::Tighter { self.tightening(inverted) } else { Severity::Major };
                    self.details
                        .push(shown(Rule::ConstraintTightened, severity).saying(format!("{keyword} was tightened.")));
                }
                None => {
                    let count = self.details.len();
                    self.subschemas(place, keyword, sides, parents.1, inverted || INVERTING.contains(&keyword));
                    return self.details.len() > count;
                }
            },
        }
        true
    }

    fn tightening(&self, inverted: bool) -> Severity {
        if inverted || self.refers_from_inverted { Severity::Major } else { Severity::Minor }
    }

    fn subschemas(&mut self, place: &str, keyword: &str, sides: Sides<'v>, parent: &'v Json<'v>, inverted: bool) {
        static ABSENT: Json<'static> = Json::Null;
        let shape = |side: Option<&Json<'_>>| side.map(|value| holds(keyword, value));
        let (old, new) = (sides.0.unwrap_or(&ABSENT), sides.1.unwrap_or(&ABSENT));
        let mut required = BTreeSet::new();
        required
            .extend(parent.at("required").items().iter().filter(|_| keyword == "properties").filter_map(Json::as_str));
        match (shape(sides.0), shape(sides.1)) {
            (Some(Holds::One), Some(Holds::One)) => self.schema(place, sides, inverted),
            (Some(Holds::List), Some(Holds::List)) if old.items().len() == new.items().len() => {
                each_different_item(old.items(), new.items(), &mut |index, items| {
                    self.schema(&pointer::child(place, index), items, inverted)
                });
            }
            (Some(Holds::Map) | None, Some(Holds::Map) | None) => each_difference(old, new, &mut |name, entries| {
                let place = pointer::child(place, name);
                let (rule, how) = match entries {
                    (None, _) if keyword == "properties" => {
                        let is_required = required.contains(name);
                        (Rule::ParameterAdded, if is_required { "added, and is required" } else { "added" })
                    }
                    (_, None) if keyword == "properties" => (Rule::ParameterRemoved, "removed"),
                    _ => return self.schema(&place, entries, inverted),
                };
                let message = format!("The parameter {} was {how}.", quote(name));
                self.details
                    .push(Detail::new(&place, rule, Severity::Major).saying(message).showing(entries.0, entries.1));
            }),
            _ => {}
        }
    }

    fn required(&mut self, place: &str, (old, new): (&'v Json<'v>, &'v Json<'v>), inverted: bool) -> bool {
        let (before, after) = (old.at("required").items(), new.at("required").items());
        let Some([added, removed]) = added_and_removed(before, after) else { return false };
        for (name, is_added) in
            added.into_iter().map(|name| (name, true)).chain(removed.into_iter().map(|name| (name, false)))
        {
            let (was_parameter, is_parameter) = (has_parameter(old, name), has_parameter(new, name));
            let (rule, severity, how) = match (is_added, was_parameter, is_parameter) {
                // The parameter itself was added or removed, and the detail for that already covers this.
                (true, false, true) | (false, true, false) => continue,
                (true, true, _) => (Rule::NowRequired, self.tightening(inverted), "now"),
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

    fn enumeration(&mut self, place: &str, old: &'v [Json<'v>], new: &'v [Json<'v>], inverted: bool) -> bool {
        let Some([added, removed]) = added_and_removed(old, new) else { return false };
        let list = |values: Vec<&'v Json<'v>>| values.into_iter().cloned().collect::<Json<'v>>();
        if !added.is_empty() {
            self.details
                .push(Detail::new(place, Rule::EnumValueAdded, Severity::Major).showing(None, Some(&list(added))));
        }
        if !removed.is_empty() {
            self.details.push(
                Detail::new(place, Rule::EnumValueRemoved, self.tightening(inverted))
                    .showing(Some(&list(removed)), None),
            );
        }
        true
    }
}

fn has_parameter(schema: &Json<'_>, name: &Json<'_>) -> bool {
    name.as_str().is_some_and(|name| schema.at("properties").get(name).is_some())
}
