use wasm_bindgen::prelude::*;

use super::chain::Keyring;
use super::{seed, to_json};
use crate::Result;
use crate::attest::{self, CallClaims, Decision, Issuer, ServedTool, Time};
use crate::base::json::{Json, object};
use crate::base::refusal::Refusal;
use crate::evidence::keys::PrivateKey;

// `claims` is a JSON object in which `tool`, `arguments` and `result` are JSON texts.

fn tool_in(claims: &Json<'_>) -> Result<ServedTool> {
    ServedTool::parse(claims.text("tool").as_bytes())
}

fn call_in(claims: &Json<'_>) -> Result<CallClaims> {
    CallClaims::new(
        claims.text("nonce"),
        &tool_in(claims)?,
        claims.text("arguments").as_bytes(),
        claims.text("result").as_bytes(),
    )
}

fn manifests_in<'c>(claims: &'c Json<'_>) -> Vec<&'c str> {
    claims.at("manifests").items().iter().filter_map(Json::as_str).collect()
}

fn outcome(checked: std::result::Result<(), Refusal>) -> String {
    let (code, message) = (checked.err().map(Refusal::as_str), checked.err().map_or("it is valid", Refusal::in_words));
    object! { "ok" => checked.is_ok(), "code" => code, "message" => message }.canonical()
}

#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Signed {
    Manifest,
    Proof,
    Receipt,
}

#[wasm_bindgen]
pub fn sign(kind: Signed, key: &[u8], claims: &[u8], now: f64) -> Result<String> {
    let claims = Json::parse(claims)?;
    let issuer = Issuer { server_id: claims.text("serverId").to_owned(), key: PrivateKey::parse(key)? };
    Ok(match kind {
        Signed::Manifest => issuer.manifest(&tool_in(&claims)?, now),
        Signed::Proof => issuer.proof(claims.text("nonce"), claims.text("endpoint"), &manifests_in(&claims), now),
        Signed::Receipt => issuer.receipt(&call_in(&claims)?),
    })
}

#[wasm_bindgen]
pub struct Trust(pub(super) attest::Trust);

#[wasm_bindgen]
impl Keyring {
    pub fn trust(&self, settings: &[u8]) -> Result<Trust> {
        attest::Trust::new(self.0.public.clone(), settings).map(Trust)
    }
}

#[wasm_bindgen]
impl Trust {
    pub fn verify(&self, kind: Signed, jws: &str, payload: Option<Vec<u8>>, claims: &[u8], now: f64) -> Result<String> {
        let (claims, payload) = (Json::parse(claims)?, payload.as_deref());
        let challenge = [claims.text("nonce"), claims.text("endpoint")];
        Ok(match kind {
            Signed::Manifest => {
                let tool = claims.get("tool").map(|_| tool_in(&claims)).transpose()?;
                to_json(&self.0.verify_manifest(jws, payload, tool.as_ref(), now))
            }
            Signed::Proof => outcome(self.0.verify_proof(jws, payload, challenge, &manifests_in(&claims), now)),
            Signed::Receipt => outcome(self.0.verify_receipt(jws, payload, &call_in(&claims)?)),
        })
    }

    pub fn gate(&self, endpoint: &str, random: &[u8]) -> Result<Gate> {
        attest::Gate::new(self.0.clone(), endpoint, seed(random)).map(Gate)
    }
}

#[wasm_bindgen]
pub struct Gate(pub(super) attest::Gate);

#[wasm_bindgen]
impl Gate {
    pub fn challenge(&mut self) -> String {
        self.0.challenge().canonical()
    }

    pub fn accept(&mut self, result: Option<String>, wall: f64, monotonic: f64) -> String {
        outcome(self.0.accept(result.as_deref(), Time { wall, monotonic }))
    }

    pub fn forget(&mut self) {
        self.0.forget();
    }

    pub fn decide(&mut self, tool: &[u8], after_exchange: bool, wall: f64, monotonic: f64) -> Result<String> {
        let (tool, time) = (ServedTool::parse(tool)?, Time { wall, monotonic });
        let (decision, code, manifest) =
            match if after_exchange { self.0.conclude(&tool, time) } else { self.0.decide(&tool, time) } {
                Decision::Execute(manifest) => ("execute", None, Some(manifest)),
                Decision::Reattest => ("reattest", None, None),
                Decision::Refuse(refusal, manifest) => ("refuse", Some(refusal), manifest),
            };
        Ok(to_json(&(decision, code, manifest)))
    }
}
