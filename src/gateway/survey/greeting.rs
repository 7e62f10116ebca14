//! The start of a survey: agreeing on an era, and learning what the server declares.

use super::{Era, Question, Step, Survey};
use crate::base::hidden::quote;
use crate::base::json::{Json, Raw, object};
use crate::definitions::resources::{APP_MIME_TYPE, UI_EXTENSION, declared_kinds};
use crate::definitions::snapshot::{Kind, STATELESS_VERSION};
use crate::protocol::rpc;
use crate::{Code, Error, Result};

/// Newest first.
const HANDSHAKE_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

impl Survey {
    /// Whether the server has yet to say which era it speaks, and the handshake is still to be tried.
    pub fn is_probing(&self) -> bool {
        self.asked == Question::Discover && self.may_switch
    }

    /// Call this when `server/discover` got no answer, or an HTTP refusal with no JSON-RPC in it. It tries the
    /// handshake.
    pub fn abandon_probe(&mut self) -> Step {
        if !self.is_probing() {
            return Step::default();
        }
        self.unanswered_probe = Some(self.pending_id());
        self.switch_to(Era::Handshake)
    }

    pub(super) fn switch_to(&mut self, era: Era) -> Step {
        self.may_switch = false;
        self.open(era)
    }

    pub(super) fn open(&mut self, era: Era) -> Step {
        if era == Era::Stateless {
            self.version = Some(STATELESS_VERSION.to_owned());
            return self.ask(Question::Discover, object! {});
        }
        self.version = None;
        let [newest, ..] = HANDSHAKE_VERSIONS;
        let params = object! { "protocolVersion" => newest, "capabilities" => self.capabilities(), "clientInfo" => client_info() };
        self.ask(Question::Initialize, params)
    }

    pub(super) fn take_handshake(&mut self, result: Raw<'_>) -> Result<Step> {
        let version = result.members()?.get("protocolVersion").and_then(Raw::as_str).unwrap_or_default();
        if !HANDSHAKE_VERSIONS.contains(&version.as_ref()) {
            return Err(Error::new(
                Code::ProtocolUnsupported,
                format!("The server chose the revision {}", quote(&version)),
            ));
        }
        self.version = Some(version.into());
        let mut step = self.take_greeting(result)?;
        step.send.insert(0, self.outgoing(rpc::notification(rpc::INITIALIZED)));
        Ok(step)
    }

    pub(super) fn take_greeting(&mut self, result: Raw<'_>) -> Result<Step> {
        let members = result.members()?;
        self.instructions = members.get_unambiguous("instructions")?.map_or("null", Raw::text).to_owned();
        let capabilities = members.get_unambiguous("capabilities")?.map(Raw::members).transpose()?.unwrap_or_default();
        for kind in [Kind::Tool, Kind::Prompt] {
            self.declared
                .extend(capabilities.get_unambiguous(kind.section())?.filter(|value| !value.is_null()).map(|_| kind));
        }
        if let Some(resources) = &mut self.resources {
            let parsed = members.get("capabilities").and_then(|raw| raw.parse().ok());
            resources.declared = declared_kinds(&parsed.unwrap_or_default());
        }
        self.list_changed = false;
        Ok(self.ask(Question::List(Kind::Tool), object! {}))
    }

    /// Some servers list more tools to a client that has these.
    pub(super) fn capabilities(&self) -> Json<'static> {
        let mut capabilities = object! {
            "roots" => object! { "listChanged" => true },
            "sampling" => object! {},
            "elicitation" => object! { "form" => object! {}, "url" => object! {} },
        };
        if self.resources.is_some() {
            let ui = object! { "mimeTypes" => Json::Array(vec![APP_MIME_TYPE.into()]) };
            capabilities.set("extensions", object! { UI_EXTENSION => ui });
        }
        capabilities
    }
}

pub(super) fn offers_stateless(discovery: Raw<'_>) -> bool {
    let versions = discovery.members().ok().and_then(|members| members.get("supportedVersions")?.parse().ok());
    versions.is_some_and(|versions| versions.items().contains(&STATELESS_VERSION.into()))
}

pub(super) fn client_info() -> Json<'static> {
    object! { "name" => "defseal", "version" => env!("CARGO_PKG_VERSION") }
}
