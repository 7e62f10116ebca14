//! What a person has approved, and what waits for one.

mod choice;
pub mod config;
mod home;
pub(crate) mod keeper;
mod ledger;
pub mod lock;
mod memory;
mod other_homes;
mod review;
mod secrets;
mod state;
mod taken;

pub use choice::{Folder, LOCK_NAME, Named, Setup, Situation, Starter, Why};
pub use home::{Home, HomeFolders, Record};
pub use ledger::{Ledger, LedgerOptions, Validator};
pub use memory::Start;
pub use review::{Review, ReviewItem, ReviewOptions, Standing};
pub use secrets::Secrets;
pub use state::{ServerState, Trouble};
