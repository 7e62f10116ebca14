//! JSON Pointers (RFC 6901).

use std::borrow::Cow;

use super::Json;

pub fn child(parent: &str, token: &str) -> String {
    [parent, "/", &token.replace('~', "~0").replace('/', "~1")].concat()
}

/// The unescaped tokens; `None` for a bad `~` escape or a missing first slash.
pub fn tokens(pointer: &str) -> Option<Vec<Cow<'_, str>>> {
    let mut parts = pointer.split('/');
    if parts.next() != Some("") {
        return None;
    }
    parts.map(unescape).collect()
}

fn unescape(token: &str) -> Option<Cow<'_, str>> {
    if !token.contains('~') {
        return Some(Cow::Borrowed(token));
    }
    let well_formed = token.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
    well_formed.then(|| Cow::Owned(token.replace("~1", "/").replace("~0", "~")))
}

fn array_index(token: &str) -> Option<usize> {
    token.parse().ok().filter(|index: &usize| index.to_string() == token)
}

pub fn follow<'v, 'a>(root: &'v Json<'a>, pointer: &str) -> Option<&'v Json<'a>> {
    tokens(pointer)?.iter().try_fold(root, |value, token| match value {
        Json::Array(items) => items.get(array_index(token)?),
        _ => value.get(token),
    })
}

pub fn follow_mut<'v, 'a>(root: &'v mut Json<'a>, pointer: &str) -> Option<&'v mut Json<'a>> {
    tokens(pointer)?.iter().try_fold(root, |value, token| match value {
        Json::Array(items) => items.get_mut(array_index(token)?),
        Json::Object(object) => object.get_mut(token),
        _ => None,
    })
}

/// The pointer to the first value, depth first, that `wanted` accepts.
pub fn find(value: &Json<'_>, wanted: &dyn Fn(&Json<'_>) -> bool) -> Option<String> {
    if wanted(value) {
        return Some(String::new());
    }
    let in_items =
        || value.items().iter().enumerate().find_map(|(index, item)| Some(format!("/{index}{}", find(item, wanted)?)));
    value
        .members()
        .find_map(|(name, member)| find(member, wanted).map(|rest| child("", name) + &rest))
        .or_else(in_items)
}
