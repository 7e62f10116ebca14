//! Remembers the texts in which a scan has found nothing. Half of a real catalog's text, or more, is repeated.

use std::collections::{BTreeMap, BTreeSet};

use super::cues::Cues;

/// Past this, no more texts are remembered.
const MAX_BYTES: usize = 4 << 20;
const BYTES_PER_TEXT: usize = 64;

/// The same words can be harmless in one place and not in another, so each text is kept with the cues of its place.
#[derive(Default)]
pub(super) struct Harmless {
    /// The key also has the length, which is quicker to compare than the text.
    texts: BTreeMap<(usize, Cues), BTreeSet<String>>,
    bytes: usize,
}

impl Harmless {
    pub fn has(&self, text: &str, place: Cues) -> bool {
        self.texts.get(&(text.len(), place)).is_some_and(|texts| texts.contains(text))
    }

    pub fn add(&mut self, text: &str, place: Cues) {
        self.bytes = self.bytes.saturating_add(BYTES_PER_TEXT + text.len());
        if self.bytes <= MAX_BYTES {
            self.texts.entry((text.len(), place)).or_default().insert(text.to_owned());
        }
    }
}
