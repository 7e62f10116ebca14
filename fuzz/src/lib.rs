//! What must hold of the core for any input. Each `check` panics when it does not.

pub mod canonical;
pub mod export;
pub mod guard;
mod input;
pub mod jws;
pub mod lock;
pub mod log;
pub mod policy;
pub mod readers;
pub mod references;
pub mod signature;
pub mod token;

pub use input::seeded_bytes;

pub type Check = fn(&[u8]);

pub const TARGETS: [(&str, Check); 11] = [
    ("canonical", canonical::check),
    ("export", export::check),
    ("guard", guard::check),
    ("jws", jws::check),
    ("lock", lock::check),
    ("log", log::check),
    ("policy", policy::check),
    ("readers", readers::check),
    ("references", references::check),
    ("signature", signature::check),
    ("token", token::check),
];
