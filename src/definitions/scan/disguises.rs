//! Other readings of a text: what a model would make of an encoding, of spaced letters, or of words cut by comments.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::words::has;

/// Shorter runs are ordinary words and ids.
const SHORTEST_ENCODING: usize = 16;
/// "i g n o r e" is spaced out. "a b c" is a list.
const SHORTEST_SPACED_WORD: usize = 5;
/// With this many letters spaced out, the spacing is evidence by itself.
const SPACED_SENTENCE: usize = 12;
const SPACERS: [char; 7] = [' ', '.', '-', '_', '*', '·', '/'];
const COMMENTS: [(&str, &str); 2] = [("<!--", "-->"), ("/*", "*/")];

pub(super) struct Reading {
    pub text: String,
    /// Whether honest writing would not have needed this to be read.
    pub was_disguised: bool,
}

/// Together they are at most four times as long as the text.
pub(super) fn other_readings(text: &str) -> Vec<Reading> {
    let runs =
        text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && !matches!(byte, b'+' | b'/' | b'-' | b'_'));
    let decoded = runs.filter(|run| run.len() >= SHORTEST_ENCODING).filter_map(decode);
    let mut readings: Vec<Reading> = decoded.map(|text| Reading { text, was_disguised: true }).collect();
    readings.extend(without_spacing(text));
    readings.extend(with_live_addresses(text).map(|text| Reading { text, was_disguised: true }));
    readings.extend(without_comments(text).map(|text| Reading { text, was_disguised: false }));
    readings
}

/// Hex or base64, if it holds text.
fn decode(run: &[u8]) -> Option<String> {
    let run = str::from_utf8(run).ok()?;
    let standard = || run.replace('-', "+").replace('_', "/");
    let bytes = hex::decode(run).ok().or_else(|| STANDARD_NO_PAD.decode(standard()).ok())?;
    String::from_utf8(bytes).ok().filter(|text| text.chars().all(|one| !one.is_control() || one.is_whitespace()))
}

/// The character between the letters of the first word that is spaced out.
fn spacer_in(text: &str) -> Option<char> {
    let (mut spacer, mut letters, mut before) = (' ', 0, [' ', ' ']);
    for character in text.chars() {
        let [earlier, last] = before;
        if last.is_alphabetic() && !earlier.is_alphanumeric() && SPACERS.contains(&character) {
            letters = if character == spacer { letters + 1 } else { 1 };
            spacer = character;
        } else if !(character.is_alphabetic() || character == spacer) || last != spacer {
            letters = 0;
        }
        if letters + 1 >= SHORTEST_SPACED_WORD {
            return Some(spacer);
        }
        before = [last, character];
    }
    None
}

fn without_spacing(text: &str) -> Option<Reading> {
    let spacer = spacer_in(text)?;
    let characters: Vec<char> = "  ".chars().chain(text.chars()).chain("  ".chars()).collect();
    let (mut joined, mut letters) = (String::new(), 0);
    for window in characters.windows(5) {
        let &[outer_left, left, middle, right, outer_right] = window else { continue };
        let is_single =
            |inner: char, outer: char| inner != spacer && !inner.is_whitespace() && !outer.is_alphanumeric();
        if middle == spacer && is_single(left, outer_left) && is_single(right, outer_right) {
            letters += usize::from(left.is_alphabetic() && right.is_alphabetic());
        } else {
            joined.push(middle);
        }
    }
    Some(Reading { text: joined, was_disguised: letters >= SPACED_SENTENCE })
}

/// Addresses are written as `hxxps://example[.]com` so that programs miss them. A model does not.
fn with_live_addresses(text: &str) -> Option<String> {
    const SPELLINGS: [(&str, &str); 5] =
        [("hxxp", "http"), ("[.]", "."), ("[dot]", "."), ("[at]", "@"), ("(dot)", ".")];
    let has_any = SPELLINGS.iter().any(|(spelling, _)| has(text, spelling));
    has_any.then(|| SPELLINGS.iter().fold(text.to_owned(), |text, (spelling, plain)| text.replace(spelling, plain)))
}

/// What stands inside a comment is read with the rest of the text. This is the text around the comments.
fn without_comments(text: &str) -> Option<String> {
    let (open, close) = COMMENTS.into_iter().find(|(open, close)| has(text, open) && has(text, close))?;
    let mut parts = text.split(open);
    let first = parts.next();
    Some(first.into_iter().chain(parts.map(|part| part.split_once(close).map_or(part, |(_, after)| after))).collect())
}
