//! Compares two versions of one tool, prompt or set of instructions.

use super::data::{self, Sides, each_difference};
use super::{Detail, Details, Rule, Severity, new_hidden_text, schema};
use crate::base::json::{Json, pointer};
use crate::definitions::snapshot::Kind;

/// Each standard hint, its value when absent, and what it claims when true and when false.
const HINTS: [(&str, bool, &str, &str); 4] = [
    ("readOnlyHint", false, "that it only reads", "that it may write"),
    ("destructiveHint", true, "that it may destroy data", "that it destroys nothing"),
    ("idempotentHint", false, "that repeating it is harmless", "that repeating it has more effect"),
    ("openWorldHint", true, "that it reaches outside", "that it reaches nothing outside"),
];

/// There is at least one detail whenever the two are not equal.
pub(super) fn compare<'v>(kind: Kind, old: &'v Json<'v>, new: &'v Json<'v>) -> Details {
    let mut details = new_hidden_text(Some(old), new);
    if kind == Kind::Instructions {
        data::compare("", (Some(old), Some(new)), None, &mut details);
    } else {
        each_difference(old, new, &mut |name, sides| member(kind, name, sides, &mut details));
    }
    details
}

fn member(kind: Kind, name: &str, sides: Sides<'_>, details: &mut Details) {
    let place = pointer::child("", name);
    match (name, sides) {
        ("title", (Some(Json::String(_)), None)) => {
            details.push(Detail::new(&place, Rule::TitleRemoved, Severity::Minor).showing(sides.0, None));
        }
        ("inputSchema", (Some(old), Some(new))) if kind == Kind::Tool => schema::compare(&place, old, new, details),
        ("annotations", (None | Some(Json::Object(_)), None | Some(Json::Object(_)))) => {
            annotations(&place, sides, details)
        }
        ("annotations", _) => data::compare(&place, sides, Some(Rule::AnnotationChanged), details),
        ("outputSchema", _) => data::compare(&place, sides, Some(Rule::OutputSchemaChanged), details),
        ("_meta", _) => data::compare(&place, sides, Some(Rule::MetaChanged), details),
        _ => data::compare(&place, sides, None, details),
    }
}

fn annotations(place: &str, sides: Sides<'_>, details: &mut Details) {
    let count = details.len();
    each_difference(sides.0.unwrap_or(&Json::Null), sides.1.unwrap_or(&Json::Null), &mut |name, values| {
        let place = pointer::child(place, name);
        let (Some((_, if_absent, if_true, if_false)), None | Some(Json::Bool(_))) =
            (HINTS.iter().find(|hint| hint.0 == name), values.1)
        else {
            return data::compare(&place, values, Some(Rule::AnnotationChanged), details);
        };
        let claim = if values.1.map_or(*if_absent, Json::is_true) { if_true } else { if_false };
        let message =
            format!("{name} {} {claim}.", if values.1.is_some() { "now claims" } else { "is gone, so hosts assume" });
        details.push(
            Detail::new(&place, Rule::AnnotationChanged, Severity::Major).saying(message).showing(values.0, values.1),
        );
    });
    // No detail was found, so an empty object was added or removed. That is still a difference to report.
    if details.len() == count {
        data::compare(place, sides, Some(Rule::AnnotationChanged), details);
    }
}
