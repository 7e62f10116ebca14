//! The time, as a caller passes it in. The core reads no clock.

/// Two readings of the clock, in milliseconds.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    /// Since 1970. Someone may set it back.
    pub wall: f64,
    /// From any start. It never goes back, but may stand still during a suspend.
    pub monotonic: f64,
}
