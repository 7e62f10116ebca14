//! Whether a change to one keyword lets a schema accept more or less.

use std::collections::{BTreeMap, BTreeSet};

use super::data::{Sides, has_text};
use crate::base::json::Json;
use crate::definitions::schema::{is_open, types};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Tighter,
    /// Tighter, with a string that the model has not read before.
    TighterWithText,
    Looser,
}

/// `None` where the keyword or its values are not understood.
pub(super) fn direction(keyword: &str, sides: Sides<'_>) -> Option<Direction> {
    let tighter_if = |is_tighter| Some(if is_tighter { Direction::Tighter } else { Direction::Looser });
    let bound = |value: Option<&Json<'_>>, absent: f64| match value {
        Some(Json::Number(number)) => Some(*number),
        other => other.is_none().then_some(absent),
    };
    match (keyword, sides) {
        ("minimum" | "exclusiveMinimum" | "minLength" | "minItems" | "minProperties", (old, new)) => {
            tighter_if(bound(new, f64::NEG_INFINITY)? > bound(old, f64::NEG_INFINITY)?)
        }
        ("maximum" | "exclusiveMaximum" | "maxLength" | "maxItems" | "maxProperties", (old, new)) => {
            tighter_if(bound(new, f64::INFINITY)? < bound(old, f64::INFINITY)?)
        }
        ("type", (old, new)) => {
            let (old, new) = (types(old)?, types(new)?);
            tighter_if(new.iter().all(|kind| old.contains(kind) || (*kind == "integer" && old.contains(&"number"))))
        }
        ("uniqueItems", (None | Some(Json::Bool(false)), Some(Json::Bool(true)))) => Some(Direction::Tighter),
        ("uniqueItems", (Some(Json::Bool(true)), _)) => Some(Direction::Looser),
        ("additionalProperties" | "additionalItems" | "unevaluatedProperties" | "unevaluatedItems", sides) => {
            match sides {
                (old, Some(Json::Bool(false))) if is_open(old) => Some(Direction::Tighter),
                (Some(Json::Object(_)), Some(Json::Bool(false))) => Some(Direction::Tighter),
                (Some(Json::Bool(false)), _) => Some(Direction::Looser),
                _ => None,
            }
        }
        ("enum" | "const" | "pattern" | "format" | "multipleOf", (None, Some(new))) => {
            Some(if has_text(new, &|_| true) { Direction::TighterWithText } else { Direction::Tighter })
        }
        ("enum" | "const" | "pattern" | "format" | "multipleOf", (Some(_), None)) => Some(Direction::Looser),
        _ => None,
    }
}

/// Whether two arrays hold the same items, each as often.
pub(super) fn is_reordering(sides: Sides<'_>) -> bool {
    let counted = |items: &[Json<'_>]| {
        let mut counts = BTreeMap::<String, usize>::new();
        items.iter().for_each(|item| *counts.entry(item.canonical()).or_default() += 1);
        counts
    };
    matches!(sides, (Some(Json::Array(old)), Some(Json::Array(new))) if old.len() == new.len() && counted(old) == counted(new))
}

/// The items that were added, and those that were removed. `None` if these do not describe the difference, because
/// nothing was added or removed or because an item repeats.
pub(super) fn added_and_removed<'v>(old: &'v [Json<'v>], new: &'v [Json<'v>]) -> Option<[Vec<&'v Json<'v>>; 2]> {
    let missing_from = |other: &[Json<'_>], list: &'v [Json<'v>]| {
        let mut known = BTreeSet::new();
        other.iter().all(|item| known.insert(item.canonical())).then_some(())?;
        Some(list.iter().filter(|item| !known.contains(&item.canonical())).collect::<Vec<_>>())
    };
    Some([missing_from(old, new)?, missing_from(new, old)?]).filter(|lists| lists.iter().any(|list| !list.is_empty()))
}
