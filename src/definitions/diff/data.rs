//! Compares values that are not schemas. Every difference here is major.

use std::cmp::Ordering;

use super::{Detail, Details, Rule, Severity};
use crate::base::json::{Json, compare_names, pointer};

/// In bytes. Each detail stores its whole pointer, so the comparison stops descending at a longer pointer and reports
/// the value there in one piece.
pub(super) const MAX_POINTER: usize = 1024;

/// A value before and after; either may be absent.
pub(super) type Sides<'v> = (Option<&'v Json<'v>>, Option<&'v Json<'v>>);

/// Calls `visit` for each member name of either object whose values differ.
pub(super) fn each_difference<'v>(old: &'v Json<'v>, new: &'v Json<'v>, visit: &mut dyn FnMut(&'v str, Sides<'v>)) {
    let (mut old, mut new) = (old.members().peekable(), new.members().peekable());
    loop {
        let order = match (old.peek(), new.peek()) {
            (Some(left), Some(right)) => compare_names(left.0, right.0),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let (before, after) = (old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge()));
        let Some((name, _)) = before.or(after) else { return };
        let sides = (before.map(|member| member.1), after.map(|member| member.1));
        if sides.0 != sides.1 {
            visit(name, sides);
        }
    }
}

/// Calls `visit` for each index at which two arrays of one length differ.
pub(super) fn each_different_item<'v>(
    old: &'v [Json<'v>],
    new: &'v [Json<'v>],
    visit: &mut dyn FnMut(&str, Sides<'v>),
) {
    for (index, (old, new)) in old.iter().zip(new).enumerate().filter(|(_, (old, new))| old != new) {
        visit(&index.to_string(), (Some(old), Some(new)));
    }
}

/// `section` is the rule for every difference below, if the member that holds them has one of its own.
pub(super) fn compare(place: &str, sides: Sides<'_>, section: Option<Rule>, details: &mut Details) {
    let mut inside = |token: &str, sides| compare(&pointer::child(place, token), sides, section, details);
    let rule = match sides {
        _ if place.len() > MAX_POINTER => Rule::ValueChanged,
        (Some(old @ Json::Object(_)), Some(new @ Json::Object(_))) => return each_difference(old, new, &mut inside),
        (Some(Json::Array(old)), Some(Json::Array(new))) if old.len() == new.len() => {
            return each_different_item(old, new, &mut inside);
        }
        (Some(Json::String(_)), Some(Json::String(_))) => Rule::TextChanged,
        (None | Some(Json::Null), Some(Json::String(_))) => Rule::TextAdded,
        (Some(Json::String(_)), None | Some(Json::Null)) => Rule::TextRemoved,
        _ => Rule::ValueChanged,
    };
    details.push(Detail::new(place, section.unwrap_or(rule), Severity::Major).showing(sides.0, sides.1));
}

/// Calls `visit` with each member name and string in a value.
pub(super) fn each_text<'v>(value: &'v Json<'v>, visit: &mut dyn FnMut(&'v str)) {
    match value {
        Json::String(text) => visit(text),
        Json::Array(items) => items.iter().for_each(|item| each_text(item, visit)),
        _ => value.members().for_each(|(name, member)| {
            visit(name);
            each_text(member, visit);
        }),
    }
}

pub(super) fn has_text(value: &Json<'_>, wanted: &dyn Fn(&str) -> bool) -> bool {
    let mut found = false;
    each_text(value, &mut |text| found = found || wanted(text));
    found
}
