//! The five recipes for a tool's digest. A released profile never changes.

use std::str::FromStr;

use serde::Serialize;

use crate::base::hash::{sha256_hex, sha256_tagged};
use crate::base::hidden::quote;
use crate::base::json::Json;
use crate::{Code, Error, Result};

/// Which members of a tool are hashed, and how.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Profile {
    /// Every member, as served. It has no blind spot.
    #[default]
    Full,
    /// Name, description, input schema and annotations, with `$ref` resolved.
    Sep,
    /// The same four members as served, as mcp-audit-gateway hashes them.
    AuditGateway,
    /// Those four, title and output schema, as TRACE hashes them.
    Trace,
    /// The same six members, under AgentAvow's label.
    Agentavow,
}

impl Profile {
    /// Every profile.
    pub const ALL: &[Self] = &[Self::Full, Self::Sep, Self::AuditGateway, Self::Trace, Self::Agentavow];

    /// The name used in flags and JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Full => "full",
            Self::Sep => "sep",
            Self::AuditGateway => "audit-gateway",
            Self::Trace => "trace",
            Self::Agentavow => "agentavow",
        }
    }

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Full => "defseal.tool.v1",
            Self::Sep => "defseal.sep.v1",
            Self::AuditGateway => "defseal.audit-gateway.v1",
            Self::Trace => "trace.mcp-tool-definition.v1",
            Self::Agentavow => "agentavow.mcp-tool-definition.v1",
        }
    }

    /// The bare profiles hash the tool with no label around it, write plain hex, and refuse unsafe integers.
    pub(super) fn is_bare(self) -> bool {
        matches!(self, Self::Sep | Self::AuditGateway)
    }

    pub(crate) fn covers(self, member: &str, value: &Json<'_>) -> bool {
        let in_four = || matches!(member, "name" | "description" | "inputSchema" | "annotations");
        match self {
            Self::Full => true,
            Self::Sep | Self::AuditGateway => in_four(),
            Self::Trace | Self::Agentavow => {
                (in_four() || matches!(member, "title" | "outputSchema")) && !value.is_null()
            }
        }
    }

    pub(super) fn digest_of(self, preimage: &[u8]) -> String {
        if self.is_bare() { sha256_hex(preimage) } else { sha256_tagged(preimage) }
    }
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|profile| profile.as_str() == name).ok_or_else(|| {
            let known: Vec<&str> = Self::ALL.iter().map(|profile| profile.as_str()).collect();
            let problem = format!("There is no profile {}; the profiles are {}", quote(name), known.join(", "));
            Error::new(Code::InvalidArgument, problem)
        })
    }
}
