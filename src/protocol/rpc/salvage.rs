//! Finds the id of a message that cannot be read whole, so that only its own request fails.

use super::Id;
use crate::base::json::Raw;

/// How many bytes are searched at each end of the message. An id is among its first or last few members.
const WINDOW: usize = 1024;
/// Each comma costs a parse, and one batch can bring a thousand broken messages.
const COMMAS_AT_EACH_END: usize = 16;

/// The id, and whether the message seems to be a request, from the message's two ends.
pub(crate) fn salvage_id(start: &[u8], end: &[u8]) -> Option<(Id, bool)> {
    let start = String::from_utf8_lossy(start.get(..WINDOW).unwrap_or(start));
    let end = String::from_utf8_lossy(end.get(end.len().saturating_sub(WINDOW)..).unwrap_or(end));
    // Cut the text at each comma, and close the object. That parses only if the comma separates members of the
    // outermost object, so a nested `id` is never taken.
    let heads = start
        .match_indices(',')
        .take(COMMAS_AT_EACH_END)
        .filter_map(|(cut, _)| Some(format!("{}}}", start.get(..cut)?)));
    let tails = end
        .rmatch_indices(',')
        .take(COMMAS_AT_EACH_END)
        .filter_map(|(cut, _)| Some(format!("{{{}", end.get(cut + 1..)?)));
    let (mut id, mut is_request) = (None, false);
    for fragment in heads.chain(tails) {
        let members = Raw::new(&fragment).members_unchecked().unwrap_or_default();
        id = id.or_else(|| Id::read(members.get("id")?).ok());
        is_request |= members.get("method").is_some();
    }
    Some((id?, is_request))
}

/// The id of a server's response that cannot be read whole. It may follow a byte-order mark, or start a batch.
pub(crate) fn salvage_response_id(start: &[u8], end: &[u8]) -> Option<Id> {
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let (id, is_request) = salvage_id(start.strip_prefix(b"[").unwrap_or(start), end)?;
    (!is_request).then_some(id)
}
