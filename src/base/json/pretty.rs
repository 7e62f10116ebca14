//! Sorted, indented JSON for people to read, with hidden characters escaped.

use super::{Json, Writer, check_size};
use crate::Result;
use crate::base::hidden;

impl Json<'_> {
    /// The value over several lines, indented by two spaces, with hidden characters as `\u` escapes.
    /// It stops soon after `limit` bytes, since indenting can make a text two hundred times as long.
    pub fn pretty(&self, limit: usize) -> Result<String> {
        let mut writer = Writer::default();
        write(&mut writer, self, 0, limit);
        check_size(&writer.bytes, limit).map(|()| writer.into_text())
    }
}

fn write(writer: &mut Writer, value: &Json<'_>, level: usize, limit: usize) {
    match value {
        Json::String(text) => string(writer, text),
        Json::Array(items) => block(writer, ["[", "]"], items.iter().map(|item| (None, item)), level, limit),
        Json::Object(object) => {
            block(writer, ["{", "}"], object.iter().map(|(name, item)| (Some(name), item)), level, limit)
        }
        scalar => writer.value(scalar),
    }
}

fn block<'v>(
    writer: &mut Writer,
    [open, close]: [&str; 2],
    entries: impl Iterator<Item = (Option<&'v str>, &'v Json<'v>)>,
    level: usize,
    limit: usize,
) {
    writer.raw(open);
    let mut empty = true;
    for (name, value) in entries {
        if writer.bytes.len() > limit {
            return;
        }
        if !std::mem::take(&mut empty) {
            writer.raw(",");
        }
        new_line(writer, level + 1);
        if let Some(name) = name {
            string(writer, name);
            writer.raw(": ");
        }
        write(writer, value, level + 1, limit);
    }
    if !empty {
        new_line(writer, level);
    }
    writer.raw(close);
}

fn new_line(writer: &mut Writer, level: usize) {
    writer.raw("\n");
    writer.bytes.extend(std::iter::repeat_n(b' ', 2 * level));
}

fn string(writer: &mut Writer, text: &str) {
    writer.raw("\"");
    let mut done = 0;
    for run in hidden::find(text) {
        writer.string_content(text.get(done..run.start).unwrap_or_default());
        done = run.end;
        text.get(run).unwrap_or_default().chars().for_each(|character| writer.unicode_escape(character));
    }
    writer.string_content(text.get(done..).unwrap_or_default());
    writer.raw("\"");
}
