//! What the signer signs: the answer to a challenge, and a call's receipt.

use super::advertise::{advertised, with_capabilities};
use super::tools::Tool;
use super::{Purpose, Signer};
use crate::Result;
use crate::base::encoding::from_base64url;
use crate::base::json::{Json, Raw};
use crate::definitions::snapshot::Kind;
use crate::evidence::log::raw_arguments_digest;
use crate::evidence::manifests::{CallClaims, META_EXPECTED, META_NONCE, META_RECEIPT, ServedTool, result_digest};
use crate::protocol::paging::Page;
use crate::protocol::rpc::{self, Id, Message, Params};
use crate::protocol::step::Turn;

impl Signer {
    /// The tools that may be signed for.
    fn signable(&self) -> impl Iterator<Item = &ServedTool> {
        let is_approved = |tool: &Tool| {
            let pin = self.pin.as_ref().and_then(|pinned| pinned.get(Kind::Tool, &tool.served.name));
            pin.is_some_and(|pin| tool.forms.iter().any(|form| pin.accepted_form(Kind::Tool, form).is_some()))
        };
        self.tools
            .values()
            .filter(move |tool| self.settings.pinned_as.is_none() || is_approved(tool))
            .map(|tool| &tool.served)
    }

    pub(super) fn answer_challenge(
        &self,
        turn: &mut Turn<'_>,
        id: &Id,
        params: &Params<'_>,
    ) -> std::result::Result<(), &'static str> {
        let nonce = params.text("nonce").filter(|nonce| from_base64url(nonce).is_some_and(|bytes| bytes.len() == 32));
        let nonce = nonce.ok_or("The nonce is not 32 bytes in base64url")?;
        // Never sign for an endpoint that is not ours. Sign for our first endpoint instead: the client then sees
        // `endpoint_mismatch`, and learns that it is talking to a relay.
        let asked = params.text("endpoint").unwrap_or_default();
        let endpoint = self.settings.endpoints.iter().find(|own| **own == asked).or(self.settings.endpoints.first());
        let now = turn.wall / 1000.0;
        let manifests: Vec<String> = self.signable().map(|tool| self.issuer.manifest(tool, now)).collect();
        let manifests: Vec<&str> = manifests.iter().map(String::as_str).collect();
        let proof = self.issuer.proof(&nonce, endpoint.ok_or("This signer owns no endpoint")?, &manifests, now);
        let mut result = crate::base::json::object! { "manifests" => manifests.into_iter().map(Json::from).collect::<Json<'_>>(), "proof" => proof };
        if params.stateless_version().is_some() {
            result.set("resultType", "complete");
        }
        turn.respond(id, Some(rpc::response(id.json(), &result.canonical())));
        Ok(())
    }

    pub(super) fn start_call(
        &mut self,
        turn: &mut Turn<'_>,
        id: &Id,
        params: &Params<'_>,
        message: &Message<'_>,
    ) -> std::result::Result<(), &'static str> {
        let name = params.members.get_unambiguous("name").ok().flatten().and_then(Raw::as_str).unwrap_or_default();
        let expected = params.meta.get(META_EXPECTED).map(|digest| digest.as_str().unwrap_or_default());
        let tool = self
            .signable()
            .find(|tool| tool.name == name)
            .filter(|tool| expected.is_none_or(|digest| digest == tool.digest));
        let tool = tool.ok_or("The tool's definition is not the one expected, so it did not run")?;
        let arguments = params
            .members
            .get_unambiguous("arguments")
            .and_then(raw_arguments_digest)
            .map_err(|_| "The arguments are ambiguous")?;
        let claims = |nonce: std::borrow::Cow<'_, str>| CallClaims {
            nonce: nonce.into(),
            tool_name: tool.name.clone(),
            definition_digest: tool.digest.clone(),
            arguments_digest: arguments,
            result_digest: String::new(),
        };
        let purpose =
            params.meta.get(META_NONCE).and_then(Raw::as_str).map(claims).map_or(Purpose::Other, Purpose::Call);
        self.open.insert(id.clone(), purpose);
        self.send(turn, message, Some(message.raw.text().to_owned()));
        Ok(())
    }

    /// A result's new text, or `None` to send it as it came.
    pub(super) fn decorate(&mut self, purpose: Purpose, result: Raw<'_>) -> Result<Option<String>> {
        Ok(match purpose {
            Purpose::Greeting => {
                let members = result.members()?;
                self.sender.negotiated = members
                    .get("protocolVersion")
                    .and_then(Raw::as_str)
                    .map(Into::into)
                    .or(self.sender.negotiated.take());
                Some(with_capabilities(&members, self.settings.advertises_digests)?)
            }
            Purpose::List if self.settings.advertises_digests => {
                let page = Page::read(Kind::Tool, result)?;
                let tools: Vec<String> = page.entries.iter().map(|entry| advertised(entry.text()).0).collect();
                Some(page.members.with(&[("tools", Some(&format!("[{}]", tools.join(","))))]))
            }
            Purpose::Call(call) => {
                let receipt = self.issuer.receipt(&CallClaims { result_digest: result_digest(result)?, ..call });
                let members = result.members()?;
                Some(members.with(&[(
                    "_meta",
                    Some(&members.object_at("_meta")?.with(&[(META_RECEIPT, Some(&format!("\"{receipt}\"")))])),
                )]))
            }
            _ => None,
        })
    }
}
