//! What a person has approved, and what waits for one.

mod acts;
mod allowance;
mod choice;
pub mod config;
mod doctor;
mod floating;
mod home;
pub(crate) mod keeper;
mod ledger;
pub mod lock;
mod memory;
mod other_homes;
pub mod policy;
mod review;
mod secrets;
mod state;
mod taken;

pub use acts::Actor;
pub(crate) use acts::definitions_moved;
pub use choice::{Folder, LOCK_NAME, Named, Setup, Situation, Starter, Why};
pub use doctor::{Ailment, Diagnosis, EntryFacts};
pub use home::{Home, HomeFolders, Record};
pub use ledger::{Ledger, LedgerOptions, Validator};
pub use memory::Start;
pub use review::{Review, ReviewItem, ReviewOptions, Standing};
pub use secrets::Secrets;
pub use state::{ServerState, Trouble};
