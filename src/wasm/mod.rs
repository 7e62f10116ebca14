//! The binding for JavaScript. Bytes go in and JSON text comes out; a refusal is thrown as JSON text. No logic here.
#![allow(missing_docs, reason = "js/core documents this surface")]

mod attest;
mod chain;
mod digests;
mod guard;
mod pins;
mod token;

use std::cell::OnceCell;
use std::io;

use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::Result;
use crate::base::json::Json;
use crate::definitions::catalog::Catalog;
use crate::definitions::snapshot::Snapshot;

/// Below this many bytes, calling out costs more than hashing here.
const HOST_HASH_FROM: usize = 256;

#[wasm_bindgen]
extern "C" {
    pub type HostHash;

    #[wasm_bindgen(method)]
    fn sha256(this: &HostHash, bytes: &[u8], digest: &mut [u8]);
}

thread_local! {
    static HOST_HASH: OnceCell<HostHash> = const { OnceCell::new() };
}

/// Lends the core the host's SHA-256, which can use the processor's own instructions.
#[wasm_bindgen(js_name = useHostHash)]
pub fn use_host_hash(host: HostHash) {
    HOST_HASH.with(|cell| drop(cell.set(host)));
    crate::base::hash::FASTER_SHA256.get_or_init(|| host_sha256);
}

pub(crate) fn host_sha256(bytes: &[u8]) -> Option<[u8; 32]> {
    HOST_HASH.with(|cell| {
        let host = cell.get().filter(|_| bytes.len() >= HOST_HASH_FROM)?;
        let mut digest = [0; 32];
        host.sha256(bytes, &mut digest);
        Some(digest)
    })
}

fn seed(random: &[u8]) -> [u8; 32] {
    crate::base::hash::sha256(random)
}

fn to_json(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    // Cannot fail: every map that we serialise has string keys.
    let _ = value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, OurFloats));
    String::from_utf8(bytes).unwrap_or_default()
}

/// Prints floats as the canonical writer does, so that the wasm need not carry `serde_json`'s printer and its tables.
struct OurFloats;

impl serde_json::ser::Formatter for OurFloats {
    fn write_f64<W: io::Write + ?Sized>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        // The canonical form drops the sign of zero.
        let sign = if value == 0.0 && value.is_sign_negative() { "-" } else { "" };
        writer.write_all([sign, &Json::Number(value).canonical()].concat().as_bytes())
    }
}

/// What a JSON input is.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Origin {
    Catalog,
    File,
    Survey,
}

fn catalog(json: &[u8], origin: Origin) -> Result<Catalog<'_>> {
    match origin {
        Origin::File => Catalog::parse_saved(json),
        Origin::Catalog | Origin::Survey => Catalog::parse(json),
    }
}

fn snapshot(json: &[u8], origin: Origin) -> Result<Snapshot> {
    match origin {
        Origin::Survey => Snapshot::parse(json),
        Origin::Catalog | Origin::File => catalog(json, origin).map(Snapshot::from),
    }
}

#[wasm_bindgen(js_name = decodeFile)]
pub fn decode_file(bytes: &[u8]) -> Result<Vec<u8>> {
    Ok(crate::decode_file(bytes)?.into_owned().into_bytes())
}

#[wasm_bindgen]
pub fn reveal(text: &str, one_line: bool) -> String {
    if one_line { crate::base::hidden::reveal_line(text) } else { crate::base::hidden::reveal(text) }
}

#[wasm_bindgen(js_name = checkConfig)]
pub fn check_config(json: &[u8]) -> Result<()> {
    crate::approval::config::check(json)
}
