//! The three signed objects: a tool's manifest, an endpoint's proof, and a call's receipt.

use serde::Serialize;

use super::{Trust, jws};
use crate::Result;
use crate::base::hash::{is_tagged_digest, sha256_tagged};
use crate::base::json::{Json, Raw, object};
use crate::base::refusal::Refusal;
use crate::base::text::utf8;
use crate::definitions::catalog::{check_tool, name_of};
use crate::definitions::snapshot::{Definition, Kind};
use crate::evidence::keys::PrivateKey;
use crate::evidence::log::arguments_digest;

pub(crate) const METHOD: &str = "defseal/attest";
pub(crate) const META_EXPECTED: &str = "defseal/expectedDigest";
pub(crate) const META_NONCE: &str = "defseal/nonce";
pub(crate) const META_RECEIPT: &str = "defseal/receipt";
const MANIFEST: &str = "mcp-tool-manifest+jws";
const PROOF: &str = "mcp-endpoint-proof+jws";
const RECEIPT: &str = "mcp-call-receipt+jws";

type Checked<T> = std::result::Result<T, Refusal>;

/// What a manifest is compared with.
#[derive(Clone, Debug, PartialEq)]
pub struct ServedTool {
    pub(crate) name: String,
    pub(crate) digest: String,
    /// Its `inputSchema` in canonical form.
    pub(crate) schema: String,
}

impl ServedTool {
    /// Reads one tool, as the server sent it.
    pub fn parse(json: &[u8]) -> Result<Self> {
        let tool = Json::parse(json)?;
        check_tool(&tool)?;
        Ok(Self::of(&Definition::new(Kind::Tool, tool)?))
    }

    pub(crate) fn of(tool: &Definition) -> Self {
        Self {
            name: name_of(&tool.json).to_owned(),
            digest: tool.digest.clone(),
            schema: tool.json.at("inputSchema").canonical(),
        }
    }
}

/// What a receipt says of a call.
#[derive(Clone, Debug)]
pub struct CallClaims {
    pub(crate) nonce: String,
    pub(crate) tool_name: String,
    pub(crate) definition_digest: String,
    pub(crate) arguments_digest: String,
    pub(crate) result_digest: String,
}

impl CallClaims {
    /// `arguments` and `result` are JSON; `null` stands for no arguments.
    pub fn new(nonce: &str, tool: &ServedTool, arguments: &[u8], result: &[u8]) -> Result<Self> {
        Ok(Self {
            nonce: nonce.to_owned(),
            tool_name: tool.name.clone(),
            definition_digest: tool.digest.clone(),
            arguments_digest: arguments_digest(&Json::parse(arguments)?),
            result_digest: result_digest(Raw::new(utf8(result)?))?,
        })
    }

    fn members(&self) -> [(&'static str, &str); 5] {
        [
            ("nonce", &self.nonce),
            ("tool_name", &self.tool_name),
            ("definition_digest", &self.definition_digest),
            ("arguments_digest", &self.arguments_digest),
            ("result_digest", &self.result_digest),
        ]
    }
}

/// The digest of a result without its `_meta`. A result with no canonical form, such as one with a lone surrogate, is
/// hashed as it was sent.
pub(crate) fn result_digest(result: Raw<'_>) -> Result<String> {
    let text = result.members()?.with(&[("_meta", None)]);
    Ok(sha256_tagged(Raw::new(&text).parse().map_or_else(|_| text.clone(), |json| json.canonical()).as_bytes()))
}

fn manifests_digest(manifests: &[&str]) -> String {
    sha256_tagged(manifests.join("\n").as_bytes())
}

/// Signs for one server. Times are Unix seconds.
#[derive(Clone)]
pub struct Issuer {
    /// The id that its clients are configured with.
    pub server_id: String,
    /// The signing key.
    pub key: PrivateKey,
}

impl Issuer {
    fn sign<'p>(&'p self, kind: &str, mut payload: Json<'p>) -> String {
        payload.set("server_id", self.server_id.as_str());
        jws::sign(kind, &payload, &self.key)
    }

    /// A manifest for a tool.
    pub fn manifest(&self, tool: &ServedTool, issued_at: f64) -> String {
        let payload = object! {
            "tool_name" => tool.name.as_str(),
            "inputSchema" => Raw::new(&tool.schema).parse().unwrap_or_default(),
            "issued_at" => Json::Number(issued_at),
            "definition_digest" => tool.digest.as_str(),
        };
        self.sign(MANIFEST, payload)
    }

    /// The answer to one challenge, which covers these manifests in this order.
    pub fn proof(&self, nonce: &str, endpoint: &str, manifests: &[&str], issued_at: f64) -> String {
        let (digest, issued_at) = (manifests_digest(manifests), Json::Number(issued_at));
        self.sign(PROOF, object! { "nonce" => nonce, "endpoint" => endpoint, "manifests_digest" => digest, "issued_at" => issued_at })
    }

    /// A receipt for one result.
    pub fn receipt(&self, call: &CallClaims) -> String {
        self.sign(RECEIPT, call.members().into_iter().map(|(name, value)| (name, Json::from(value))).collect())
    }
}

/// A manifest whose signature is good.
#[derive(Clone, Debug)]
pub(super) struct Manifest {
    pub hash: String,
    pub issued_at: f64,
    /// Whether it has a type and a digest, as a gateway requires.
    pub is_complete: bool,
    pub payload: Json<'static>,
}

impl Manifest {
    pub fn describes(&self, tool: &ServedTool) -> bool {
        self.payload.at("inputSchema").canonical() == tool.schema
            && self.payload.get("definition_digest").is_none_or(|digest| digest.as_str() == Some(&tool.digest))
    }
}

fn issued_at(payload: &Json<'_>) -> Checked<f64> {
    if let Json::Number(time) = payload.at("issued_at") { Ok(*time) } else { Err(Refusal::SignatureInvalid) }
}

/// The outcome of verifying one manifest.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ManifestVerdict {
    /// Whether every check passed.
    pub ok: bool,
    /// Otherwise, the first that failed.
    pub code: Option<Refusal>,
    /// The outcome in words.
    pub message: String,
    /// `definition`, or `name_and_input_schema` for a manifest with no type or digest. Unset unless it is valid.
    #[cfg_attr(feature = "js", tsify(type = r#""definition" | "name_and_input_schema" | null"#))]
    pub covers: Option<&'static str>,
    /// The payload, once its signature has been checked.
    #[cfg_attr(feature = "js", tsify(type = "Record<string, unknown> | null"))]
    pub manifest: Option<Json<'static>>,
    /// The digest of the JWS in its attached form.
    pub manifest_hash: Option<String>,
    /// Negative if it is from the future.
    pub age_seconds: Option<f64>,
}

impl Trust {
    pub(super) fn open_manifest(&self, text: &str) -> Checked<Manifest> {
        let jws::Verified { payload, has_type } =
            jws::verify(text, MANIFEST, &self.keys).ok_or(Refusal::SignatureInvalid)?;
        let digest = payload.get("definition_digest");
        let has_names = ["server_id", "tool_name"].iter().all(|name| payload.at(name).as_str().is_some());
        Refusal::SignatureInvalid
            .unless(has_names && digest.is_none_or(|digest| digest.as_str().is_some_and(is_tagged_digest)))?;
        Ok(Manifest {
            hash: sha256_tagged(text.as_bytes()),
            issued_at: issued_at(&payload)?,
            is_complete: has_type && digest.is_some(),
            payload,
        })
    }

    pub(super) fn open(&self, text: &str, payload: Option<&[u8]>, is_proof: bool) -> Checked<Json<'static>> {
        let verified = jws::attach(text, payload)
            .and_then(|text| jws::verify(&text, if is_proof { PROOF } else { RECEIPT }, &self.keys));
        verified.filter(|verified| verified.has_type).map(|verified| verified.payload).ok_or(Refusal::SignatureInvalid)
    }

    /// Verifies a manifest by itself, which shows who wrote it and when, but not who is serving it. `payload` is for a
    /// detached JWS; `now` is in Unix seconds.
    pub fn verify_manifest(
        &self,
        text: &str,
        payload: Option<&[u8]>,
        tool: Option<&ServedTool>,
        now: f64,
    ) -> ManifestVerdict {
        let manifest =
            jws::attach(text, payload).ok_or(Refusal::SignatureInvalid).and_then(|text| self.open_manifest(&text));
        let outcome = manifest.as_ref().map_err(|refusal| *refusal).and_then(|manifest| {
            self.check_server(&manifest.payload)?;
            Refusal::ManifestMissing.unless(tool.is_none_or(|tool| tool.name == manifest.payload.text("tool_name")))?;
            self.check_age(manifest.issued_at, now)?;
            Refusal::DefinitionMismatch.unless(tool.is_none_or(|tool| manifest.describes(tool)))?;
            Ok(if manifest.is_complete { "definition" } else { "name_and_input_schema" })
        });
        let message = match outcome {
            Ok("definition") => "The manifest is valid and fresh.".to_owned(),
            Ok(_) => "The manifest is valid and fresh, but covers only the tool's name and input schema.".to_owned(),
            Err(refusal) => format!("Refused: {}.", refusal.in_words()),
        };
        let manifest = manifest.ok();
        ManifestVerdict {
            ok: outcome.is_ok(),
            code: outcome.err(),
            message,
            covers: outcome.ok(),
            manifest_hash: manifest.as_ref().map(|manifest| manifest.hash.clone()),
            age_seconds: manifest.as_ref().map(|manifest| now - manifest.issued_at),
            manifest: manifest.map(|manifest| manifest.payload),
        }
    }

    /// Checks everything about a signed proof except its age. Returns the time of the proof, so that the caller can
    /// check that.
    pub(super) fn check_proof(
        &self,
        proof: &Json<'_>,
        nonce: &str,
        endpoint: &str,
        manifests: &[&str],
    ) -> Checked<f64> {
        self.check_server(proof)?;
        Refusal::NonceMismatch.unless(proof.at("nonce").as_str() == Some(nonce))?;
        Refusal::EndpointMismatch.unless(proof.at("endpoint").as_str() == Some(endpoint))?;
        Refusal::ManifestsMismatch.unless(proof.text("manifests_digest") == manifests_digest(manifests))?;
        issued_at(proof)
    }

    /// Verifies that a proof answers this challenge, given as its nonce and endpoint, and covers these manifests.
    pub fn verify_proof(
        &self,
        text: &str,
        payload: Option<&[u8]>,
        challenge: [&str; 2],
        manifests: &[&str],
        now: f64,
    ) -> Checked<()> {
        let [nonce, endpoint] = challenge;
        self.check_age(self.check_proof(&self.open(text, payload, true)?, nonce, endpoint, manifests)?, now)
    }

    /// Verifies that a receipt is for this call and this result.
    pub fn verify_receipt(&self, text: &str, payload: Option<&[u8]>, call: &CallClaims) -> Checked<()> {
        let agrees = |receipt: Json<'_>| {
            self.check_server(&receipt).is_ok()
                && call.members().iter().all(|(name, value)| receipt.at(name).as_str() == Some(value))
        };
        Refusal::ReceiptInvalid.unless(self.open(text, payload, false).is_ok_and(agrees))
    }
}
