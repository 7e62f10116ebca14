//! Limits the number of values in a document before its tree is built. In the tree, each value takes up to 150 bytes.

use crate::{Code, Error, Result};

/// Real catalogs have at most one value in 20 bytes. At that density, a catalog reaches the 64 MiB limit before this
/// one.
const MAX_VALUES: usize = 4_000_000;

/// Refuses a text that has too many values. It does not check the syntax; the parser does.
pub fn check_value_count(text: &(impl AsRef<[u8]> + ?Sized)) -> Result<()> {
    let text = text.as_ref();
    // Each value but the first follows one of these. Finding them is far quicker than telling which are in strings.
    let at_most = || 1 + memchr::memchr3_iter(b',', b'[', b'{', text).take(MAX_VALUES).count();
    check(text.len(), || Some(at_most()).filter(|most| *most <= MAX_VALUES).unwrap_or_else(|| count(text)))
}

/// The same for an array of these JSON texts.
pub fn check_items_value_count(items: &[String]) -> Result<()> {
    let length = items.iter().map(|item| item.len() + 1).sum::<usize>() + 1;
    check(length, || 1 + items.iter().map(|item| count(item.as_bytes())).sum::<usize>())
}

/// A value and its comma take two bytes, so a short text need not be counted.
fn check(length: usize, values: impl FnOnce() -> usize) -> Result<()> {
    if length > 2 * MAX_VALUES && values() > MAX_VALUES {
        return Err(Error::new(Code::TooLarge, format!("The input has more than {MAX_VALUES} JSON values")));
    }
    Ok(())
}

/// Counts by punctuation alone, and stops once past the limit.
fn count(text: &[u8]) -> usize {
    let (mut values, mut after_opening, mut bytes) = (1, false, text.iter().copied());
    while let Some(byte) = bytes.next().filter(|_| values <= MAX_VALUES) {
        if byte.is_ascii_whitespace() {
            continue;
        }
        values += usize::from(byte == b',' || (after_opening && !matches!(byte, b']' | b'}')));
        after_opening = matches!(byte, b'[' | b'{');
        while byte == b'"' && bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(b'\\') {
            bytes.next();
        }
    }
    values
}
