//! The record with which a log's key names its successor, and others that a verifier must understand.

use super::record::Record;
use crate::base::json::{Json, object};
use crate::evidence::keys::PublicKey;

const METHOD: &str = "defseal/key_rotated";

pub(super) fn event(old: &PublicKey, new: &PublicKey) -> Json<'static> {
    let new_key = hex::encode(new.to_bytes());
    object! { "event" => "key_rotated", "previousKeyId" => old.id(), "keyId" => new.id(), "newKey" => new_key }
}

impl Record<'_> {
    fn extensions_of(&self, method: &str) -> Option<Json<'_>> {
        (self.text("method")? == method && self.get("extensionsDigest").is_some()).then_some(())?;
        self.get("extensions")?.parse().ok()
    }

    /// The key that this record hands the log over to. It counts only once the record's own checks have passed.
    pub fn successor(&self) -> Option<PublicKey> {
        PublicKey::from_bytes(&hex::decode(self.extensions_of(METHOD)?.text("newKey")).ok()?)
    }

    pub fn reports_lost_records(&self) -> bool {
        self.extensions_of("defseal/recovery").is_some_and(|extensions| extensions.text("reason") == "records_lost")
    }
}
