//! Whether the server has a pin, and if not, whether the guard may make one.

use std::sync::Arc;

use crate::approval::lock::ServerPin;
use crate::base::refusal::Refusal;

/// Only `AwaitingLock` leads to `FirstUse`, directly or through an unreadable lock. So once a guard has seen a pin, it
/// never makes one, whatever happens to the lock.
#[derive(Clone, PartialEq)]
pub(super) enum Phase {
    /// The driver has not given the lock yet.
    AwaitingLock,
    /// The server has never had a pin. Requests wait while the guard lists everything and pins it.
    FirstUse,
    /// The lock cannot be read. If it turns out to have no pin, this is a first use.
    FirstUseInterrupted,
    Pinned(Arc<ServerPin>),
    /// There is no pin, and the guard may not make one. Everything is withheld.
    NotPinned,
    /// The lock cannot be read. Everything is withheld.
    LockUnusable,
}

impl Phase {
    /// The phase after the lock has been read. `pin` is the server's pin in it, or why there is none.
    pub fn after_reading(&self, pin: Result<Arc<ServerPin>, Refusal>, pins_first_use: bool) -> Self {
        let may_pin = match self {
            Self::AwaitingLock => pins_first_use,
            Self::FirstUse | Self::FirstUseInterrupted => true,
            Self::Pinned(_) | Self::NotPinned | Self::LockUnusable => false,
        };
        match pin {
            Ok(pin) => Self::Pinned(pin),
            Err(Refusal::LockUnusable) if may_pin => Self::FirstUseInterrupted,
            Err(Refusal::LockUnusable) => Self::LockUnusable,
            Err(_) if may_pin => Self::FirstUse,
            Err(_) => Self::NotPinned,
        }
    }

    pub fn rule_out_first_use(&mut self) {
        match self {
            Self::AwaitingLock | Self::FirstUse => *self = Self::NotPinned,
            Self::FirstUseInterrupted => *self = Self::LockUnusable,
            Self::Pinned(_) | Self::NotPinned | Self::LockUnusable => {}
        }
    }

    pub fn is_first_use(&self) -> bool {
        matches!(self, Self::FirstUse)
    }

    /// The pin, or why there is none.
    pub fn pin(&self) -> Result<&Arc<ServerPin>, Refusal> {
        match self {
            Self::Pinned(pin) => Ok(pin),
            Self::AwaitingLock | Self::FirstUse | Self::NotPinned => Err(Refusal::NotPinned),
            Self::FirstUseInterrupted | Self::LockUnusable => Err(Refusal::LockUnusable),
        }
    }
}
