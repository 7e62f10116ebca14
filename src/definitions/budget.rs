//! A budget for the work on one server's definitions. Limits on size are not enough, since a small text can have very
//! many values, lie very deep, or refer to itself so often that it becomes a large one.
//!
//! Work is counted in steps. A step is about what it costs to read one byte. Most work is counted before it is done, but
//! differences can be counted only once they are found.

use super::digest::expanded_size;
use crate::base::json::Json;

/// Each JSON value is allocated, walked and freed.
const STEPS_PER_VALUE: usize = 32;
/// Each definition is hashed, ruled on and, if it has changed, signed into the log.
const STEPS_PER_ENTRY: usize = 8192;
/// Each text is cut into words and matched. A byte beyond ASCII is also looked up, and may become several.
const STEPS_PER_TEXT: usize = 64;
const STEPS_PER_ASCII_BYTE: usize = 8;
const STEPS_PER_OTHER_BYTE: usize = 40;
const STEPS_PER_CHANGE: usize = 512;
/// Each difference gets a pointer and a message.
pub(crate) const STEPS_PER_DETAIL: usize = 128;
/// A comparison reads a value again at each level above it. That is much quicker than the first reading.
const LEVELS_PER_READING: usize = 4;

/// How many more steps may be taken.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget(usize);

impl Budget {
    pub const NONE: Self = Self(0);
    /// For work that a person has asked for, and whose cost only grows with its input.
    pub const UNLIMITED: Self = Self(usize::MAX);
    /// Where nobody else waits for the work. It covers rewriting twenty times the largest real catalog.
    pub const ALONE: Self = Self(320 << 20);
    /// Where other servers wait for it. It covers rewriting that catalog once.
    pub const SHARED: Self = Self(16 << 20);

    /// For all that a first use puts in a lock, which other servers share. It covers eight times that catalog.
    pub const UNREVIEWED: Self = Self(32 << 20);

    /// `is_shared` is whether this process serves other servers too.
    pub fn of_gateway(is_shared: bool) -> Self {
        if is_shared { Self::SHARED } else { Self::ALONE }
    }

    pub fn is_spent(self) -> bool {
        self.0 == 0
    }

    pub fn and(self, steps: usize) -> Self {
        Self(self.0.saturating_add(steps))
    }

    /// Takes the steps, and returns true, if they are there. `steps` is not worked out once nothing is left.
    pub fn spend(&mut self, steps: impl FnOnce() -> usize) -> bool {
        let left = if self.is_spent() { None } else { self.0.checked_sub(steps()) };
        self.0 = left.unwrap_or(0);
        left.is_some()
    }
}

/// The steps to read a list of these texts, or a few more. Counting stops soon after `enough`.
pub(crate) fn steps_to_read<'t>(texts: impl IntoIterator<Item = &'t str>, enough: usize) -> usize {
    let mut steps = 0_usize;
    for text in texts {
        let values = memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes()).take(enough / STEPS_PER_VALUE + 1).count();
        steps = steps.saturating_add(STEPS_PER_ENTRY + text.len()).saturating_add(values * STEPS_PER_VALUE);
        if steps > enough {
            break;
        }
    }
    steps
}

/// The steps to compare a definition with its older form, if it has one.
pub(crate) fn steps_to_compare(old: Option<&Json<'_>>, new: &Json<'_>) -> usize {
    let schemas = old.into_iter().chain([new]).flat_map(|form| [form.at("inputSchema"), form.at("outputSchema")]);
    let expansions = schemas.map(|schema| expanded_size(schema) / LEVELS_PER_READING);
    // The older form is read only where the new one leads.
    let forms = [old.map_or(0, |old| weight(old, 0) / 2), weight(new, 0)];
    expansions.chain(forms).fold(STEPS_PER_CHANGE, usize::saturating_add)
}

/// The steps to scan one reading of one text.
pub(crate) fn steps_to_scan(text: &str) -> usize {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    let others = (text.len() - ascii).saturating_mul(STEPS_PER_OTHER_BYTE);
    ascii.saturating_mul(STEPS_PER_ASCII_BYTE).saturating_add(others).saturating_add(STEPS_PER_TEXT)
}

/// The steps to read a definition from a lock, where each level is also indented.
pub(crate) fn steps_to_keep(definition: &Json<'_>) -> usize {
    STEPS_PER_CHANGE.saturating_add(weight(definition, 0))
}

fn weight(value: &Json<'_>, level: usize) -> usize {
    let at_level = |steps: usize| (steps / LEVELS_PER_READING).saturating_mul(LEVELS_PER_READING + level);
    let items = value.items().iter().map(|item| weight(item, level + 1));
    let members = value.members().map(|(name, member)| at_level(name.len()).saturating_add(weight(member, level + 1)));
    items.chain(members).fold(at_level(STEPS_PER_VALUE + value.as_str().map_or(0, str::len)), usize::saturating_add)
}
