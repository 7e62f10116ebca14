//! Walks a paged list to its end, or refuses it.

use std::collections::BTreeSet;

use crate::base::hash::sha256_hex;
use crate::base::json::{MAX_BYTES, Raw, RawObject, check_items_value_count};
use crate::definitions::catalog::check_count;
use crate::definitions::snapshot::Kind;
use crate::protocol::rpc::invalid;
use crate::{Code, Error, Result};

/// Stops a list that never ends. For scale, the official client stops at 64 pages.
const MAX_PAGES: usize = 10_000;
/// For all the cursors of one list. Each is sent back, so they would pile up for a server that has stopped reading.
const MAX_CURSOR_BYTES: usize = 4 << 20;

/// One page of a list.
pub(crate) struct Page<'a> {
    pub members: RawObject<'a>,
    pub entries: Vec<Raw<'a>>,
    pub next_cursor: Option<String>,
}

impl<'a> Page<'a> {
    pub fn read(kind: Kind, result: Raw<'a>) -> Result<Self> {
        let members = result.members()?;
        let list = members.get_unambiguous(kind.section())?.filter(|list| list.is_array());
        let entries =
            list.ok_or_else(|| invalid(&format!("The result has no array of {}", kind.section())))?.items()?;
        // The empty string is a real cursor.
        let cursor = members.get_unambiguous("nextCursor")?.filter(|cursor| !cursor.is_null());
        let next_cursor =
            cursor.map(|cursor| cursor.as_str().ok_or_else(|| invalid("nextCursor is not a string"))).transpose()?;
        Ok(Self { members, entries, next_cursor: next_cursor.map(Into::into) })
    }

    fn hash_of_entries(&self) -> String {
        sha256_hex(self.entries.iter().map(|entry| entry.text()).collect::<Vec<_>>().join(",").as_bytes())
    }
}

#[derive(Default)]
pub(crate) struct Walk {
    /// The text of each entry so far, as served.
    pub entries: Vec<String>,
    /// A hash of each earlier page's entries, with a hash of the cursor that came with them.
    pages: BTreeSet<(String, String)>,
    last_cursor_was_empty: bool,
    bytes: usize,
    cursor_bytes: usize,
}

impl Walk {
    pub fn is_at_start(&self) -> bool {
        self.pages.is_empty()
    }

    /// Some servers write `""` for "no more pages", and then answer a request for that page with an error.
    pub fn may_end_in_error(&self) -> bool {
        self.last_cursor_was_empty
    }

    /// Takes a page and returns the cursor to ask for next, if any.
    pub fn add(&mut self, page: Page<'_>) -> Result<Option<String>> {
        if self.repeats(&page) {
            return self.end().map(|()| None);
        }
        check_count(self.entries.len() + page.entries.len())?;
        self.bytes += page.entries.iter().map(|entry| entry.text().len()).sum::<usize>();
        if self.bytes > MAX_BYTES {
            return Err(Error::new(Code::TooLarge, format!("The list is larger than {} MiB", MAX_BYTES >> 20)));
        }
        self.entries.extend(page.entries.iter().map(|entry| entry.text().to_owned()));
        let Some(cursor) = &page.next_cursor else { return self.end().map(|()| None) };
        self.cursor_bytes += cursor.len();
        if self.cursor_bytes > MAX_CURSOR_BYTES {
            let problem = format!("The list's cursors are larger than {} MiB", MAX_CURSOR_BYTES >> 20);
            return Err(Error::new(Code::TooLarge, problem));
        }
        self.last_cursor_was_empty = cursor.is_empty();
        self.pages.insert((page.hash_of_entries(), sha256_hex(cursor.as_bytes())));
        if self.pages.len() >= MAX_PAGES {
            return Err(Error::new(Code::ListIncomplete, format!("The server's list has more than {MAX_PAGES} pages")));
        }
        Ok(page.next_cursor)
    }

    /// A page that has come before, with the same cursor, can lead only to pages that we have read.
    fn repeats(&self, page: &Page<'_>) -> bool {
        let cursor = page.next_cursor.as_ref().filter(|_| !self.is_at_start());
        cursor.is_some_and(|cursor| self.pages.contains(&(page.hash_of_entries(), sha256_hex(cursor.as_bytes()))))
    }

    /// Each page may be within the limit on values while the whole list is over it.
    pub fn end(&self) -> Result<()> {
        check_items_value_count(&self.entries)
    }
}
