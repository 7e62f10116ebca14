//! The state machines that talk to a server.

pub mod admission;
pub mod guard;
pub mod load;
pub mod sharing;
pub mod signer;
pub mod survey;
