//! Reads JSON one level at a time. A fault in one part leaves the rest readable, and each part keeps its original
//! bytes.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::parse::{Name, duplicate, parse_string, syntax_error};
use super::{Json, MAX_DEPTH, Writer, check_value_count, parse_text};
use crate::base::hidden::quote;
use crate::{Code, Error, Result};

/// What is read this way is an envelope, with a handful of members.
const MAX_MEMBERS: usize = 100_000;

/// The text of one JSON value, without surrounding white space.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a>(&'a str);

/// The members of one object, in the order written.
#[derive(Debug, Default)]
pub struct RawObject<'a>(Vec<(Cow<'a, str>, Raw<'a>)>);

impl<'a> Raw<'a> {
    /// The syntax is checked when the value is first read.
    pub fn new(text: &'a str) -> Self {
        Self(text.trim_matches([' ', '\t', '\r', '\n']))
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn parse(self) -> Result<Json<'a>> {
        Ok(parse_text(self.0, MAX_DEPTH).map_err(|error| error.positioned(None))?.value)
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        parse_string(self.0)
    }

    pub fn items(self) -> Result<Vec<Raw<'a>>> {
        check_value_count(self.0)?;
        self.items_up_to(usize::MAX)
    }

    /// Refuses an array with more than `most` items, as soon as it gets there.
    pub fn items_up_to(self, most: usize) -> Result<Vec<Raw<'a>>> {
        if !self.is_array() {
            return Err(Error::new(Code::InvalidJson, "An array was expected"));
        }
        Ok(self.read_level(most)?.items)
    }

    /// The members, which may repeat a name.
    pub fn members_unchecked(self) -> Result<RawObject<'a>> {
        if !self.is_object() {
            return Err(Error::new(Code::InvalidJson, "An object was expected"));
        }
        Ok(RawObject(self.read_level(MAX_MEMBERS)?.members))
    }

    fn read_level(self, most: usize) -> Result<Level<'a>> {
        let mut reader = serde_json::Deserializer::from_str(self.0);
        let level =
            reader.deserialize_any(Level { most, ..Level::default() }).and_then(|level| reader.end().map(|()| level));
        level.map_err(|cause| match cause.is_data() {
            true => Error::new(Code::TooLarge, format!("A batch or an object has more than {most} members")),
            false => syntax_error(self.0, &cause),
        })
    }

    /// An object's text with one member set to a JSON text.
    pub fn with(self, name: &str, value: &str) -> Result<String> {
        Ok(self.members()?.with(&[(name, Some(value))]))
    }

    pub fn members(self) -> Result<RawObject<'a>> {
        let object = self.members_unchecked()?;
        object.check_unique()?;
        Ok(object)
    }
}

impl<'a> RawObject<'a> {
    pub fn iter(&self) -> impl Iterator<Item = (&str, Raw<'a>)> {
        self.0.iter().map(|(name, value)| (name.as_ref(), *value))
    }

    pub fn check_unique(&self) -> Result<()> {
        let mut seen = std::collections::BTreeSet::new();
        let repeated = self.iter().enumerate().find(|(index, (name, _))| {
            // Comparing every pair is faster for the few members of a message or a record.
            if self.0.len() <= 24 {
                self.iter().take(*index).any(|(earlier, _)| earlier == *name)
            } else {
                !seen.insert(Cow::Borrowed(*name))
            }
        });
        repeated.map_or(Ok(()), |(_, (name, _))| Err(duplicate(name)))
    }

    pub fn get(&self, name: &str) -> Option<Raw<'a>> {
        self.iter().find(|(other, _)| *other == name).map(|(_, value)| value)
    }

    /// The members of the object under `name`; none if it is absent or null.
    pub fn object_at(&self, name: &str) -> Result<RawObject<'a>> {
        Ok(self.get(name).filter(|value| !value.is_null()).map(Raw::members).transpose()?.unwrap_or_default())
    }

    /// The object's text with some members set to JSON texts or, for `None`, removed. The others keep their bytes.
    pub fn with(&self, changes: &[(&str, Option<&str>)]) -> String {
        let kept = self.iter().filter_map(|(name, value)| match changes.iter().find(|change| change.0 == name) {
            Some((_, replacement)) => Some((name, (*replacement)?)),
            None => Some((name, value.text())),
        });
        let added = changes
            .iter()
            .filter(|(name, _)| self.get(name).is_none())
            .filter_map(|(name, value)| Some((*name, (*value)?)));
        let mut writer = Writer::default();
        // A buffer that had to grow after a large member would be copied, and take twice the memory.
        let own = self.iter().map(|(name, value)| name.len() + value.text().len());
        let new = changes.iter().map(|(name, value)| name.len() + value.map_or(0, str::len));
        writer.bytes.reserve(own.chain(new).map(|length| length + r#""":,"#.len()).sum::<usize>() + "{}".len());
        writer.object(kept.chain(added), Writer::raw);
        writer.into_text()
    }

    /// As [`RawObject::get`], but refuses another spelling of the name: Go and .NET match names whatever their case.
    pub fn get_unambiguous(&self, name: &str) -> Result<Option<Raw<'a>>> {
        match self.iter().find(|(other, _)| *other != name && same_ignoring_case(other, name)) {
            Some((other, _)) => Err(Error::new(
                Code::InvalidMessage,
                format!("The member {} could be taken for \"{name}\"", quote(other)),
            )),
            None => Ok(self.get(name)),
        }
    }
}

/// Compares two names whatever their case. `known` must be ASCII. `name` need not be: four non-ASCII characters fold to
/// ASCII letters.
pub fn same_ignoring_case(name: &str, known: &str) -> bool {
    let fold = |character: char| match character {
        '\u{17f}' => 's',
        '\u{212a}' => 'k',
        '\u{130}' | '\u{131}' => 'i',
        other => other.to_ascii_lowercase(),
    };
    name.chars().map(fold).eq(known.chars().map(fold))
}

/// What lies directly inside an array or an object.
#[derive(Default)]
struct Level<'a> {
    most: usize,
    items: Vec<Raw<'a>>,
    members: Vec<(Cow<'a, str>, Raw<'a>)>,
}

impl Level<'_> {
    fn make_room<E: serde::de::Error>(&self) -> std::result::Result<(), E> {
        if self.items.len() + self.members.len() < self.most { Ok(()) } else { Err(E::custom("too many")) }
    }
}

impl<'de> Visitor<'de> for Level<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut source: A) -> std::result::Result<Self, A::Error> {
        while let Some(item) = source.next_element::<&RawValue>()? {
            self.make_room()?;
            self.items.push(Raw(item.get()));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut source: A) -> std::result::Result<Self, A::Error> {
        while let Some(name) = source.next_key_seed(Name)? {
            self.make_room()?;
            self.members.push((name, Raw(source.next_value::<&RawValue>()?.get())));
        }
        Ok(self)
    }
}
