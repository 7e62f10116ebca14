use wasm_bindgen::prelude::*;

use super::{Origin, snapshot, to_json};
use crate::Result;
use crate::approval::lock::{self, Approval, Mode};
use crate::base::json::Json;
use crate::definitions::diff::{self, Severity};
use crate::definitions::snapshot::Kind;
use crate::gateway::survey::{self, Era};

#[wasm_bindgen(js_name = checkServerName)]
pub fn check_server_name(name: &str) -> Result<()> {
    lock::check_server_name(name)
}

#[wasm_bindgen(js_name = diffCatalogs)]
pub fn diff_catalogs(before: &[u8], after: &[u8], origin: Origin) -> Result<String> {
    Ok(to_json(&diff::diff(&snapshot(before, origin)?, &snapshot(after, origin)?)))
}

#[wasm_bindgen(js_name = isAtLeast)]
pub fn is_at_least(severity: &str, threshold: &str) -> Result<bool> {
    Ok(severity.parse::<Severity>()? >= threshold.parse()?)
}

#[wasm_bindgen]
pub struct Lock(pub(super) lock::Lock);

#[wasm_bindgen]
impl Lock {
    #[wasm_bindgen(constructor)]
    pub fn new(file: Option<Vec<u8>>) -> Result<Self> {
        Ok(Self(file.map(|file| lock::Lock::parse(&file)).transpose()?.unwrap_or_default()))
    }

    pub fn text(&self) -> Result<String> {
        self.0.to_text()
    }

    pub fn summaries(&self) -> String {
        to_json(&self.0.summaries())
    }

    pub fn pin(&mut self, server: &str, json: &[u8], origin: Origin, first_use: bool) -> Result<String> {
        let approval = if first_use { Approval::FirstUse } else { Approval::Person };
        Ok(to_json(&self.0.pin(server, &snapshot(json, origin)?, approval)?))
    }

    #[wasm_bindgen(js_name = sharedNames)]
    pub fn shared_names(&self) -> String {
        to_json(&self.0.shared_names())
    }

    /// `filter` is `{names, digests}`.
    pub fn review(&self, server: &str, json: &[u8], origin: Origin, filter: &[u8]) -> Result<String> {
        let filter = Json::parse(filter)?;
        let texts = |name| filter.at(name).items().iter().filter_map(Json::as_str).collect::<Vec<_>>();
        Ok(to_json(&self.0.review(server, &snapshot(json, origin)?, &texts("names"), &texts("digests"))?))
    }

    /// `choice` is `{changes, also, freeze}`.
    pub fn approve(&mut self, server: &str, json: &[u8], origin: Origin, choice: &[u8]) -> Result<()> {
        let choice = Json::parse(choice)?;
        let shown = choice.at("changes").items().iter().filter_map(|change| {
            let digest = |name| change.at(name).as_str();
            Some((
                Kind::named(change.text("kind"))?,
                change.text("name"),
                digest("previousDigest"),
                digest("newDigest"),
            ))
        });
        let flags = [("also", Mode::Also), ("freeze", Mode::Freeze)];
        let mode =
            flags.into_iter().find(|(flag, _)| choice.at(flag).is_true()).map_or(Mode::Replace, |(_, mode)| mode);
        self.0.approve(server, &snapshot(json, origin)?, &shown.collect::<Vec<_>>(), mode)
    }

    pub fn check(&self, server: &str, json: &[u8], origin: Origin) -> Result<String> {
        Ok(to_json(&self.0.check(server, &snapshot(json, origin)?)))
    }
}

#[wasm_bindgen]
pub struct Survey(survey::Survey);

#[wasm_bindgen]
impl Survey {
    #[wasm_bindgen(constructor)]
    pub fn new(handshake_first: bool, may_switch: bool, gate: Option<super::attest::Gate>) -> Self {
        let mut survey = survey::Survey::new(if handshake_first { Era::Handshake } else { Era::Stateless }, may_switch);
        gate.into_iter().for_each(|gate| survey.require_attestation(gate.0));
        Self(survey)
    }

    pub fn start(&mut self) -> String {
        to_json(&self.0.start())
    }

    #[wasm_bindgen(js_name = isProbing)]
    pub fn is_probing(&self) -> bool {
        self.0.is_probing()
    }

    #[wasm_bindgen(js_name = abandonProbe)]
    pub fn abandon_probe(&mut self) -> String {
        to_json(&self.0.abandon_probe())
    }

    pub fn receive(&mut self, message: &[u8], wall: f64, monotonic: f64) -> Result<String> {
        Ok(to_json(&self.0.receive(message, crate::attest::Time { wall, monotonic })?))
    }
}
