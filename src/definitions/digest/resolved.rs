//! A resolved schema whose repeated parts are shared, so that its size is known before it is written.

use std::rc::Rc;

use crate::base::json::{Json, Writer, compare_names};

pub(super) type Members<'s> = Vec<(&'s str, Resolved<'s>)>;

#[derive(Clone)]
pub(super) struct Resolved<'s> {
    shape: Rc<Shape<'s>>,
    size: usize,
    depth: usize,
}

enum Shape<'s> {
    Data(&'s Json<'s>),
    Text(String),
    Array(Vec<Resolved<'s>>),
    Object(Members<'s>),
    /// A shared object, plus members that it does not have. Copying the object for each reference would take quadratic
    /// memory.
    Extended(Resolved<'s>, Members<'s>),
}

impl<'s> Resolved<'s> {
    pub fn data(value: &'s Json<'s>, scratch: &mut Writer) -> Self {
        scratch.clear();
        scratch.value(value);
        Self { shape: Rc::new(Shape::Data(value)), size: scratch.bytes.len(), depth: value.depth() }
    }

    /// A string that needs no escapes.
    pub fn text(text: String) -> Self {
        Self { size: text.len() + 2, depth: 0, shape: Rc::new(Shape::Text(text)) }
    }

    pub fn array(items: Vec<Self>) -> Self {
        let size = items.iter().fold(1, |size: usize, item| size.saturating_add(item.size).saturating_add(1));
        let depth = 1 + items.iter().map(|item| item.depth).max().unwrap_or(0);
        Self { shape: Rc::new(Shape::Array(items)), size: size.max(2), depth }
    }

    pub fn object(mut members: Members<'s>, scratch: &mut Writer) -> Self {
        sort(&mut members);
        let (size, depth) = measure(&members, scratch);
        Self { shape: Rc::new(Shape::Object(members)), size: size.saturating_add(1).max(2), depth }
    }

    /// This object with `extra` members, none of which it has yet.
    pub fn extended(self, extra: Members<'s>, scratch: &mut Writer) -> Self {
        if extra.is_empty() {
            return self;
        }
        let (size, depth) = measure(&extra, scratch);
        let own_size = if self.size == "{}".len() { 1 } else { self.size };
        let depth = depth.max(self.depth);
        Self { shape: Rc::new(Shape::Extended(self, extra)), size: own_size.saturating_add(size), depth }
    }

    /// The length of the canonical form in bytes, saturating.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn is_object(&self) -> bool {
        matches!(*self.shape, Shape::Object(_) | Shape::Extended(..))
    }

    /// A member that was copied from the schema as served.
    pub fn data_member(&self, name: &str) -> Option<&'s Json<'s>> {
        let among = |members: &Members<'s>| {
            let index = members.binary_search_by(|(other, _)| compare_names(other, name)).ok()?;
            if let Shape::Data(value) = *members.get(index)?.1.shape { Some(value) } else { None }
        };
        match &*self.shape {
            Shape::Object(members) => among(members),
            Shape::Extended(base, extra) => among(extra).or_else(|| base.data_member(name)),
            _ => None,
        }
    }

    fn members(&self) -> Members<'s> {
        match &*self.shape {
            Shape::Object(members) => members.clone(),
            Shape::Extended(base, extra) => {
                let mut members = base.members();
                members.extend(extra.iter().cloned());
                sort(&mut members);
                members
            }
            _ => Vec::new(),
        }
    }

    pub fn write(&self, writer: &mut Writer) {
        let write_members = |writer: &mut Writer, members: &Members<'s>| {
            writer.object(members.iter().map(|(name, value)| (*name, value)), |writer, value| value.write(writer));
        };
        match &*self.shape {
            Shape::Data(value) => writer.value(value),
            Shape::Text(text) => writer.string(text),
            Shape::Array(items) => writer.array(items.iter(), |writer, item| item.write(writer)),
            Shape::Object(members) => write_members(writer, members),
            Shape::Extended(..) => write_members(writer, &self.members()),
        }
    }
}

fn sort(members: &mut Members<'_>) {
    members.sort_unstable_by(|(left, _), (right, _)| compare_names(left, right));
}

/// The bytes that members take with one separator each, and the depth of an object that holds them.
fn measure(members: &Members<'_>, scratch: &mut Writer) -> (usize, usize) {
    members.iter().fold((0, 1), |(size, depth), (name, value)| {
        scratch.clear();
        scratch.string(name);
        (size.saturating_add(scratch.bytes.len() + 2).saturating_add(value.size), depth.max(value.depth + 1))
    })
}
