use std::rc::Rc;

use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::crossing::{caught, from_js, to_js};
use super::home::Home;
use super::pins::Lock;
use crate::approval::{Actor, Ailment, Diagnosis, EntryFacts};
use crate::policy::{Policy, PolicySources};
use crate::{Error, Result};

#[wasm_bindgen(typescript_custom_section)]
const INTERFACE: &str = r#"
/** `src/approval/acts.rs` says what each member must do. A failure is thrown as a `DefsealError`. */
export interface Actor {
    readonly isUnattended: boolean;
    readonly signs: boolean;
    sign(statement: Uint8Array): string;
    record(events: string[]): void;
}
"#;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Actor")]
    pub type JsActor;

    #[wasm_bindgen(method, getter, js_name = isUnattended)]
    fn is_unattended(this: &JsActor) -> bool;
    #[wasm_bindgen(method, getter)]
    fn signs(this: &JsActor) -> bool;
    #[wasm_bindgen(method, catch)]
    fn sign(this: &JsActor, statement: &[u8]) -> std::result::Result<String, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn record(this: &JsActor, events: Vec<String>) -> std::result::Result<(), JsValue>;
}

impl Actor for JsActor {
    fn is_unattended(&self) -> bool {
        self.is_unattended()
    }

    fn signs(&self) -> bool {
        self.signs()
    }

    fn sign(&self, statement: &[u8]) -> Result<String> {
        self.sign(statement).map_err(caught)
    }

    fn record(&self, events: &[String]) -> Result<()> {
        self.record(events.to_vec()).map_err(caught)
    }
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct PolicySummary {
    names: Vec<String>,
    requires_log: bool,
    #[tsify(type = "ErrorFields")]
    fault: Option<Error>,
}

#[wasm_bindgen(js_name = policySummary)]
pub fn policy_summary(sources: Ts<PolicySources>) -> Result<Ts<PolicySummary>> {
    let policy = Policy::new(&from_js(&sources)?);
    to_js(&PolicySummary { names: policy.names(), requires_log: policy.requires_log(), fault: policy.fault().cloned() })
}

#[wasm_bindgen]
pub fn diagnosis(ailment: Ts<Ailment>, rest: &str) -> Result<Ts<Diagnosis>> {
    to_js(&from_js(&ailment)?.diagnosis(rest))
}

#[wasm_bindgen]
impl Lock {
    #[wasm_bindgen(js_name = checkPolicy)]
    pub fn check_policy(&self, sources: Ts<PolicySources>, server: &str, now: f64) -> Result<()> {
        Policy::new(&from_js(&sources)?).check(&self.0, server, now)
    }

    pub fn statement(&self, server: &str) -> Result<String> {
        self.0.statement(server)
    }
}

#[wasm_bindgen]
impl Home {
    pub fn obey(&mut self, sources: Ts<PolicySources>) -> Result<()> {
        self.0 = self.0.clone().obeying(Policy::new(&from_js(&sources)?));
        Ok(())
    }

    #[wasm_bindgen(js_name = actAs)]
    pub fn act_as(&mut self, actor: JsActor) {
        self.0 = self.0.clone().acting_as(Rc::new(actor));
    }

    pub fn sign(&self, path: &str, server: &str) -> Result<()> {
        self.0.sign(path, server)
    }

    pub fn deny(&self, path: &str, server: &str, tools: Vec<String>, is_denied: bool) -> Result<()> {
        self.0.deny(path, server, &tools, is_denied)
    }

    pub fn unpin(&self, path: &str, server: &str) -> Result<()> {
        self.0.unpin(path, server)
    }

    pub fn examine(&self, facts: Ts<EntryFacts>) -> Result<Vec<Ts<Diagnosis>>> {
        self.0.examine(&from_js(&facts)?).iter().map(to_js).collect()
    }
}
