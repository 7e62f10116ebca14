//! Whom a client trusts to sign for a server, and how fresh that must be.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use crate::base::json::Json;
use crate::base::refusal::Refusal;
use crate::base::typed::{self, NonEmpty, NotNegative};
use crate::evidence::keys::PublicKey;
use crate::{Code, Error, Result};

/// The `trust` of a configuration. [`Trust`] explains the members.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "`Trust` has the same members")]
pub struct TrustSettings {
    pub server_id: Option<NonEmpty>,
    #[cfg_attr(feature = "js", tsify(type = "(string | object)[] | undefined"))]
    pub public_keys: Option<Vec<serde_json::Value>>,
    pub max_staleness_seconds: Option<NotNegative>,
    pub max_skew_seconds: Option<NotNegative>,
    pub require_receipts: Option<bool>,
    pub accept_signed: Option<bool>,
}

/// Clones share what has been accepted, so a rollback is noticed across connections.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trust {
    /// The id that the server's manifests must carry. Only a lone manifest can be verified without one.
    pub server_id: Option<String>,
    /// Any of these may sign.
    pub keys: Vec<PublicKey>,
    /// In seconds.
    pub max_staleness: f64,
    /// In seconds.
    pub max_skew: f64,
    /// Whether a result without a valid receipt is withheld.
    pub require_receipts: bool,
    /// Whether a signed change that is not critical needs no approval.
    pub accept_signed: bool,
    /// The time and digest of the newest manifest accepted for each tool.
    newest: Arc<Mutex<BTreeMap<String, (f64, String)>>>,
}

impl Trust {
    /// Reads the members of a configuration's `trust` from JSON. Its `publicKeys` are ignored in favour of `keys`.
    pub fn new(keys: Vec<PublicKey>, settings: &[u8]) -> Result<Self> {
        let given: TrustSettings = typed::read(settings, Code::InvalidArgument)?;
        if keys.is_empty() {
            return Err(Error::new(Code::InvalidArgument, "Nothing can be verified without a public key"));
        }
        Ok(Self {
            server_id: given.server_id.map(|id| id.0),
            keys,
            max_staleness: given.max_staleness_seconds.map_or(300.0, |seconds| seconds.0),
            max_skew: given.max_skew_seconds.map_or(30.0, |seconds| seconds.0),
            require_receipts: given.require_receipts.unwrap_or(false),
            accept_signed: given.accept_signed.unwrap_or(false),
            newest: Arc::default(),
        })
    }

    pub(super) fn check_server(&self, payload: &Json<'_>) -> std::result::Result<(), Refusal> {
        let matches = self.server_id.as_ref().is_none_or(|id| payload.at("server_id").as_str() == Some(id));
        Refusal::ServerIdMismatch.unless(matches)
    }

    /// Refuses a time that is too old, too far ahead or not a number. A time exactly at either limit is accepted.
    pub(super) fn check_age(&self, issued_at: f64, now: f64) -> std::result::Result<(), Refusal> {
        Refusal::ManifestFromFuture.unless(issued_at <= now + self.max_skew)?;
        Refusal::ManifestStale.unless(now - issued_at <= self.max_staleness)
    }

    /// Refuses a manifest that is older than an accepted one with another digest.
    pub(super) fn check_order(&self, tool: &str, issued_at: f64, digest: &str) -> std::result::Result<(), Refusal> {
        let newest = self.newest.lock().map_err(|_| Refusal::ManifestRollback)?;
        Refusal::ManifestRollback
            .unless(newest.get(tool).is_none_or(|(time, accepted)| issued_at >= *time || accepted == digest))
    }

    pub(super) fn remember(&self, tool: &str, issued_at: f64, digest: &str) {
        if let Ok(mut newest) = self.newest.lock()
            && newest
                .get(tool)
                .is_none_or(|(time, accepted)| issued_at > *time || (issued_at == *time && accepted != digest))
        {
            newest.insert(tool.to_owned(), (issued_at, digest.to_owned()));
        }
    }
}
