use wasm_bindgen::prelude::*;

use super::attest::Gate;
use super::pins::Lock;
use super::{seed, to_json};
use crate::Result;
use crate::approval::lock;
use crate::attest::{self, Issuer, SignerSettings, Time};
use crate::base::json::Json;
use crate::evidence::keys::PrivateKey;
use crate::guard::{self, Drift, Effect, Event, Pending, Settings, Turn};

#[wasm_bindgen]
extern "C" {
    pub type Keeper;

    #[wasm_bindgen(method, js_name = record)]
    fn record_event(this: &Keeper, event: &[u8]) -> bool;
    #[wasm_bindgen(method, js_name = recordDrifts)]
    fn record_drift_events(this: &Keeper, drifts: &str) -> bool;
    #[wasm_bindgen(method, js_name = setPending)]
    fn save_pending(this: &Keeper, pending: &str);
    #[wasm_bindgen(method, js_name = pinFirstUse)]
    fn pin(this: &Keeper, snapshot: &str) -> Option<Vec<u8>>;
    #[wasm_bindgen(method, js_name = validate)]
    fn validate_arguments(this: &Keeper, digest: &str, schema: &str, given: &str) -> Option<bool>;
}

impl guard::Keeper for Keeper {
    fn record(&mut self, event: &str) -> bool {
        self.record_event(event.as_bytes())
    }

    fn record_drifts(&mut self, drifts: &[Drift]) -> bool {
        self.record_drift_events(&to_json(&drifts))
    }

    fn set_pending(&mut self, pending: &[Pending]) {
        self.save_pending(&to_json(&pending));
    }

    fn validate(&mut self, digest: &str, schema: &str, arguments: &str) -> Option<bool> {
        self.validate_arguments(digest, schema, arguments)
    }

    fn pin_first_use(&mut self, snapshot: &str) -> Option<lock::Lock> {
        lock::Lock::parse(&self.pin(snapshot)?).ok()
    }
}

#[allow(clippy::large_enum_variant, reason = "it is boxed by the binding")]
enum Machine {
    Guard(guard::Guard),
    Signer(attest::Signer),
}

macro_rules! either {
    ($value:expr, $machine:ident => $work:expr) => {
        match $value {
            Machine::Guard($machine) => $work,
            Machine::Signer($machine) => $work,
        }
    };
}

/// A guard or a signer, which are driven alike.
#[wasm_bindgen]
pub struct Guard {
    machine: Machine,
    keeper: Keeper,
}

#[wasm_bindgen]
impl Guard {
    /// `options` is `{name, toolIntegrity, pinsFirstUse, overHttp, namespace, principal}`.
    #[wasm_bindgen(constructor)]
    pub fn new(options: &[u8], random: &[u8], keeper: Keeper, gate: Option<Gate>) -> Result<Self> {
        let options = Json::parse(options)?;
        let mut settings = Settings::new(options.text("name"), options.at("toolIntegrity").canonical().as_bytes())?;
        settings.pins_first_use = options.at("pinsFirstUse").is_true();
        settings.over_http = options.at("overHttp").is_true();
        settings.namespace = options.at("namespace").as_str().map(Into::into);
        settings.principal = options.at("principal").as_str().map(Into::into);
        let mut guard = guard::Guard::new(settings, seed(random));
        gate.into_iter().try_for_each(|gate| guard.require_attestation(gate.0))?;
        Ok(Self { machine: Machine::Guard(guard), keeper })
    }

    /// `options` is `{serverId, endpoints, pinnedAs, advertiseDigests, overHttp}`.
    pub fn signer(options: &[u8], random: &[u8], keeper: Keeper, key: &[u8]) -> Result<Self> {
        let options = Json::parse(options)?;
        let settings = SignerSettings {
            endpoints: options.at("endpoints").items().iter().filter_map(Json::as_str).map(Into::into).collect(),
            pinned_as: options.at("pinnedAs").as_str().map(Into::into),
            advertises_digests: options.at("advertiseDigests").is_true(),
            over_http: options.at("overHttp").is_true(),
        };
        let issuer = Issuer { server_id: options.text("serverId").to_owned(), key: PrivateKey::parse(key)? };
        Ok(Self { machine: Machine::Signer(attest::Signer::new(issuer, settings, seed(random))), keeper })
    }

    fn handle(&mut self, now: &[f64], event: Event<'_>) -> String {
        let [wall, monotonic] = now.try_into().unwrap_or([f64::NAN; 2]);
        let turn = Turn::new(&mut self.keeper, Time { wall, monotonic });
        let mut step = either!(&mut self.machine, machine => machine.handle(turn, event));
        // V8's `JSON.parse` interns a string of up to ten characters, so each short id would stay until a full collection.
        for effect in &mut step.effects {
            if let Effect::Server { request_id: Some(id), .. } | Effect::Host { request_id: Some(id), .. } = effect {
                id.push_str("          ");
            }
        }
        to_json(&step)
    }

    pub fn message(&mut self, now: &[f64], from_host: bool, bytes: &[u8]) -> String {
        self.handle(now, if from_host { Event::FromHost(bytes) } else { Event::FromServer(bytes) })
    }

    #[wasm_bindgen(js_name = tooLarge)]
    pub fn too_large(&mut self, now: &[f64], from_host: bool, start: &[u8], end: &[u8]) -> String {
        self.handle(
            now,
            if from_host { Event::TooLargeFromHost(start, end) } else { Event::TooLargeFromServer(start, end) },
        )
    }

    pub fn failed(&mut self, now: &[f64], id: &str, why: &str) -> String {
        self.handle(now, Event::Failed(id, why))
    }

    pub fn abandoned(&mut self, now: &[f64], id: &str, tell_server: bool) -> String {
        self.handle(now, Event::Abandoned { id, tell_server })
    }

    pub fn lock(&mut self, now: &[f64], lock: &Lock) -> String {
        self.handle(now, Event::Lock(Some(&lock.0)))
    }

    #[wasm_bindgen(js_name = lockUnusable)]
    pub fn lock_unusable(&mut self, now: &[f64]) -> String {
        self.handle(now, Event::Lock(None))
    }

    pub fn tick(&mut self, now: &[f64]) -> String {
        self.handle(now, Event::Tick)
    }

    pub fn closed(&mut self, now: &[f64], why: &str) -> String {
        self.handle(now, Event::Closed(why))
    }

    #[wasm_bindgen(js_name = isAwaited)]
    pub fn is_awaited(&self, id: &str) -> bool {
        either!(&self.machine, machine => machine.is_awaited(id))
    }

    #[wasm_bindgen(js_name = isBusy)]
    pub fn is_busy(&self) -> bool {
        either!(&self.machine, machine => machine.is_busy())
    }

    #[wasm_bindgen(js_name = isHolding)]
    pub fn is_holding(&self) -> bool {
        either!(&self.machine, machine => machine.is_holding())
    }
}

#[wasm_bindgen]
pub fn arrival(body: &[u8], headers: &[u8]) -> Result<String> {
    Ok(to_json(&guard::arrival(body, headers)?))
}

#[wasm_bindgen]
pub fn relabel(request: &[u8], label: &str) -> Result<Vec<u8>> {
    guard::relabel(request, label).map(String::into_bytes)
}

#[wasm_bindgen(js_name = restoreLabels)]
pub fn restore_labels(message: &[u8], id: &str, progress_token: Option<String>) -> Result<Vec<u8>> {
    guard::restore_labels(message, id, progress_token.as_deref()).map(String::into_bytes)
}
