//! What a person has approved, and what waits for one.

mod choice;
pub mod config;
mod home;
pub(crate) mod keeper;
mod ledger;
pub mod lock;
mod review;
mod secrets;
mod state;

pub use choice::LOCK_NAME;
pub use home::Home;
pub use ledger::{Ledger, LedgerOptions, Validator};
pub use review::{Review, ReviewItem, ReviewOptions, Standing};
pub use secrets::Secrets;
pub use state::{ServerState, Trouble};
