//! Changes that only move parts of a schema into or out of `$defs`.

use std::collections::BTreeSet;

use super::data::{each_text, has_text};
use super::{Detail, Details, Rule, Severity};
use crate::base::json::Json;
use crate::definitions::digest::resolved_digest;
use crate::definitions::schema::{Holds, any_keyword, holds};

/// One detail to stand for all of `details`, if the schema resolves as before.
pub(super) fn as_refactor(place: &str, old: &Json<'_>, new: &Json<'_>, details: &Details) -> Option<Detail> {
    // Resolving references is costly. Try it only if a detail is worse than minor and is not merely changed text, which
    // no refactor would explain.
    let may_be_refactor = |detail: &Detail| detail.severity > Severity::Minor && detail.rule != Rule::TextChanged;
    // A `$ref` that names another target is never a refactor: the model reads the name, however alike the targets are.
    let retargets = |detail: &Detail| detail.rule == Rule::TextChanged && detail.pointer.ends_with("/$ref");
    let found = details.all()?;
    let may_be_refactor = found.iter().any(may_be_refactor) && !found.iter().any(retargets);
    (may_be_refactor && resolve_alike(old, new)).then(|| refactor(place, old, new))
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
