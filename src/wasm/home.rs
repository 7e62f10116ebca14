use std::rc::Rc;

use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::crossing::{from_js, to_js, to_js_as_text};
use super::pins::Lock;
use super::store::JsStore;
use super::{Origin, snapshot};
use crate::Result;
use crate::approval::{self, ReviewItem, ReviewOptions, Standing};
use crate::lock::{self, Approval, Pinned, Summary};

#[derive(Serialize, Tsify)]
pub struct ServerInLock {
    server: String,
    lock: String,
}

#[derive(Serialize, Tsify)]
#[tsify(missing_as_null)]
pub struct PinOutcome {
    pinned: Pinned,
    #[tsify(type = "PinSummary | null")]
    summary: Option<Summary>,
}

#[wasm_bindgen]
pub struct Home(pub(super) approval::Home);

#[wasm_bindgen]
impl Home {
    #[wasm_bindgen(constructor)]
    pub fn new(store: JsStore, folder: &str) -> Self {
        Self(approval::Home::new(Rc::new(store), folder))
    }

    #[wasm_bindgen(js_name = usersLock)]
    pub fn users_lock(&self) -> String {
        self.0.users_lock()
    }

    #[wasm_bindgen(js_name = defaultLock)]
    pub fn default_lock(&self) -> Result<String> {
        self.0.default_lock()
    }

    #[wasm_bindgen(js_name = lockForGateway)]
    pub fn lock_for_gateway(&self, server: &str) -> Result<String> {
        self.0.lock_for_gateway(server)
    }

    #[wasm_bindgen(js_name = readLock)]
    pub fn read_lock(&self, path: &str) -> Result<Lock> {
        lock::Lock::read(self.0.store(), path).map(Lock)
    }

    pub fn pin(&self, path: &str, server: &str, json: &[u8], origin: Ts<Origin>) -> Result<Ts<PinOutcome>> {
        let served = snapshot(json, &origin)?;
        let (lock, pinned) =
            lock::Lock::update(self.0.store(), path, |lock| lock.pin(server, &served, Approval::Person))?;
        to_js_as_text(&PinOutcome { pinned, summary: lock.summary(server) })
    }

    /// Every server that a gateway has run.
    pub fn servers(&self) -> Result<Vec<Ts<ServerInLock>>> {
        self.0
            .states()?
            .into_iter()
            .map(|state| to_js(&ServerInLock { server: state.server, lock: state.lock }))
            .collect()
    }

    pub fn standing(&self, lock: &str, server: &str) -> Result<Ts<Standing>> {
        to_js_as_text(&self.0.standing(&self.0.state(lock, server)?)?)
    }

    #[wasm_bindgen(js_name = pendingSnapshot)]
    pub fn pending_snapshot(&self, lock: &str, server: &str) -> Result<String> {
        Ok(self.0.state(lock, server)?.pending_snapshot())
    }

    pub fn clear(&self, lock: &str, server: &str) -> Result<()> {
        self.0.clear(lock, server)
    }

    #[wasm_bindgen(js_name = reviewServed)]
    pub fn review_served(&self, options: Ts<ReviewOptions>, json: &[u8], origin: Ts<Origin>) -> Result<Review> {
        approval::Review::of_served(&self.0, from_js(&options)?, snapshot(json, &origin)?).map(Review)
    }

    #[wasm_bindgen(js_name = reviewPending)]
    pub fn review_pending(&self, options: Ts<ReviewOptions>) -> Result<Option<Review>> {
        Ok(approval::Review::of_pending(&self.0, from_js(&options)?)?.map(Review))
    }
}

#[wasm_bindgen]
pub struct Review(approval::Review);

#[wasm_bindgen]
impl Review {
    pub fn lock(&self) -> String {
        self.0.lock().to_owned()
    }

    pub fn items(&self) -> Result<Vec<Ts<ReviewItem>>> {
        self.0.items().iter().map(to_js_as_text).collect()
    }

    #[wasm_bindgen(js_name = tryOut)]
    pub fn try_out(&self, chosen: &[usize]) -> Result<()> {
        self.0.try_out(chosen)
    }

    pub fn approve(&self, chosen: &[usize]) -> Result<()> {
        self.0.approve(chosen)
    }
}
