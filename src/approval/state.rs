//! What gateways remember of one server of one lock: that its pin has been used, and what is pending.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::keeper::Pending;
use crate::base::hidden::reveal_line;
use crate::definitions::snapshot::Kind;
use crate::{Code, Error, Result};

const VERSION: u32 = 1;
/// These two keep a hostile server from filling the disk. The largest real catalog has 188 tools, in 1 MB.
const MAX_PENDING: usize = 1000;
const MAX_PENDING_CHARACTERS: usize = 32 << 20;

/// The definitions that were withheld under one name, as they were served.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Withheld {
    pub kind: Kind,
    pub name: String,
    pub texts: Vec<String>,
}

/// Something that went wrong in a gateway, other than a change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Trouble {
    /// A stable code.
    pub code: String,
    /// With secrets taken out.
    pub message: String,
    /// When, in ISO 8601.
    pub time: String,
}

/// One file in the `servers` folder of the user's home.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerState {
    state_version: u32,
    /// The lock's path, with links followed.
    pub lock: String,
    /// The server's name in that lock.
    pub server: String,
    /// A gateway has worked from this pin. So if the pin is missing later, that is not a first use.
    pub pin_used: bool,
    pub(super) pending: Vec<Withheld>,
    /// The latest one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<Trouble>,
}

impl ServerState {
    pub(super) fn new(lock: String, server: &str) -> Self {
        let server = server.to_owned();
        Self { state_version: VERSION, lock, server, pin_used: false, pending: Vec::new(), trouble: None }
    }

    pub(super) fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes).ok().filter(|state: &Self| state.state_version == VERSION).ok_or_else(|| {
            Error::new(Code::FileUnreadable, format!("{} is damaged, or from a later defseal", reveal_line(path)))
                .remedied("Upgrade defseal, or remove the file, which forgets one server's pending changes.")
        })
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        // Strings, numbers and lists always serialise.
        serde_json::to_vec(self).unwrap_or_default()
    }

    /// Adds, replaces and removes pending changes. Past the limits, the ones that came first are kept.
    pub(super) fn merge_pending<'p>(&mut self, updates: impl IntoIterator<Item = &'p Pending>) {
        let earlier = std::mem::take(&mut self.pending).into_iter().enumerate();
        let mut by_name: BTreeMap<_, _> =
            earlier.map(|(order, Withheld { kind, name, texts })| ((kind, name), (order, texts))).collect();
        for (order, update) in (by_name.len()..).zip(updates) {
            let key = (update.kind, update.name.clone());
            match &update.texts {
                Some(texts) => by_name.entry(key).or_insert((order, Vec::new())).1.clone_from(texts),
                None => drop(by_name.remove(&key)),
            }
        }

        let mut in_order: Vec<_> = by_name.into_iter().collect();
        in_order.sort_unstable_by_key(|(_, (order, _))| *order);
        let mut characters = 0;
        for ((kind, name), (_, texts)) in in_order.into_iter().take(MAX_PENDING) {
            characters += texts.iter().map(|text| text.chars().count()).sum::<usize>();
            if characters <= MAX_PENDING_CHARACTERS {
                self.pending.push(Withheld { kind, name, texts });
            }
        }
    }

    /// The pending definitions, byte for byte as they were served, as a text for [`Snapshot::parse`](crate::Snapshot::parse).
    pub fn pending_snapshot(&self) -> String {
        let of_kind = |kind: Kind| self.pending.iter().filter(move |withheld| withheld.kind == kind);
        let list =
            |kind| of_kind(kind).flat_map(|withheld| &withheld.texts).map(String::as_str).collect::<Vec<_>>().join(",");
        // Pending instructions with no text are instructions that the server has dropped.
        let instructions = of_kind(Kind::Instructions)
            .next()
            .map(|withheld| format!(r#","instructions":{}"#, withheld.texts.first().map_or("null", String::as_str)));
        format!(
            r#"{{"partial":true,"tools":[{}],"prompts":[{}]{}}}"#,
            list(Kind::Tool),
            list(Kind::Prompt),
            instructions.unwrap_or_default()
        )
    }
}
