//! Reads settings into typed structs with serde. An error gives the place, and never quotes a value: it may be a secret.

use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Expected, IntoDeserializer, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_path_to_error::Segment;

use super::hidden::quote;
use super::json::{Json, pointer};
use crate::{Code, Error};

/// Reads JSON as a `T`. A fault in its shape gets `code`.
pub(crate) fn read<T: DeserializeOwned>(json: &[u8], code: Code) -> crate::Result<T> {
    serde_path_to_error::deserialize(Reader(&Json::parse(json)?)).map_err(|fault| {
        let place = fault.path().iter().fold(String::new(), |parent, segment| match segment {
            Segment::Seq { index } => format!("{parent}/{index}"),
            Segment::Map { key } => pointer::child(&parent, key),
            Segment::Enum { .. } | Segment::Unknown => parent,
        });
        let error = Error::new(code, fault.into_inner().0);
        if place.is_empty() { error } else { error.at(place) }
    })
}

/// The known name that is spelled most like `name`.
pub(crate) fn nearest<'k>(name: &str, known: impl IntoIterator<Item = &'k str>) -> &'k str {
    // The distance takes time in proportion to the length, and no known name is nearly this long.
    let start: String = name.chars().take(64).collect();
    known.into_iter().min_by_key(|known| strsim::levenshtein(known, &start)).unwrap_or_default()
}

pub(crate) fn unknown_member<'k>(name: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    format!("The member {} is unknown; the nearest known one is \"{}\"", quote(name), nearest(name, known))
}

#[derive(Debug)]
struct Mismatch(String);

fn expected(what: impl fmt::Display) -> Mismatch {
    Mismatch(format!("Expected {what}"))
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Mismatch {}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(message.to_string())
    }

    fn invalid_type(_: Unexpected<'_>, wanted: &dyn Expected) -> Self {
        expected(wanted)
    }

    fn invalid_value(_: Unexpected<'_>, wanted: &dyn Expected) -> Self {
        expected(wanted)
    }

    fn unknown_variant(_: &str, known: &'static [&'static str]) -> Self {
        expected(format_args!("one of {}", known.join(", ")))
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        Self(unknown_member(name, known.iter().copied()))
    }

    fn missing_field(name: &'static str) -> Self {
        Self(format!("The member \"{name}\" is missing"))
    }
}

/// Stricter than `serde_json`, which would take an array for a struct and an object for an enum.
#[derive(Clone, Copy)]
struct Reader<'j>(&'j Json<'j>);

impl<'de> Reader<'de> {
    fn only_if<V: Visitor<'de>>(self, fits: bool, what: &str, visitor: V) -> Result<V::Value, Mismatch> {
        if fits { self.deserialize_any(visitor) } else { Err(expected(what)) }
    }
}

impl<'de> IntoDeserializer<'de, Mismatch> for Reader<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Reader<'de> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.0 {
            Json::Null => visitor.visit_unit(),
            Json::Bool(value) => visitor.visit_bool(*value),
            Json::Number(value) => visitor.visit_f64(*value),
            Json::String(text) => visitor.visit_str(text),
            Json::Array(items) => visitor.visit_seq(SeqDeserializer::new(items.iter().map(Reader))),
            Json::Object(object) => {
                visitor.visit_map(MapDeserializer::new(object.iter().map(|(name, value)| (name, Reader(value)))))
            }
        }
    }

    /// An empty member in YAML is null, and means the same as none.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.only_if(matches!(self.0, Json::Bool(_)), "true or false", visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.only_if(self.0.as_array().is_some(), "an array", visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.only_if(self.0.as_object().is_some(), "an object", visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Mismatch> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_enum(self.0.as_str().unwrap_or_default().into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct
        tuple tuple_struct identifier ignored_any
    }
}

/// Defines a type that holds only the values that pass a test, and says what it expected otherwise.
macro_rules! checked {
    ($($name:ident($inner:ty), $what:literal, $test:expr;)*) => {$(
        #[doc = concat!("Only ", $what, ".")]
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[cfg_attr(feature = "js", derive(tsify::Tsify))]
        pub struct $name(pub $inner);

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                let test: fn(&$inner) -> bool = $test;
                let value = <$inner>::deserialize(source).ok().filter(test);
                value.map(Self).ok_or_else(|| de::Error::custom(concat!("Expected ", $what)))
            }
        }
    )*};
}

fn is_whole(number: f64, least: f64, most: f64) -> bool {
    number.fract() == 0.0 && (least..=most).contains(&number)
}

checked! {
    NonEmpty(String), "a string that is not empty", |text| !text.is_empty();
    Positive(f64), "a number above 0", |number| *number > 0.0;
    NotNegative(f64), "a number from 0 up", |number| *number >= 0.0;
    Port(f64), "a whole number from 0 to 65535", |number| is_whole(*number, 0.0, 65_535.0);
    Seconds(f64), "a whole number from 1 to 86400", |number| is_whole(*number, 1.0, 86_400.0);
    Milliseconds(f64), "a whole number from 1 to 86400000", |number| is_whole(*number, 1.0, 86_400_000.0);
    SessionCount(f64), "a whole number from 1 to 100000", |number| is_whole(*number, 1.0, 100_000.0);
    RecordCount(f64), "a whole number from 1 to 1000000", |number| is_whole(*number, 1.0, 1_000_000.0);
}
