//! What is signed: the log, manifests and TRACE tokens, and the keys for them.

pub mod keys;
pub mod log;
pub mod manifests;
pub mod token;
