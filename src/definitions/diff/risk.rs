//! How closely a person should look at a change, and which calls it stops under `keep_approved`.

use serde::Serialize;

use super::{Detail, Rule, Severity};
use crate::base::json::Json;
use crate::definitions::scan::words_of_name;

/// How closely a person should look, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    /// There are no new words, and no new power.
    #[default]
    Low,
    /// There are new words or parameters to read, or more is allowed.
    Medium,
    /// Something is hidden, looks like an attack, or has become more dangerous.
    High,
}

/// Which calls `keep_approved` refuses, of those that the approved form allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Stops {
    /// None, unless it names a parameter that only the served form has.
    None,
    /// That depends on the arguments.
    Some,
    /// Every one.
    All,
}

/// A tool whose name has one of these words says that it destroys, whatever its hints claim.
const DESTROYING: [&str; 7] = ["delete", "destroy", "erase", "purge", "remove", "truncate", "wipe"];
/// "drop" alone is also what one does after dragging.
const DROPPED: [&str; 5] = ["collection", "database", "index", "schema", "table"];

pub(super) fn risk_of(detail: &Detail) -> Risk {
    let is_prose = matches!(detail.pointer.rsplit('/').next(), Some("" | "description" | "title"));
    match (detail.severity, detail.rule, &detail.before, &detail.after) {
        (Severity::Critical, ..) => Risk::High,
        (Severity::Equivalent | Severity::Minor, ..) | (_, Rule::ParameterRemoved, ..) => Risk::Low,
        (_, _, Some(Json::String(_)), None) if is_prose => Risk::Low,
        (_, _, Some(Json::String(old)), Some(Json::String(new))) if is_prose && says_nothing_new(old, new) => Risk::Low,
        _ => Risk::Medium,
    }
}

/// Whether a text only differs in spacing, capitals and punctuation, or has lost whole sentences. Losing a single word
/// can reverse a sentence, so that does not count.
fn says_nothing_new(old: &str, new: &str) -> bool {
    let same = |old: &str, new: &str| words(old).eq(words(new));
    let mut earlier = sentences(old);
    same(old, new) || sentences(new).all(|sentence| earlier.any(|other| same(other, sentence)))
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let bare = text.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ';', ':']));
    bare.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split(". ")).filter(|sentence| words(sentence).next().is_some())
}

/// Whether a tool says so, by a hint that is spelled out or by its name.
pub(super) fn says_it_destroys(name: &str, tool: &Json<'_>) -> bool {
    let words = words_of_name(name);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    tool.at("annotations").at("destructiveHint").is_true() || has(&DESTROYING) || (has(&["drop"]) && has(&DROPPED))
}
