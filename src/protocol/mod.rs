//! JSON-RPC and MCP: the parts that the guard, the signer and the survey share.

pub mod listing;
pub mod own_requests;
pub mod paging;
pub mod rpc;
pub mod step;
