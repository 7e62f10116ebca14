//! The signed log, byte-compatible with mcp-audit-gateway's. `docs/log-format.md` has the format.

mod checker;
mod compact;
mod event;
mod lines;
mod record;
mod resume;
mod segment;
mod shared;
mod verdict;
mod verify;
mod writer;

pub(crate) use event::{arguments_digest, raw_arguments_digest};
pub use resume::Ending;
pub use shared::{Addition, SharedLog};
pub use verdict::{Flaw, LogVerdict, Remark};
pub use verify::{LogVerifier, last_record};
pub use writer::{Author, Cadence, LogKey, LogWriter, Moment};
