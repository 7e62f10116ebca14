//! What a person has approved, and what waits for one.

pub mod config;
pub(crate) mod keeper;
pub mod lock;
