//! The two ways that mcp-audit-gateway writes a value: as `JSON.stringify` does, and in its tagged form.

use std::collections::BTreeMap;

use crate::base::json::{Json, MAX_DEPTH, MAX_SAFE_INTEGER, Raw, Writer, too_deep};
use crate::{Code, Error, Result};

/// Writes as `JSON.stringify` would: members in their order, but for array indices, which go first.
pub(super) fn write_compact(writer: &mut Writer<'_>, value: Raw<'_>, keep_lone_surrogates: bool) -> Result<()> {
    write_level(writer, value, keep_lone_surrogates, 1)
}

/// Whether the text is already as `JSON.stringify` would write it. Most values are, and need no rewriting.
fn is_compact(text: &str) -> bool {
    match text.as_bytes() {
        [b'"', ..] => !text.contains('\\'),
        [b'0'..=b'9', ..] => text.len() < 16 && text.bytes().all(|byte| byte.is_ascii_digit()),
        bytes => !bytes.iter().any(|byte| matches!(byte, 0..=b' ' | b'\\' | b'0'..=b'9')),
    }
}

fn write_level(writer: &mut Writer<'_>, value: Raw<'_>, keep_lone_surrogates: bool, level: usize) -> Result<()> {
    let mut outcome = Ok(());
    let nested = |writer: &mut Writer<'_>, item| {
        if outcome.is_ok() {
            outcome = write_level(writer, item, keep_lone_surrogates, level + 1);
        }
    };
    if is_compact(value.text()) {
        writer.raw(value.text());
    } else if level > MAX_DEPTH {
        return Err(too_deep(MAX_DEPTH));
    } else if value.is_array() {
        writer.array(value.items()?.into_iter(), nested);
    } else if value.is_object() {
        let object = value.members()?;
        let mut indexed = BTreeMap::new();
        indexed.extend(object.iter().filter_map(|member| Some((array_index(member.0)?, member))));
        writer
            .object(indexed.into_values().chain(object.iter().filter(|(name, _)| array_index(name).is_none())), nested);
    } else {
        match value.parse() {
            Err(fault) if keep_lone_surrogates && fault.code() == Code::LoneSurrogate => {
                write_ill_formed(writer, value.text())
            }
            scalar => writer.value(&scalar?),
        }
    }
    outcome
}

/// A string with lone surrogates, which `JSON.stringify` writes as lower-case escapes.
fn write_ill_formed(writer: &mut Writer<'_>, string: &str) {
    writer.raw("\"");
    for decoded in char::decode_utf16(code_units(string).unwrap_or_default()) {
        match decoded {
            Ok(character) => writer.string_content(character.encode_utf8(&mut [0; 4])),
            Err(lone) => writer.raw(&format!("\\u{:04x}", lone.unpaired_surrogate())),
        }
    }
    writer.raw("\"");
}

/// The UTF-16 of a JSON string whose syntax has been checked.
fn code_units(string: &str) -> Option<Vec<u16>> {
    let mut rest = string.strip_prefix('"')?.strip_suffix('"')?;
    let mut units = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let (escape, after) = escape.split_at_checked(if escape.starts_with('u') { 5 } else { 1 })?;
        units.push(match escape.as_bytes() {
            b"b" => 0x08,
            b"t" => 0x09,
            b"n" => 0x0a,
            b"f" => 0x0c,
            b"r" => 0x0d,
            [itself] => u16::from(*itself),
            _ => u16::from_str_radix(escape.get(1..)?, 16).ok()?,
        });
        rest = after;
    }
    units.extend(rest.encode_utf16());
    Some(units)
}

fn array_index(name: &str) -> Option<u32> {
    name.parse().ok().filter(|index: &u32| *index < u32::MAX && index.to_string() == name)
}

/// Arrays become `["L",[…]]` and objects `["M",[[name,value],…]]`. Only whole numbers have this form.
pub(super) fn write_tagged(writer: &mut Writer<'_>, value: &Json<'_>) -> Result<()> {
    let mut outcome = Ok(());
    let mut nested = |writer: &mut Writer<'_>, item: &Json<'_>| {
        if outcome.is_ok() {
            outcome = write_tagged(writer, item);
        }
    };
    match value {
        Json::Array(items) => {
            writer.raw(r#"["L","#);
            writer.array(items.iter(), nested);
            writer.raw("]");
        }
        Json::Object(object) => {
            writer.raw(r#"["M","#);
            writer.array(object.iter(), |writer, (name, member)| {
                writer.raw("[");
                writer.string(name);
                writer.raw(",");
                nested(writer, member);
                writer.raw("]");
            });
            writer.raw("]");
        }
        Json::Number(number) if number.fract() != 0.0 || number.abs() > MAX_SAFE_INTEGER as f64 => {
            return Err(Error::new(
                Code::InvalidArgument,
                "A record can bind only whole numbers below 2^53; write others as strings",
            ));
        }
        scalar => writer.value(scalar),
    }
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_lone_surrogates_and_normalises_other_escapes() {
        let mut writer = Writer::default();
        let given = r#""é\uD800\ud83d\ude00\uDC00\b\t\n\f\r\/\"\\u\u0041\u0001😀""#;
        write_compact(&mut writer, Raw::new(given), true).unwrap();
        assert_eq!(writer.into_text(), r#""é\ud800😀\udc00\b\t\n\f\r/\"\\uA\u0001😀""#);
    }
}
