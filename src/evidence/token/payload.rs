//! Reads the JSON inside an envelope. Its first fault, left to right, decides the reason.

use super::reason::Reason::{DuplicateJsonKey, MalformedPayload, NoncanonicalPayload};
use super::reason::{Checked, require};
use crate::base::json::{Fault, Json, first_fault};

const MAX_DEPTH: usize = 32;

pub(super) fn read(payload: &[u8]) -> Checked<Json<'_>> {
    let text = str::from_utf8(payload).map_err(|_| MalformedPayload)?;
    match first_fault(text, MAX_DEPTH) {
        Some(Fault::RepeatedName) => return Err(DuplicateJsonKey),
        Some(Fault::Malformed) => return Err(MalformedPayload),
        None => {}
    }
    let value = Json::parse(payload).map_err(|_| MalformedPayload)?;
    require(value.canonical() == text, NoncanonicalPayload)?;
    Ok(value)
}
