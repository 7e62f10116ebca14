//! Decides, for each call on one connection, whether to execute it, attest again first, or refuse it.

use std::collections::BTreeMap;

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::Serialize;

use super::objects::Manifest;
use super::{ServedTool, Trust};
use crate::base::encoding::to_base64url;
use crate::base::json::{Json, object, parse_text};
use crate::base::refusal::Refusal;
use crate::base::time::Time;
use crate::{Code, Error, Result};

/// The manifest that a verdict is about.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Attested {
    /// The digest of its JWS.
    pub manifest_hash: String,
    /// Negative if it is from the future.
    pub age_seconds: f64,
}

/// What to do about a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// Send it.
    Execute(Attested),
    /// Hold it, run the exchange, and ask [`Gate::conclude`].
    Reattest,
    /// Do not send it. The manifest is given if there was one.
    Refuse(Refusal, Option<Attested>),
}

struct Cached {
    manifest: Manifest,
    /// The digest of the served tool that this manifest has already been matched with, if any.
    matched: Option<String>,
}

/// The manifests that the server has proved on one connection. After an exchange fails, the earlier ones are never used
/// again.
pub struct Gate {
    trust: Trust,
    endpoint: String,
    nonces: ChaCha20Rng,
    challenge: Option<String>,
    cache: BTreeMap<String, Cached>,
    /// Why the last exchange failed, if it did.
    failure: Option<Refusal>,
    /// The greatest difference seen between the wall clock and the monotonic clock.
    offset: f64,
}

impl Gate {
    /// `endpoint` is the URL that was dialled, without credentials, query or fragment; or `stdio`. `seed` is random.
    pub fn new(trust: Trust, endpoint: &str, seed: [u8; 32]) -> Result<Self> {
        if trust.server_id.is_none() {
            return Err(Error::new(Code::InvalidArgument, "A trusted key needs the server id that it signs for"));
        }
        let (endpoint, nonces, failure) =
            (endpoint.to_owned(), ChaCha20Rng::from_seed(seed), Some(Refusal::AttestationUnavailable));
        Ok(Self {
            trust,
            endpoint,
            nonces,
            challenge: None,
            cache: BTreeMap::new(),
            failure,
            offset: f64::NEG_INFINITY,
        })
    }

    /// Whom it trusts.
    pub fn trust(&self) -> &Trust {
        &self.trust
    }

    /// Why the last exchange failed, if it did.
    pub fn failure(&self) -> Option<Refusal> {
        self.failure
    }

    /// 32 random bytes in base64url.
    pub fn nonce(&mut self) -> String {
        let mut bytes = [0; 32];
        self.nonces.fill_bytes(&mut bytes);
        to_base64url(&bytes)
    }

    /// The params of a `defseal/attest` request. Only the latest challenge can be answered, and only once.
    pub fn challenge(&mut self) -> Json<'static> {
        let nonce = self.nonce();
        self.challenge = Some(nonce.clone());
        object! { "nonce" => nonce, "endpoint" => self.endpoint.clone() }
    }

    /// The connection is a new one, or the server has announced a change.
    pub fn forget(&mut self) {
        self.cache.clear();
    }

    /// The time in Unix seconds: the later of the wall clock and an earlier reading advanced by the monotonic clock. So
    /// neither setting the clock back nor a suspend makes a manifest look fresher.
    fn now(&mut self, time: Time) -> f64 {
        self.offset = self.offset.max(time.wall - time.monotonic);
        if self.is_set_back(time) {
            self.forget();
        }
        time.wall.max(time.monotonic + self.offset) / 1000.0
    }

    /// Whether the wall clock has been set back by more than the allowed skew. The extra 2 ms absorb the rounding of
    /// the two clocks, which would otherwise count when no skew is allowed.
    fn is_set_back(&self, time: Time) -> bool {
        time.monotonic + self.offset - time.wall > self.trust.max_skew * 1000.0 + 2.0
    }

    /// Takes the result of the exchange as JSON, or `None` if it failed or timed out.
    pub fn accept(&mut self, result: Option<&str>, time: Time) -> std::result::Result<(), Refusal> {
        self.now(time);
        self.forget();
        self.failure = self.take_result(result, time).err();
        self.failure.map_or(Ok(()), Err)
    }

    fn take_result(&mut self, result: Option<&str>, time: Time) -> std::result::Result<(), Refusal> {
        let (nonce, unavailable) = (self.challenge.take(), Refusal::AttestationUnavailable);
        let result =
            result.and_then(|text| parse_text(text, crate::base::json::MAX_DEPTH).ok()).ok_or(unavailable)?.value;
        let texts: Option<Vec<&str>> =
            result.at("manifests").as_array().and_then(|items| items.iter().map(Json::as_str).collect());
        let (texts, proof) = texts.zip(result.at("proof").as_str()).ok_or(unavailable)?;

        let proof = self.trust.open(proof, None, true)?;
        let manifests =
            texts.iter().map(|text| self.trust.open_manifest(text)).collect::<std::result::Result<Vec<_>, _>>()?;
        Refusal::SignatureInvalid.unless(manifests.iter().all(|manifest| manifest.is_complete))?;
        manifests.iter().try_for_each(|manifest| self.trust.check_server(&manifest.payload))?;
        let proved_at =
            self.trust.check_proof(&proof, &nonce.ok_or(Refusal::NonceMismatch)?, &self.endpoint, &texts)?;

        // The wall clock may have been set back because it was wrong. If a fresh proof agrees with it, trust it again;
        // otherwise every later manifest would look stale.
        if self.is_set_back(time) && (proved_at - time.wall / 1000.0).abs() <= self.trust.max_skew.max(1.0) {
            self.offset = time.wall - time.monotonic;
        }
        Refusal::ManifestStale.unless(!self.is_set_back(time))?;
        let now = self.now(time);
        self.trust.check_age(proved_at, now)?;
        for manifest in manifests {
            let name = manifest.payload.text("tool_name").to_owned();
            // If two manifests name the same tool, keep the newer.
            if self.cache.get(&name).is_none_or(|other| other.manifest.issued_at < manifest.issued_at) {
                self.cache.insert(name, Cached { manifest, matched: None });
            }
        }
        Ok(())
    }

    /// Decides on a call from the cache, with no signature check. It never refuses.
    pub fn decide(&mut self, tool: &ServedTool, time: Time) -> Decision {
        match self.judge(tool, time) {
            Decision::Refuse(..) => Decision::Reattest,
            decision => decision,
        }
    }

    /// Decides on a call after an exchange. It never asks for another. On `definition_mismatch`, list again once and
    /// ask again: the server may just have changed.
    pub fn conclude(&mut self, tool: &ServedTool, time: Time) -> Decision {
        self.judge(tool, time)
    }

    fn judge(&mut self, tool: &ServedTool, time: Time) -> Decision {
        let now = self.now(time);
        let Some(Cached { manifest, matched }) = self.cache.get_mut(&tool.name) else {
            return Decision::Refuse(self.failure.unwrap_or(Refusal::ManifestMissing), None);
        };
        let attested = Attested { manifest_hash: manifest.hash.clone(), age_seconds: now - manifest.issued_at };
        let checks = self.trust.check_age(manifest.issued_at, now).and_then(|()| {
            self.trust.check_order(&tool.name, manifest.issued_at, manifest.payload.text("definition_digest"))?;
            Refusal::DefinitionMismatch.unless(matched.as_ref() == Some(&tool.digest) || manifest.describes(tool))
        });
        if let Err(refusal) = checks {
            return Decision::Refuse(refusal, Some(attested));
        }
        if matched.replace(tool.digest.clone()).is_none() {
            self.trust.remember(&tool.name, manifest.issued_at, &tool.digest);
        }
        Decision::Execute(attested)
    }

    /// Drops a manifest that a call was refused under.
    pub fn evict(&mut self, tool: &ServedTool) {
        self.cache.remove(&tool.name);
    }
}
