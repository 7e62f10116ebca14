//! Finds the first fault in a JSON text, left to right. The parser in `parse.rs` cannot do that, because it notices a
//! repeated name only at the end of the object.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::parse::Name;

pub enum Fault {
    RepeatedName,
    Malformed,
}

/// No value may lie inside more than `max_depth` others. Text after the outermost value is not read.
pub fn first_fault(text: &str, max_depth: usize) -> Option<Fault> {
    let repeated = Cell::new(false);
    let scan = Scan { levels_left: max_depth + 1, repeated: &repeated };
    scan.deserialize(&mut serde_json::Deserializer::from_str(text)).err()?;
    Some(if repeated.get() { Fault::RepeatedName } else { Fault::Malformed })
}

#[derive(Clone, Copy)]
struct Scan<'r> {
    levels_left: usize,
    repeated: &'r Cell<bool>,
}

impl<'de> DeserializeSeed<'de> for Scan<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        let levels_left = self.levels_left.checked_sub(1).ok_or_else(|| de::Error::custom("too deep"))?;
        reader.deserialize_any(Self { levels_left, ..self })
    }
}

macro_rules! accept {
    ($($visit:ident($($kind:ty)?))*) => { $(fn $visit<E>(self $(, _: $kind)?) -> Result<(), E> { Ok(()) })* };
}

impl<'de> Visitor<'de> for Scan<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    accept! { visit_unit() visit_bool(bool) visit_u64(u64) visit_i64(i64) visit_f64(f64) visit_str(&str) }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let mut names = BTreeSet::new();
        while let Some(name) = members.next_key_seed(Name)? {
            if !names.insert(name) {
                self.repeated.set(true);
                return Err(de::Error::custom("repeated"));
            }
            members.next_value_seed(self)?;
        }
        Ok(())
    }
}
