//! Checks a value against a closed description: how locks, log events and tokens are validated.

use crate::base::hash::is_tagged_digest;
use crate::base::json::{Json, pointer};
use crate::base::typed::unknown_member;
use crate::{Code, Error, Result};

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Any,
    Boolean,
    /// A string, with what to call it and its test.
    Text(&'static str, fn(&str) -> bool),
    OneOf(&'static [&'static str]),
    Integer(u64, u64),
    /// Items of one shape, with their least and greatest count.
    Array(&'static Shape, usize, usize),
    /// An object with any names.
    Map(&'static Shape),
    /// An object with these members and no other.
    Object(&'static [Member]),
    /// An object with these members, and perhaps others.
    Open(&'static [Member]),
}

#[derive(Clone, Copy)]
pub(crate) struct Member {
    name: &'static str,
    shape: Shape,
    required: bool,
    nullable: bool,
}

pub(crate) const STRING: Shape = Shape::Text("a string", |_| true);
pub(crate) const NON_EMPTY: Shape = Shape::Text("a string that is not empty", |text| !text.is_empty());
pub(crate) const DIGEST: Shape = Shape::Text("\"sha256:\" and 64 lower-case hex digits", is_tagged_digest);

pub(crate) const fn required(name: &'static str, shape: Shape) -> Member {
    Member { name, shape, required: true, nullable: false }
}

pub(crate) const fn optional(name: &'static str, shape: Shape) -> Member {
    Member { name, shape, required: false, nullable: false }
}

/// May be absent or null.
pub(crate) const fn nullable(name: &'static str, shape: Shape) -> Member {
    Member { name, shape, required: false, nullable: true }
}

pub(crate) const fn list(item: &'static Shape) -> Shape {
    Shape::Array(item, 0, usize::MAX)
}

impl Shape {
    /// The value itself is never quoted in the error.
    pub fn check(&self, value: &Json<'_>, code: Code) -> Result<()> {
        let inside = |token: &str, result: Result<()>| result.map_err(|fault| fault.below(&pointer::child("", token)));
        match (*self, value) {
            (Self::Any, _) | (Self::Boolean, Json::Bool(_)) => Ok(()),
            (Self::Text(_, accepts), Json::String(text)) if accepts(text) => Ok(()),
            (Self::OneOf(choices), Json::String(text)) if choices.contains(&text.as_ref()) => Ok(()),
            (Self::Integer(least, most), _)
                if value.as_u64().is_some_and(|number| (least..=most).contains(&number)) =>
            {
                Ok(())
            }
            (Self::Array(shape, least, most), Json::Array(items)) if (least..=most).contains(&items.len()) => items
                .iter()
                .enumerate()
                .try_for_each(|(index, item)| inside(&index.to_string(), shape.check(item, code))),
            (Self::Map(shape), Json::Object(object)) => {
                object.iter().try_for_each(|(name, member)| inside(name, shape.check(member, code)))
            }
            (Self::Object(members) | Self::Open(members), Json::Object(object)) => {
                for (name, value) in object.iter() {
                    match members.iter().find(|member| member.name == name) {
                        Some(member) if member.nullable && value.is_null() => {}
                        Some(member) => inside(name, member.shape.check(value, code))?,
                        None if matches!(self, Self::Open(_)) => {}
                        None => inside(
                            name,
                            Err(Error::new(code, unknown_member(name, members.iter().map(|member| member.name)))),
                        )?,
                    }
                }
                let missing = members.iter().find(|member| member.required && object.get(member.name).is_none());
                missing.map_or(Ok(()), |member| {
                    Err(Error::new(code, format!("The member \"{}\" is missing", member.name)))
                })
            }
            _ => Err(Error::new(code, format!("Expected {}", self.describe()))),
        }
    }

    fn describe(&self) -> String {
        match *self {
            Self::Any => "any value".to_owned(),
            Self::Boolean => "true or false".to_owned(),
            Self::Text(description, _) => description.to_owned(),
            Self::OneOf(choices) => format!("one of {}", choices.join(", ")),
            Self::Integer(least, most) => format!("a whole number from {least} to {most}"),
            Self::Array(_, 0, usize::MAX) => "an array".to_owned(),
            Self::Array(_, least, usize::MAX) => format!("an array of {least} or more items"),
            Self::Array(_, least, most) => format!("an array of {least} to {most} items"),
            Self::Map(_) | Self::Object(_) | Self::Open(_) => "an object".to_owned(),
        }
    }
}
