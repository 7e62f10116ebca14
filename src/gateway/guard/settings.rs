//! How a guard behaves.

use crate::approval::config::{Action, CheckInterval, ToolIntegrity};
use crate::approval::lock::check_server_name;
use crate::approval::policy::{MinimumAction, Policy};
use crate::base::typed::{self, Milliseconds};
use crate::definitions::diff::Severity;
use crate::{Code, Result};

/// When a guard lists for itself, besides before the first call and after `list_changed`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Interval {
    /// Before each call.
    EveryCall,
    /// When its list is this many milliseconds old.
    Periodic(f64),
    /// At no other time.
    SessionStart,
}

/// The settings of one guard.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The server's name in the lock.
    pub server: String,
    /// Unset, the guard only records calls.
    pub enabled: bool,
    /// When it lists for itself.
    pub interval: Interval,
    /// The least severity that is withheld. `None` records everything and withholds nothing.
    pub block_on: Option<Severity>,
    /// Whether a call to a changed tool goes on, if it means the same under the approved form and the served one.
    pub keeps_approved: bool,
    /// Whether the person is told of a withheld change, and asked about it, in a dialog of the host.
    pub asks: bool,
    /// How long the guard's own listing may take, in milliseconds. Time that the server spends on earlier calls does not count.
    pub timeout: f64,
    /// Whether a server with no pin is pinned as it is first seen.
    pub pins_first_use: bool,
    /// Whether messages for the server need their HTTP headers worked out.
    pub over_http: bool,
    /// Whether other servers wait while this guard works. Its budgets are then tighter.
    pub is_shared: bool,
    /// What the log prefixes tool names with, if not the server's name.
    pub namespace: Option<String>,
    /// Who is calling, for the log.
    pub principal: Option<String>,
}

impl Settings {
    /// Reads the members of `toolIntegrity` from JSON. Those that are absent have their defaults.
    pub fn new(server: &str, tool_integrity: &[u8]) -> Result<Self> {
        check_server_name(server)?;
        let given: ToolIntegrity = typed::read(tool_integrity, Code::InvalidConfig)?;
        let or_default = |given: Option<Milliseconds>, default| given.map_or(default, |milliseconds| milliseconds.0);
        Ok(Self {
            server: server.to_owned(),
            enabled: given.enabled.unwrap_or(true),
            interval: match given.check_interval.unwrap_or(CheckInterval::EveryCall) {
                CheckInterval::EveryCall => Interval::EveryCall,
                CheckInterval::Periodic => Interval::Periodic(or_default(given.periodic_interval_ms, 30_000.0)),
                CheckInterval::SessionStart => Interval::SessionStart,
            },
            block_on: (given.action != Some(Action::Record)).then(|| given.block_on.unwrap_or(Severity::Minor)),
            keeps_approved: given.action == Some(Action::KeepApproved),
            asks: false,
            // As long as the official clients wait for an answer.
            timeout: or_default(given.check_timeout_ms, 60_000.0),
            pins_first_use: false,
            over_http: false,
            is_shared: false,
            namespace: None,
            principal: None,
        })
    }

    /// The same, raised to what a policy requires.
    pub(super) fn tightened(mut self, policy: &Policy) -> Self {
        self.enabled |= policy.requires_checks(&self.server);
        self.pins_first_use &= !policy.forbids_first_use();
        // An approval in a dialog cannot be signed, so it would only cost the pin its signature.
        self.asks &= !policy.requires_signature();
        if let Some(least) = policy.minimum_action() {
            let only_recorded = self.block_on.is_none();
            self.keeps_approved = least == MinimumAction::KeepApproved && (self.keeps_approved || only_recorded);
            self.block_on = Some(self.block_on.unwrap_or(Severity::Minor).min(Severity::Minor));
        }
        self
    }
}
