//! Lines as the format has them: LF, CRLF and a lone CR each end one, and U+2028 does not.

use crate::base::json::MAX_BYTES;

pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub(super) fn is_blank(line: &[u8]) -> bool {
    line.iter().all(|byte| matches!(byte, b' ' | b'\t'))
}

pub(super) fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The lines of a whole text that are not blank.
pub(super) fn records_in(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> + Clone {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).split(is_line_end).filter(|line| !is_blank(line))
}

/// Splits a stream, which may be cut anywhere.
#[derive(Default)]
pub(super) struct LineReader {
    unfinished: Vec<u8>,
    too_long: bool,
    after_cr: bool,
}

impl LineReader {
    /// `each` gets every line that this piece completes, or `None` for one that is too long.
    pub fn push(&mut self, mut piece: &[u8], each: &mut dyn FnMut(Option<&[u8]>)) {
        while let Some(first) = piece.first() {
            if std::mem::take(&mut self.after_cr) && *first == b'\n' {
                piece.split_off_first();
                continue;
            }
            let Some(line) = memchr::memchr2(b'\n', b'\r', piece).and_then(|end| piece.split_off(..end)) else {
                return self.keep(piece);
            };
            self.after_cr = piece.split_off_first() == Some(&b'\r');
            if self.unfinished.is_empty() && !self.too_long && line.len() <= MAX_BYTES {
                each(Some(line));
            } else {
                self.keep(line);
                self.finish(each);
            }
        }
    }

    pub fn is_at_line_start(&self) -> bool {
        self.unfinished.is_empty() && !self.too_long
    }

    /// The last line needs no ending.
    pub fn finish(&mut self, each: &mut dyn FnMut(Option<&[u8]>)) {
        if std::mem::take(&mut self.too_long) {
            each(None);
        } else if !self.unfinished.is_empty() {
            each(Some(&self.unfinished));
        }
        self.unfinished.clear();
    }

    fn keep(&mut self, part: &[u8]) {
        self.too_long |= self.unfinished.len() + part.len() > MAX_BYTES;
        if !self.too_long {
            self.unfinished.extend_from_slice(part);
        }
    }
}
