//! Whether the server has a pin, and if not, whether the guard may make one.

use std::sync::Arc;

use crate::approval::lock::ServerPin;
use crate::base::refusal::Refusal;

/// Only `AwaitingLock` leads to `FirstUse`, directly or through an unreadable lock or policy. So once a guard has seen
/// a pin, it never makes one, whatever happens to the lock.
#[derive(Clone, PartialEq)]
pub(super) enum Phase {
    /// The driver has not given the lock yet.
    AwaitingLock,
    /// The server has never had a pin. Requests wait while the guard lists everything and pins it.
    FirstUse,
    /// The lock or a policy cannot be read. If the server turns out to have no pin, this is a first use.
    FirstUseInterrupted(Refusal),
    Pinned(Arc<ServerPin>),
    /// There is no pin that may be used, and the guard may not make one. Everything is withheld.
    Withholding(Refusal),
}

impl Phase {
    /// The phase after the lock has been read. `pin` is the server's pin in it, or why there is none.
    pub fn after_reading(&self, pin: Result<Arc<ServerPin>, Refusal>, pins_first_use: bool) -> Self {
        let may_pin =
            pins_first_use && matches!(self, Self::AwaitingLock | Self::FirstUse | Self::FirstUseInterrupted(_));
        match pin {
            Ok(pin) => Self::Pinned(pin),
            Err(why @ (Refusal::LockUnusable | Refusal::PolicyUnusable)) if may_pin => Self::FirstUseInterrupted(why),
            Err(Refusal::NotPinned) if may_pin => Self::FirstUse,
            Err(why) => Self::Withholding(why),
        }
    }

    pub fn rule_out_first_use(&mut self) {
        if let Err(why) = self.pin() {
            *self = Self::Withholding(why);
        }
    }

    pub fn is_first_use(&self) -> bool {
        matches!(self, Self::FirstUse)
    }

    /// The pin, or why there is none.
    pub fn pin(&self) -> Result<&Arc<ServerPin>, Refusal> {
        match self {
            Self::Pinned(pin) => Ok(pin),
            Self::AwaitingLock | Self::FirstUse => Err(Refusal::NotPinned),
            Self::FirstUseInterrupted(why) | Self::Withholding(why) => Err(*why),
        }
    }
}
