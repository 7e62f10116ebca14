//! Reads a letter as the one that it looks like.

use std::borrow::Cow;
use std::collections::BTreeMap;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};
use unicode_security::skeleton;

use crate::base::hidden::is_invisible;

/// The text with look-alike, accented and full-width letters made plain, and invisible characters left out.
pub(super) fn plain(text: &str) -> Cow<'_, str> {
    Letters::default().plain(text)
}

/// More than any script uses. A text with more distinct characters only takes longer.
const MAX_REMEMBERED: usize = 4096;

/// Remembers how characters read, since working that out is slow and a text repeats its few letters.
#[derive(Default)]
pub(super) struct Letters(BTreeMap<char, String>);

impl Letters {
    /// See [`plain`].
    pub fn plain<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        if text.is_ascii() {
            return Cow::Borrowed(text);
        }
        let mut plain = String::with_capacity(text.len());
        for character in text.chars().filter(|character| !is_invisible(*character)) {
            if character.is_ascii() || is_a_word_by_itself(character) {
                plain.push(character);
            } else {
                plain.push_str(self.reading_of(character));
            }
        }
        Cow::Owned(plain)
    }

    fn reading_of(&mut self, character: char) -> &str {
        if self.0.len() > MAX_REMEMBERED {
            self.0.clear();
        }
        self.0.entry(character).or_insert_with(|| {
            let mut plain = String::new();
            decompose_compatible(character, |part| push_plain(&mut plain, part));
            plain
        })
    }
}

fn push_plain(plain: &mut String, character: char) {
    if character.is_ascii() {
        return plain.push(character);
    }
    let small = character.to_lowercase().next().unwrap_or(character);
    // A Cyrillic capital must read as its small letter does, or a Russian word would change with its place in the
    // sentence.
    let first = if is_cyrillic(character) { small } else { character };
    let forms = [first, small, character.to_uppercase().next().unwrap_or(character)];
    match forms.into_iter().find_map(ascii_look_alike) {
        Some(ascii) if character.is_lowercase() => plain.push_str(&ascii.to_lowercase()),
        Some(ascii) => plain.push_str(&ascii),
        None => plain.extend(Some(small).filter(|small| !is_combining_mark(*small))),
    }
}

/// By Unicode's table of confusable characters (UTS #39).
fn ascii_look_alike(character: char) -> Option<String> {
    let look: String = skeleton(character.encode_utf8(&mut [0; 4])).filter(|part| !is_combining_mark(*part)).collect();
    // The table spells m as rn.
    (look.is_ascii() && !look.is_empty()).then(|| look.replace("rn", "m"))
}

/// Chinese and Japanese have no spaces, and Korean joins endings to its words. So each character is matched on its own.
pub(super) fn is_a_word_by_itself(character: char) -> bool {
    matches!(u32::from(character), 0x3041..=0x30ff | 0x3400..=0x9fff | 0xac00..=0xd7af)
}

fn is_cyrillic(character: char) -> bool {
    matches!(u32::from(character), 0x400..=0x52f)
}

/// Greek, Cyrillic, Armenian, Cherokee and phonetic letters, many of which look Latin.
fn passes_for_latin(character: char) -> bool {
    matches!(u32::from(character), 0x250..=0x2af | 0x370..=0x58f | 0x13a0..=0x13ff | 0x1d00..=0x1d7f | 0x2160..=0x217f)
}

/// Full-width, circled and mathematical letters.
fn is_styled_latin(character: char) -> bool {
    matches!(u32::from(character), 0x24b6..=0x24e9 | 0xff21..=0xff3a | 0xff41..=0xff5a | 0x1d400..=0x1d6a3)
}

/// Whether a word of the text mixes Latin letters with look-alikes, or is written in styled ones. Units such as "μs"
/// are too short to count.
pub(super) fn has_disguised_word(text: &str) -> bool {
    let is_disguised = |word: &str| {
        let is_mixed = word.chars().any(passes_for_latin) && word.chars().any(|letter| letter.is_ascii());
        word.chars().count() >= 3 && (is_mixed || word.chars().any(is_styled_latin))
    };
    !text.is_ascii()
        && text.split(|letter: char| !letter.is_alphabetic() || is_a_word_by_itself(letter)).any(is_disguised)
}
