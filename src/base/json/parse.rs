//! Builds the tree with `serde_json`, refusing what JSON readers disagree on.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::{Json, Object, check_value_count, compare_names, pointer};
use crate::base::hidden::quote;
use crate::base::text::position_after;
use crate::{Code, Error, Result};

/// The limit on nesting. Real definitions reach 25 levels.
pub const MAX_DEPTH: usize = 100;
/// The limit on a document's size. Real catalogs reach 1 MB.
pub const MAX_BYTES: usize = 64 << 20;

/// Most objects in a schema have at most this many members, so their vector is allocated only once.
const USUAL_MEMBERS: usize = 4;

pub struct Parsed<'a> {
    pub value: Json<'a>,
    pub depth: usize,
}

pub fn check_size(bytes: &[u8], limit: usize) -> Result<()> {
    if bytes.len() > limit {
        return Err(Error::new(Code::TooLarge, format!("The input is larger than {} MiB", limit >> 20)));
    }
    Ok(())
}

/// `max_depth` must stay under `serde_json`'s own limit of 128.
pub fn parse_text(text: &str, max_depth: usize) -> Result<Parsed<'_>> {
    check_value_count(text)?;
    let mut state = State { max_depth, ..State::default() };
    let mut reader = serde_json::Deserializer::from_str(text);
    match (&mut state).deserialize(&mut reader).and_then(|value| reader.end().map(|()| value)) {
        Ok(value) => Ok(Parsed { value, depth: state.deepest }),
        Err(cause) => {
            let place = state.unwound.iter().rev().fold(String::new(), |parent, token| pointer::child(&parent, token));
            let error = syntax_error(text, &cause);
            Err(state.refusal.map_or(error.clone(), |refusal| refusal.positioned(error.position())).at(place))
        }
    }
}

/// The string that `text` starts with.
pub(super) fn parse_string(text: &str) -> Option<Cow<'_, str>> {
    // With no depth allowed, an array or object is refused at its first byte.
    match State::default().deserialize(&mut serde_json::Deserializer::from_str(text)) {
        Ok(Json::String(text)) => Some(text),
        _ => None,
    }
}

#[derive(Default)]
struct State {
    max_depth: usize,
    depth: usize,
    deepest: usize,
    /// A refusal of our own, which serde's error type cannot carry.
    refusal: Option<Error>,
    /// The path to the fault, innermost first, gathered only while an error unwinds.
    unwound: Vec<String>,
}

impl State {
    #[cold]
    fn refuse<E: de::Error>(&mut self, error: Error) -> E {
        self.refusal = Some(error);
        E::custom("refused")
    }

    #[cold]
    fn unwind<E>(&mut self, token: &dyn fmt::Display, error: E) -> E {
        self.unwound.push(token.to_string());
        error
    }

    #[inline]
    fn descend<E: de::Error>(&mut self) -> std::result::Result<(), E> {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        if self.depth > self.max_depth {
            return Err(self.refuse(too_deep(self.max_depth)));
        }
        Ok(())
    }
}

pub fn too_deep(limit: usize) -> Error {
    Error::new(Code::TooDeep, format!("Arrays and objects nest more than {} levels deep", limit.min(MAX_DEPTH)))
}

pub(super) fn duplicate(name: &str) -> Error {
    Error::new(Code::DuplicateKey, format!("An object has the name {} twice", quote(name)))
}

impl<'de> DeserializeSeed<'de> for &mut State {
    type Value = Json<'de>;

    #[inline]
    fn deserialize<D: de::Deserializer<'de>>(self, reader: D) -> std::result::Result<Json<'de>, D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut State {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> std::result::Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> std::result::Result<Json<'de>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_u64<E>(self, value: u64) -> std::result::Result<Json<'de>, E> {
        Ok(Json::Number(value as f64))
    }

    fn visit_i64<E>(self, value: i64) -> std::result::Result<Json<'de>, E> {
        Ok(Json::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> std::result::Result<Json<'de>, E> {
        Ok(Json::Number(value))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> std::result::Result<Json<'de>, E> {
        Ok(Json::String(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> std::result::Result<Json<'de>, E> {
        Ok(Json::String(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> std::result::Result<Json<'de>, A::Error> {
        self.descend()?;
        let mut items = Vec::new();
        while let Some(item) = source.next_element_seed(&mut *self).map_err(|error| self.unwind(&items.len(), error))? {
            items.push(item);
        }
        self.depth -= 1;
        Ok(Json::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> std::result::Result<Json<'de>, A::Error> {
        self.descend()?;
        let mut members = Vec::with_capacity(USUAL_MEMBERS);
        while let Some(name) = source.next_key_seed(Name)? {
            let value = source.next_value_seed(&mut *self).map_err(|error| self.unwind(&name, error))?;
            members.push((name, value));
        }
        if let Some(name) = sort_members(&mut members) {
            let refusal = self.refuse(duplicate(name));
            return Err(self.unwind(&name, refusal));
        }
        self.depth -= 1;
        Ok(Json::Object(Object(members)))
    }
}

/// Sorts members by name, and returns a name that occurs twice.
#[inline]
fn sort_members<'m, T>(members: &'m mut [(Cow<'_, str>, T)]) -> Option<&'m str> {
    let mut repeated = false;
    // A comparison sort cannot place two equal names without comparing them, so no second pass is needed.
    members.sort_unstable_by(|(left, _), (right, _)| {
        let order = compare_names(left, right);
        repeated |= order.is_eq();
        order
    });
    if !repeated {
        return None;
    }
    members.iter().zip(members.iter().skip(1)).find(|(left, right)| left.0 == right.0).map(|(left, _)| left.0.as_ref())
}

/// Reads a member name, borrowed unless it has escapes.
pub(super) struct Name;

impl<'de> DeserializeSeed<'de> for Name {
    type Value = Cow<'de, str>;

    #[inline]
    fn deserialize<D: de::Deserializer<'de>>(self, reader: D) -> std::result::Result<Self::Value, D::Error> {
        reader.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Name {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> std::result::Result<Self::Value, E> {
        Ok(Cow::Borrowed(text))
    }

    fn visit_str<E>(self, text: &str) -> std::result::Result<Self::Value, E> {
        Ok(Cow::Owned(text.to_owned()))
    }
}

/// Turns an error of `serde_json` into one of ours, and names the usual causes. It matches on the message, because
/// `serde_json` tells its syntax errors apart only by their text.
pub(super) fn syntax_error(text: &str, cause: &serde_json::Error) -> Error {
    let message = cause.to_string();
    let reason = message.split(" at line ").next().unwrap_or_default();
    let line_start: usize = text.split_inclusive('\n').take(cause.line().saturating_sub(1)).map(str::len).sum();
    let offset = (line_start + cause.column().saturating_sub(1)).min(text.len());
    let (before, rest) = (0..=offset).rev().find_map(|index| text.split_at_checked(index)).unwrap_or(("", text));
    let error = if reason.contains("surrogate") || reason.contains("end of hex escape") {
        Error::new(Code::LoneSurrogate, "A string holds half of a surrogate pair")
    } else if reason.contains("out of range") {
        Error::new(Code::NonFiniteNumber, "A number is too large to be finite")
    } else if text.trim().is_empty() {
        Error::new(Code::InvalidJson, "The input is empty")
    } else if cause.is_eof() {
        Error::new(Code::InvalidJson, "The JSON ends early; it may have been cut off")
    } else {
        Error::new(Code::InvalidJson, format!("This is not JSON: {}", usual_cause(reason, rest).unwrap_or(reason)))
    };
    error.positioned(Some(position_after(before)))
}

fn usual_cause(reason: &str, rest: &str) -> Option<&'static str> {
    const CAUSES: [(&[&str], &str); 9] = [
        (&["\u{feff}"], "it has a byte-order mark"),
        (&["<<<<<<<", "=======", ">>>>>>>"], "it has a merge conflict marker"),
        (&["//", "/*", "#"], "it has a comment"),
        (&["NaN", "Infinity"], "NaN and Infinity are not JSON numbers"),
        (&["'", "“", "”", "‘"], "strings need straight double quotes"),
        (&["True", "False", "None"], "it looks like Python's own notation"),
        (&["```"], "it has a Markdown code fence"),
        (&["\u{a0}"], "it has a no-break space between values"),
        (&["<"], "it looks like HTML or XML"),
    ];
    if reason == "trailing characters" && rest.starts_with(['{', '[']) {
        return Some("it holds more than one value");
    }
    CAUSES.iter().find(|(starts, _)| starts.iter().any(|start| rest.starts_with(start))).map(|(_, cause)| *cause)
}
