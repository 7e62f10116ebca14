//! Characters that a model reads and a person does not see.

use std::fmt::Write;
use std::ops::Range;

const TAGS: std::ops::RangeInclusive<char> = '\u{e0000}'..='\u{e007f}';
const BLACK_FLAG: char = '\u{1f3f4}';
/// The only flags that Unicode recommends and that are spelled with tag characters.
const TAG_FLAGS: [&str; 3] = ["gbeng\x7f", "gbsct\x7f", "gbwls\x7f"];
const LONGEST_QUOTE: usize = 200;

/// The byte ranges of `text` that hold hidden characters. Those that ordinary emoji and scripts need are left out.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
        return runs;
    }
    let mut flag_end = 0;
    for (start, character) in text.char_indices() {
        let end = start + character.len_utf8();
        let (before, after) = (text.get(..start).unwrap_or_default(), text.get(end..).unwrap_or_default());
        if character == BLACK_FLAG {
            flag_end = end + flag_length(after);
        }
        if start < flag_end || !is_invisible(character) || is_ordinary(before, character, after.chars().next()) {
            continue;
        }
        match runs.last_mut() {
            Some(run) if run.end == start => run.end = end,
            _ => runs.push(start..end),
        }
    }
    runs
}

/// `text` with hidden characters as visible escapes and tag characters decoded. Line feeds and tabs stay.
pub fn reveal(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut done = 0;
    for run in find(text) {
        shown.push_str(text.get(done..run.start).unwrap_or_default());
        done = run.end;
        let mut characters = text.get(run).unwrap_or_default().chars().peekable();
        while let Some(character) = characters.next() {
            if let Some(first) = printable_tag(character) {
                shown.push_str("\\tags{");
                shown.push(first);
                shown.extend(std::iter::from_fn(|| {
                    characters.next_if(|c| printable_tag(*c).is_some()).and_then(printable_tag)
                }));
                shown.push('}');
            } else {
                let _ = write!(shown, "\\u{{{:04X}}}", u32::from(character));
            }
        }
    }
    shown.push_str(text.get(done..).unwrap_or_default());
    shown
}

/// As [`reveal`], on one line.
pub fn reveal_line(text: &str) -> String {
    reveal(text).replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t")
}

/// Text from a server or a file, made safe for a message: revealed, on one line, cut short and in quotes.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("\"{}…\"", reveal_line(text.get(..end).unwrap_or_default())),
        None => format!("\"{}\"", reveal_line(text)),
    }
}

fn tag_value(character: char) -> Option<char> {
    TAGS.contains(&character).then(|| char::from(character as u8))
}

fn printable_tag(character: char) -> Option<char> {
    tag_value(character).filter(|ascii| !ascii.is_ascii_control())
}

fn flag_length(after_flag: &str) -> usize {
    let spelled: String = after_flag.chars().map_while(tag_value).take(6).collect();
    if TAG_FLAGS.contains(&spelled.as_str()) { spelled.len() * TAGS.start().len_utf8() } else { 0 }
}

/// Controls, line separators, and Unicode's default-ignorable code points.
pub(crate) fn is_invisible(character: char) -> bool {
    matches!(u32::from(character),
        0..=8 | 0xb..=0x1f | 0x7f..=0x9f | 0xad | 0x34f | 0x61c | 0x115f | 0x1160 | 0x17b4 | 0x17b5 | 0x180b..=0x180f
        | 0x200b..=0x200f | 0x2028..=0x202e | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0
        | 0xfff0..=0xfffb | 0x13430..=0x1343f | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff)
}

/// Whether ordinary writing needs this invisible character here. Each case requires a visible neighbour, so a run of
/// invisible characters is never ordinary.
fn is_ordinary(before: &str, character: char, next: Option<char>) -> bool {
    let mut earlier = before.chars().rev();
    let previous = earlier.next();
    let follows = |class: fn(char) -> bool| previous.is_some_and(|c| class(c) && !is_invisible(c));
    let precedes = |class: fn(char) -> bool| next.is_some_and(|c| class(c) && !is_invisible(c));
    match character {
        '\r' => next == Some('\n'),
        '\u{fe0e}' | '\u{fe0f}' => {
            follows(is_emoji) || (follows(|c| matches!(c, '0'..='9' | '#' | '*')) && next == Some('\u{20e3}'))
        }
        '\u{200d}' => {
            let base = if previous == Some('\u{fe0f}') { earlier.next() } else { previous };
            (base.is_some_and(is_emoji) && precedes(is_emoji)) || follows(uses_joiners)
        }
        '\u{200c}' => follows(uses_joiners),
        '\u{200e}' | '\u{200f}' | '\u{61c}' => follows(is_right_to_left) || precedes(is_right_to_left),
        '\u{200b}' => follows(is_written_unspaced) && precedes(is_written_unspaced),
        '\u{180b}'..='\u{180f}' => follows(|c| matches!(c, '\u{1820}'..='\u{18aa}')),
        '\u{fe00}'..='\u{fe02}' | '\u{e0100}'..='\u{e010f}' => follows(is_ideograph),
        _ => false,
    }
}

fn is_emoji(character: char) -> bool {
    matches!(u32::from(character),
        0xa9 | 0xae | 0x203c | 0x2049 | 0x2122 | 0x2139 | 0x2194..=0x21aa | 0x231a..=0x23ff | 0x24c2 | 0x25aa..=0x27bf
        | 0x2934 | 0x2935 | 0x2b05..=0x2b55 | 0x3030 | 0x303d | 0x3297 | 0x3299 | 0x1f000..=0x1faff)
}

/// Arabic, Syriac, N'Ko, the Indic scripts, Myanmar and Khmer.
fn uses_joiners(character: char) -> bool {
    matches!(u32::from(character), 0x620..=0xdff | 0x1000..=0x109f | 0x1780..=0x17ff | 0xfb50..=0xfdff | 0xfe70..=0xfefc)
}

fn is_right_to_left(character: char) -> bool {
    matches!(u32::from(character), 0x590..=0x8ff | 0xfb1d..=0xfdff | 0xfe70..=0xfefc)
}

/// Thai, Lao, Myanmar and Khmer mark the ends of words with a zero-width space.
fn is_written_unspaced(character: char) -> bool {
    matches!(u32::from(character), 0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff)
}

fn is_ideograph(character: char) -> bool {
    matches!(u32::from(character), 0x3400..=0x9fff | 0xf900..=0xfaff | 0x20000..=0x323af)
}
