//! Links the wasm module, whose exports are in `defseal`, with an allocator that suits it.
#![cfg(target_arch = "wasm32")]

mod growth;

use defseal as _;
use growth::GrowByShare;
use talc::cell::TalcSyncCell;
use talc::wasm::WasmBinning;

/// Parsing allocates for every array and object, and this is faster and smaller than the default.
#[global_allocator]
static ALLOCATOR: TalcSyncCell<GrowByShare, WasmBinning> = TalcSyncCell::new_wasm(GrowByShare { heap_end: None });
