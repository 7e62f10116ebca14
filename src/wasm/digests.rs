use wasm_bindgen::prelude::*;

use super::{Origin, catalog, to_json};
use crate::Result;
use crate::base::json::Writer;
use crate::definitions::digest::CatalogDigest;

#[wasm_bindgen]
pub fn canonicalize(json: &[u8]) -> Result<String> {
    crate::canonicalize(json)
}

#[wasm_bindgen(js_name = digestTool)]
pub fn digest_tool(json: &[u8], profile: &str) -> Result<String> {
    crate::digest_tool(json, profile.parse()?)
}

#[wasm_bindgen(js_name = toolPreimage)]
pub fn tool_preimage(json: &[u8], profile: &str) -> Result<String> {
    crate::tool_preimage(json, profile.parse()?)
}

#[wasm_bindgen(js_name = digestCatalog)]
pub fn digest_catalog(json: &[u8], origin: Origin, profile: &str) -> Result<String> {
    let profile = profile.parse()?;
    let CatalogDigest { profile, catalog, tools, findings } = catalog(json, origin)?.digest(profile)?;
    // serde's writer is built for size here, and the tools are most of the text.
    let mut writer = Writer::default();
    writer.raw(&format!(r#"{{"profile":{},"catalog":"{catalog}","tools":"#, to_json(&profile)));
    writer.object(tools.iter().map(|(key, digest)| (key.as_str(), digest.as_str())), Writer::string);
    writer.raw(&format!(r#","findings":{}}}"#, to_json(&findings)));
    Ok(writer.into_text())
}

#[wasm_bindgen(js_name = isIncomplete)]
pub fn is_incomplete(json: &[u8], origin: Origin) -> Result<bool> {
    Ok(catalog(json, origin)?.is_incomplete())
}

#[wasm_bindgen(js_name = sameDigest)]
pub fn same_digest(actual: &str, typed: &str) -> Result<bool> {
    crate::same_digest(actual, typed)
}

#[wasm_bindgen(js_name = toolViews)]
pub fn tool_views(json: &[u8], origin: Origin, profile: &str) -> Result<String> {
    Ok(to_json(&catalog(json, origin)?.tools(profile.parse()?)))
}
