//! Finds hidden characters that a definition did not have before.

use super::data::{MAX_POINTER, each_text, has_text};
use super::{Detail, Details, Rule, Severity};
use crate::base::hidden::{self, quote};
use crate::base::json::{Json, pointer};

pub(crate) fn new_hidden_text(old: Option<&Json<'_>>, new: &Json<'_>) -> Details {
    let mut details = Details::default();
    // Nearly every definition has no hidden characters. Check that first, to avoid building a pointer for each string.
    if has_text(new, &|text| !hidden::find(text).is_empty()) {
        search("", old, new, &mut details);
    }
    details
}

fn runs(text: &str) -> Vec<&str> {
    hidden::find(text).into_iter().filter_map(|run| text.get(run)).collect()
}

fn all_text(value: &Json<'_>) -> String {
    let mut all = String::new();
    each_text(value, &mut |text| all.extend([text, " "]));
    all
}

fn search(place: &str, old: Option<&Json<'_>>, new: &Json<'_>, details: &mut Details) {
    if let Json::String(text) = new {
        return report(place, old.and_then(Json::as_str).unwrap_or_default(), text, details);
    }
    if place.len() > MAX_POINTER {
        return report(place, &old.map(all_text).unwrap_or_default(), &all_text(new), details);
    }
    for (index, item) in new.items().iter().enumerate() {
        // An item that only moved is not new.
        let earlier = old.map(Json::items).unwrap_or_default();
        let moved = (item.as_str().is_some_and(|text| !runs(text).is_empty()))
            .then(|| earlier.iter().take(1000).find(|other| *other == item));
        search(&format!("{place}/{index}"), moved.flatten().or(earlier.get(index)), item, details);
    }
    for (name, member) in new.members() {
        let (place, earlier) = (pointer::child(place, name), old.and_then(|old| old.get(name)));
        report(&place, if earlier.is_some() { name } else { "" }, name, details);
        search(&place, earlier, member, details);
    }
}

fn report(place: &str, old: &str, new: &str, details: &mut Details) {
    let found = runs(new);
    if !found.is_empty() && found != runs(old) {
        let message = format!("A model reads characters here that a person does not see: {}.", quote(&found.join(" ")));
        details.push(
            Detail::new(place, Rule::HiddenCharacters, Severity::Critical)
                .saying(message)
                .showing(None, Some(&new.into())),
        );
    }
}
