//! Bytes to text: strictly for the wire, and as editors and shells save it for files.

use std::borrow::Cow;

use crate::{Code, Error, Result};

/// Reads strict UTF-8, naming the place of the first bad byte.
pub(crate) fn utf8(bytes: &[u8]) -> Result<&str> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| {
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        Error::new(
            Code::InvalidJson,
            "The text is not UTF-8; it may be UTF-16 or in a legacy encoding such as Windows-1252",
        )
        .positioned(Some(position_after(valid)))
    })
}

/// The line and column, in characters, of whatever follows `before`.
pub(crate) fn position_after(before: &str) -> (usize, usize) {
    let line = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() + 1, line.chars().count() + 1)
}

/// Decodes a saved file: UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. Nothing is ever replaced.
pub fn decode_file(bytes: &[u8]) -> Result<Cow<'_, str>> {
    // Without a mark, the zero bytes around the first character give the encoding away: it is ASCII in all we read.
    let text = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [1..=0x7f, 0, 0, 0, ..] => Cow::Owned(utf32(bytes, u32::from_le_bytes)?),
        [0, 0, 0xfe, 0xff, ..] | [0, 0, 0, 1..=0x7f, ..] => Cow::Owned(utf32(bytes, u32::from_be_bytes)?),
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => Cow::Owned(utf16(bytes, u16::from_le_bytes)?),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => Cow::Owned(utf16(bytes, u16::from_be_bytes)?),
        _ => Cow::Borrowed(utf8(bytes)?),
    };
    Ok(match text {
        Cow::Borrowed(text) => Cow::Borrowed(trim_marks(text)),
        Cow::Owned(text) => Cow::Owned(trim_marks(&text).to_owned()),
    })
}

/// Drops byte-order marks, and the end-of-file mark that `copy` leaves on Windows.
fn trim_marks(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}')
}

fn units<const WIDTH: usize>(bytes: &[u8]) -> Result<&[[u8; WIDTH]]> {
    match bytes.as_chunks() {
        (units, []) => Ok(units),
        _ => {
            Err(Error::new(Code::InvalidJson, format!("The UTF-{} text ends in the middle of a character", WIDTH * 8)))
        }
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    collect(char::decode_utf16(units(bytes)?.iter().copied().map(unit)).map(|decoded| decoded.ok()))
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String> {
    collect(units(bytes)?.iter().copied().map(unit).map(char::from_u32))
}

fn collect(characters: impl Iterator<Item = Option<char>>) -> Result<String> {
    let mut text = String::new();
    for character in characters {
        let refusal = || {
            Error::new(Code::LoneSurrogate, "The text holds half of a surrogate pair")
                .positioned(Some(position_after(&text)))
        };
        text.push(character.ok_or_else(refusal)?);
    }
    Ok(text)
}

/// A name of more than 4 KiB is cut to its start, and a digest that tells it from others.
pub(crate) fn shortened(name: &str) -> Cow<'_, str> {
    if name.len() <= MAX_WHOLE_NAME {
        return name.into();
    }
    format!("{name:.200}…{}", super::hash::sha256_tagged(name.as_bytes())).into()
}

/// See [`shortened`].
pub(crate) const MAX_WHOLE_NAME: usize = 4096;
