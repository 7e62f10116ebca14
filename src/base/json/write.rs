//! The RFC 8785 writer.

use std::io::Write;

use super::{Json, MAX_SAFE_INTEGER};

/// Writes canonical JSON into a buffer that can be used again.
#[derive(Default)]
pub struct Writer<'s> {
    pub bytes: Vec<u8>,
    source: &'s [u8],
    /// Whether an integer was written that languages read differently: see `is_unsafe_integer`.
    pub saw_unsafe_integer: bool,
}

/// From 1e21 up, every language prints an exponent and so agrees that the number is a float.
pub fn is_unsafe_integer(number: f64) -> bool {
    number.abs() > MAX_SAFE_INTEGER as f64 && number.abs() < 1e21
}

impl<'s> Writer<'s> {
    /// A faster writer for values that were parsed from `source` and not changed since.
    pub fn for_source(source: &'s str) -> Self {
        Self { source: source.as_bytes(), ..Self::default() }
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.saw_unsafe_integer = false;
    }

    pub fn into_text(self) -> String {
        // Cannot fail: strings are cut only at ASCII characters.
        String::from_utf8(self.bytes).unwrap_or_default()
    }

    /// Writes text that is JSON already.
    pub fn raw(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes());
    }

    pub fn value(&mut self, value: &Json<'_>) {
        // Most values are strings. Handling them here saves a function call for each.
        if let Json::String(text) = value { self.string(text) } else { self.any_value(value) }
    }

    fn any_value(&mut self, value: &Json<'_>) {
        match value {
            Json::Null => self.raw("null"),
            Json::Bool(true) => self.raw("true"),
            Json::Bool(false) => self.raw("false"),
            Json::Number(number) => self.number(*number),
            Json::String(text) => self.string(text),
            Json::Array(items) => self.array(items.iter(), Self::value),
            Json::Object(object) => self.object(object.iter(), Self::value),
        }
    }

    #[inline]
    pub fn array<T>(&mut self, items: impl Iterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        self.bytes.push(b'[');
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.bytes.push(b',');
            }
            write(self, item);
        }
        self.bytes.push(b']');
    }

    /// Writes the members in the order given.
    #[inline]
    pub fn object<'n, T>(&mut self, members: impl Iterator<Item = (&'n str, T)>, mut write: impl FnMut(&mut Self, T)) {
        self.bytes.push(b'{');
        for (index, (name, value)) in members.enumerate() {
            if index > 0 {
                self.bytes.push(b',');
            }
            self.string(name);
            self.bytes.push(b':');
            write(self, value);
        }
        self.bytes.push(b'}');
    }

    #[inline(never)]
    pub fn number(&mut self, number: f64) {
        self.saw_unsafe_integer |= is_unsafe_integer(number);
        self.raw(ryu_js::Buffer::new().format(number));
    }

    pub fn string(&mut self, text: &str) {
        // A string that the parser borrowed has no escapes, and stands in the source between its quotes.
        let opening_quote = text.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr()).wrapping_sub(1);
        let quoted_length = text.len() + 2;
        // In wasm, a copy whose length is not known at compile time is a call out of the module. So a short string is
        // copied as a block of fixed length.
        match self.source.get(opening_quote..).and_then(<[u8]>::first_chunk::<32>) {
            Some(block) if quoted_length <= block.len() => {
                let end = self.bytes.len() + quoted_length;
                self.bytes.extend_from_slice(block);
                self.bytes.truncate(end);
            }
            block => self.long_string(text, block.is_some()),
        }
    }

    #[inline(never)]
    fn long_string(&mut self, text: &str, is_plain: bool) {
        self.bytes.push(b'"');
        if is_plain {
            self.raw(text)
        } else {
            self.string_content(text)
        }
        self.bytes.push(b'"');
    }

    pub fn string_content(&mut self, text: &str) {
        let (words, tail) = text.as_bytes().as_chunks::<8>();
        for word in words {
            if needs_escape(word) {
                word.iter().for_each(|byte| self.string_byte(*byte));
            } else {
                self.bytes.extend_from_slice(word);
            }
        }
        tail.iter().for_each(|byte| self.string_byte(*byte));
    }

    #[inline]
    fn string_byte(&mut self, byte: u8) {
        if matches!(byte, 0..0x20 | b'"' | b'\\') { self.escape(byte) } else { self.bytes.push(byte) }
    }

    #[cold]
    fn escape(&mut self, byte: u8) {
        match byte {
            b'"' => self.raw("\\\""),
            b'\\' => self.raw("\\\\"),
            0x08 => self.raw("\\b"),
            b'\t' => self.raw("\\t"),
            b'\n' => self.raw("\\n"),
            0x0c => self.raw("\\f"),
            b'\r' => self.raw("\\r"),
            other => self.unicode_escape(char::from(other)),
        }
    }

    pub fn unicode_escape(&mut self, character: char) {
        for unit in character.encode_utf16(&mut [0; 2]) {
            let _ = write!(self.bytes, "\\u{unit:04x}");
        }
    }
}

/// Whether any of eight bytes is a quote, a backslash or a control character.
#[inline]
fn needs_escape(bytes: &[u8; 8]) -> bool {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let word = u64::from_le_bytes(*bytes);
    (below(word, 0x20) | equal(word, b'"') | equal(word, b'\\')) & (ONES << 7) != 0
}
