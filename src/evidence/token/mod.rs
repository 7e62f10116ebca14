//! Verifies a TRACE verifier token (experimental v1), and relates it to a catalog that the relying party holds.

mod appraisal;
mod cbor;
mod claims;
mod context;
mod envelope;
mod mismatch;
mod payload;
mod reason;
mod shapes;

use std::borrow::Cow;

use serde::Serialize;

pub use mismatch::{Cause, Mismatch};
pub use reason::Reason;

use crate::base::encoding::from_base64;
use crate::base::hidden::quote;
use crate::base::json::Json;
use crate::definitions::catalog::Catalog;
use crate::{Code, Error, Result};
use appraisal::Appraisal;
use context::{Context, component_in};
use mismatch::Known;
use reason::Checked;

const VALID: &str = "valid";

/// A token's envelope.
#[derive(Clone, Copy, Debug)]
pub enum Token<'a> {
    /// The CBOR itself.
    Bytes(&'a [u8]),
    /// The same in standard, padded base64.
    Base64(&'a str),
    /// The input held no token.
    Missing,
}

/// What else the relying party has.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options<'a> {
    /// JSON with `proof_b64` and the six members of the challenge.
    pub proof: Option<&'a [u8]>,
    /// The catalog that it approved. Its `trace` digest becomes the pin of the tool-catalog component.
    pub catalog: Option<&'a Catalog<'a>>,
    /// The catalog that the server presents now, to explain a mismatch.
    pub presented: Option<&'a Catalog<'a>>,
    /// Which component `catalog` is for, if the context requires several tool catalogs.
    pub component: Option<&'a str>,
}

/// The outcome. `token`, `composite_status` and `proof` are as the TRACE specification names them.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null, rename = "TokenVerdict"))]
#[non_exhaustive]
pub struct Verdict {
    /// Whether the token is valid, says `affirming` or `warning`, covers the held catalog if one was given, and has a
    /// valid proof if one was given. `valid` alone is no permission.
    pub ok: bool,
    /// `valid`, or a [`Reason`]'s code.
    pub token: &'static str,
    /// The derived status of a valid token.
    #[cfg_attr(
        feature = "js",
        tsify(
            type = r#""affirming" | "warning" | "contraindicated" | "unverifiable" | "missing" | "not-appraised" | null"#
        )
    )]
    pub composite_status: Option<&'static str>,
    /// `valid` or a code, if there is a proof and the token is valid.
    pub proof: Option<&'static str>,
    /// The outcome in words.
    pub message: String,
    /// The payload, once a trusted issuer's signature on it has been checked.
    #[cfg_attr(feature = "js", tsify(type = "Record<string, unknown> | null"))]
    pub claims: Option<Json<'static>>,
    /// The detail behind `component_observation_mismatch`.
    #[cfg_attr(feature = "js", tsify(type = "TokenMismatch | null"))]
    pub mismatch: Option<Mismatch>,
}

/// Verifies a token against a context (JSON) at `now` (Unix seconds). A refused token is a verdict; the only errors
/// are in the catalog options.
pub fn verify(token: Token<'_>, context: &[u8], now: f64, options: &Options<'_>) -> Result<Verdict> {
    let mut verdict = Verdict::default();
    let mut context = match Context::read(context) {
        Ok(context) => context,
        Err((reason, fault)) => {
            return Ok(Verdict {
                token: reason.as_str(),
                message: format!("{} {fault}", reason.in_words()),
                ..verdict
            });
        }
    };
    let held = options.catalog.map(Known::of).transpose()?;
    let presented = options.presented.map(Known::of).transpose()?;
    if let Some(held) = &held {
        context.held_pin = Some((catalog_component(&context, options.component)?, held.digests.catalog.clone()));
    } else if presented.is_some() || options.component.is_some() {
        return Err(Error::new(Code::InvalidArgument, "A presented catalog or a component needs the held catalog too"));
    }

    if let Err(reason) = run(token, &context, now, options.proof, &mut verdict) {
        (verdict.token, verdict.message) = (reason.as_str(), reason.in_words().to_owned());
    }
    if let (Some(mismatch), Some(held), Some(presented), Some((id, _))) =
        (&mut verdict.mismatch, held, presented, context.held_pin)
        && mismatch.component == id
    {
        mismatch.explain(&held, &presented);
    }
    Ok(verdict)
}

fn catalog_component(context: &Context<'_>, chosen: Option<&str>) -> Result<String> {
    let catalogs =
        context.requirements().iter().filter(|requirement| requirement.text("component_type") == "tool-catalog");
    let mut ids = catalogs
        .map(|requirement| requirement.text("component_id"))
        .filter(|id| chosen.is_none_or(|chosen| chosen == *id));
    let problem = match (ids.next(), ids.next()) {
        (Some(id), None) => return Ok(id.to_owned()),
        (None, _) => "The context has no such tool-catalog component, so the catalog would not be checked",
        _ => "The context has several tool-catalog components; name the one that the catalog is for",
    };
    Err(Error::new(Code::InvalidArgument, problem))
}

fn run(token: Token<'_>, context: &Context<'_>, now: f64, proof: Option<&[u8]>, verdict: &mut Verdict) -> Checked {
    let bytes = match token {
        Token::Bytes(bytes) => Cow::Borrowed(bytes),
        Token::Base64(text) => Cow::Owned(from_base64(text).ok_or(Reason::InputInvalid)?),
        Token::Missing => return Err(Reason::InputInvalid),
    };
    reason::require(now >= 0.0 && now.fract() == 0.0, Reason::TimeInvalid)?;
    let now = now as u64;
    let opened = envelope::TOKEN.open(&bytes)?;
    let as_a_whole = claims::check_token(&opened, context, now);
    if !matches!(as_a_whole, Err(Reason::IssuerUntrusted | Reason::IssuerExpired | Reason::SignatureInvalid)) {
        verdict.claims = Some(opened.claims.clone().into_owned());
    }
    as_a_whole?;

    let components = opened.claims.at("components").items();
    let appraisal = Appraisal { token: &opened.claims, context, now };
    let status = appraisal.verify().inspect_err(|reason| {
        let broken = components
            .iter()
            .find(|part| *reason == Reason::ComponentObservationMismatch && appraisal.breaks_pin(part));
        verdict.mismatch = broken.map(|component| {
            let id = component.text("component_id");
            Mismatch::new(id, context.pin(id).unwrap_or_default(), component.at("observed_digest").as_str())
        });
    })?;

    let proof = proof.map(|proof| claims::check_proof(proof, &opened.claims, &bytes, now));
    let uncovered = context.held_pin.as_ref().filter(|(id, _)| component_in(components, id).is_none());
    let objection = match (proof, uncovered) {
        (Some(Err(reason)), _) => Some(format!("The token is valid, but its proof is refused. {}", reason.in_words())),
        _ if !matches!(status, "affirming" | "warning") => {
            Some(format!("The token is valid, but its verdict is \"{status}\"."))
        }
        (_, Some((id, _))) => Some(format!("The token is valid, but says nothing of the catalog {}.", quote(id))),
        _ => None,
    };
    verdict.ok = objection.is_none();
    verdict.message = objection.unwrap_or_else(|| format!("The token is valid, and its verdict is \"{status}\"."));
    verdict.token = VALID;
    verdict.composite_status = Some(status);
    verdict.proof = proof.map(|outcome| outcome.err().map_or(VALID, Reason::as_str));
    Ok(())
}
