//! What every other folder builds on: errors, JSON, text and hashes. Nothing here knows what a tool is.

pub mod code;
pub mod coded;
pub mod encoding;
pub mod error;
pub mod hash;
pub mod hidden;
pub mod json;
pub mod refusal;
pub mod shape;
pub mod store;
pub mod text;
pub mod time;
pub mod typed;
