use std::rc::Rc;

use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::crossing::{from_js, to_js, to_js_as_text};
use super::pins::Lock;
use super::store::JsStore;
use super::{Origin, snapshot};
use crate::approval::{self, HomeFolders, Record, ReviewItem, ReviewOptions, Setup, Situation, Standing, Start, Why};
use crate::diff::Change;
use crate::lock::{self, Pinned, Summary};
use crate::{Error, Result};

/// A server that some home remembers.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct KnownServer {
    server: String,
    lock: String,
    home: String,
    /// It is from the usual home, while another one is named.
    is_foreign: bool,
}

#[derive(Default, Serialize, Tsify)]
pub struct KnownServers {
    servers: Vec<KnownServer>,
    #[tsify(type = "ErrorFields[]")]
    unreadable: Vec<Error>,
}

#[derive(Serialize, Tsify)]
#[tsify(missing_as_null)]
pub struct PinOutcome {
    pinned: Pinned,
    #[tsify(type = "PinSummary | null")]
    summary: Option<Summary>,
}

#[derive(Serialize, Tsify)]
pub struct Checked {
    changes: Vec<Change>,
    uncovered: Vec<Change>,
}

#[wasm_bindgen]
#[derive(Default)]
pub struct LockMemory(Rc<lock::LockMemory>);

#[wasm_bindgen]
impl LockMemory {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }
}

#[wasm_bindgen]
pub struct Home(pub(super) approval::Home);

#[wasm_bindgen]
impl Home {
    #[wasm_bindgen(constructor)]
    pub fn new(store: JsStore, folders: Ts<HomeFolders>, at: Option<String>) -> Result<Self> {
        let home = approval::Home::new(Rc::new(store), from_js(&folders)?);
        Ok(Self(at.map_or(home.clone(), |folder| home.at(&folder))))
    }

    pub fn share(&mut self, locks: &LockMemory) {
        self.0 = self.0.clone().shared(locks.0.clone());
    }

    #[wasm_bindgen(js_name = usersLock)]
    pub fn users_lock(&self) -> String {
        self.0.users_lock()
    }

    pub fn choose(&self, situation: Ts<Situation>) -> Result<Ts<Setup>> {
        to_js(&self.0.choose(&from_js(&situation)?)?)
    }

    #[wasm_bindgen(js_name = rememberChoice)]
    pub fn remember_choice(&self, start: Ts<Start>) -> Result<()> {
        self.0.remember_choice(&from_js(&start)?)
    }

    #[wasm_bindgen(js_name = rememberEntry)]
    pub fn remember_entry(&self, lock: &str, server: &str) -> Result<()> {
        self.0.remember_entry(lock, server)
    }

    #[wasm_bindgen(js_name = readLock)]
    pub fn read_lock(&self, path: &str) -> Result<Lock> {
        lock::Lock::read(self.0.store(), path).map(Lock)
    }

    pub fn pin(&self, path: &str, server: &str, json: &[u8], origin: Ts<Origin>) -> Result<Ts<PinOutcome>> {
        let (lock, pinned) = self.0.pin(path, server, &snapshot(json, &origin)?)?;
        to_js_as_text(&PinOutcome { pinned, summary: lock.summary(server) })
    }

    pub fn check(&self, path: &str, server: &str, json: &[u8], origin: Ts<Origin>) -> Result<Ts<Checked>> {
        let (changes, uncovered) = self.0.check(path, server, &snapshot(json, &origin)?)?;
        to_js_as_text(&Checked { changes, uncovered })
    }

    #[wasm_bindgen(js_name = pinnedSkills)]
    pub fn pinned_skills(&self, path: &str, server: &str) -> Result<Vec<String>> {
        self.0.pinned_skills(path, server)
    }

    pub fn servers(&self) -> Result<Ts<KnownServers>> {
        let mut known = KnownServers::default();
        for record in self.0.records() {
            match record {
                Ok(Record { home, state, is_foreign }) => {
                    known.servers.push(KnownServer { server: state.server, lock: state.lock, home, is_foreign });
                }
                Err(fault) => known.unreadable.push(fault),
            }
        }
        to_js(&known)
    }

    pub fn standing(&self, lock: &str, server: &str) -> Result<Ts<Standing>> {
        to_js_as_text(&self.0.standing(&self.0.state(lock, server)?)?)
    }

    #[wasm_bindgen(js_name = noteTrouble)]
    pub fn note_trouble(&self, lock: &str, server: &str, trouble: Ts<approval::Trouble>) -> Result<()> {
        self.0.note_trouble(lock, server, &from_js(&trouble)?)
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

#[wasm_bindgen(js_name = whyInWords)]
pub fn why_in_words(why: Ts<Why>) -> Result<String> {
    Ok(from_js(&why)?.in_words().to_owned())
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
