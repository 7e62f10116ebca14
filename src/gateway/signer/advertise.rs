//! What the signer adds to the server's messages: its capabilities, and the digests and notification of the SEP draft.

use std::collections::BTreeMap;

use super::tools::Tool;
use super::{Purpose, Signer};
use crate::Result;
use crate::base::json::{Raw, RawObject};
use crate::definitions::digest::{Profile, digest_tool};
use crate::definitions::snapshot::META_DIGEST;
use crate::protocol::rpc::{self, DEFINITION_CHANGED, META_SUBSCRIPTION};
use crate::protocol::step::Turn;

impl Signer {
    pub(super) fn announce(&self, turn: &mut Turn<'_>, before: &BTreeMap<String, Tool>) {
        let added = self.tools.keys().filter(|name| !before.contains_key(*name));
        for name in before.keys().chain(added) {
            let [previous, new] =
                [before, &self.tools].map(|tools| tools.get(name).and_then(|tool| tool.sep_digest.as_deref()));
            let change =
                crate::base::json::object! { "toolName" => name.as_str(), "previousDigest" => previous, "newDigest" => new }
                    .canonical();
            let subscriptions =
                self.open.iter().filter(|(_, purpose)| matches!(purpose, Purpose::Listen)).map(|(id, _)| Some(id));
            for subscription in
                subscriptions.chain(self.sender.negotiated.as_ref().map(|_| None)).filter(|_| previous != new)
            {
                let tagged = subscription.and_then(|id| {
                    Raw::new(&change).with("_meta", &format!(r#"{{"{META_SUBSCRIPTION}":{}}}"#, id.json())).ok()
                });
                turn.tell_host(
                    subscription,
                    Some(rpc::notification_with(DEFINITION_CHANGED, tagged.as_ref().unwrap_or(&change))),
                );
            }
        }
    }
}

/// Adds a tool's `sep` digest to its text, and returns both. A tool that has no `sep` digest is left as it is.
pub(super) fn advertised(text: &str) -> (String, Option<String>) {
    let with_digest = || -> Result<(String, Option<String>)> {
        let (digest, members) = (digest_tool(text.as_bytes(), Profile::Sep)?, Raw::new(text).members()?);
        let quoted = format!("\"{digest}\"");
        let meta = members.object_at("_meta")?.with(&[(META_DIGEST, Some(&quoted))]);
        Ok((members.with(&[("digest", Some(&quoted)), ("_meta", Some(&meta))]), Some(digest)))
    };
    with_digest().unwrap_or_else(|_| (text.to_owned(), None))
}

pub(super) fn with_capabilities(greeting: &RawObject<'_>, advertises_digests: bool) -> Result<String> {
    let advertised = |text| advertises_digests.then_some(text);
    let ours =
        [("defseal/attestation", Some("{}")), ("defseal/toolDefinitionDigests", advertised(r#"{"profile":"sep"}"#))];
    let capabilities = greeting.object_at("capabilities")?;
    let [experimental, extensions] =
        [capabilities.object_at("experimental")?.with(&ours), capabilities.object_at("extensions")?.with(&ours)];
    let declared = [
        ("experimental", Some(&*experimental)),
        ("extensions", Some(&extensions)),
        ("toolDefinitionDigests", advertised("true")),
    ];
    Ok(greeting.with(&[("capabilities", Some(&capabilities.with(&declared)))]))
}
