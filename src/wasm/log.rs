use std::cell::RefCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::crossing::{from_js, to_js};
use super::seed;
use super::store::{JsClock, JsGrowingFile};
use crate::Result;
use crate::keys::{self, HmacSecret, PrivateKey, PublicKey};
use crate::log::{self, Addition, Author, Cadence, LogKey, LogVerdict, Moment};

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct KeyPair {
    private_pem: String,
    public_pem: String,
    id: String,
}

#[wasm_bindgen(js_name = generateKey)]
pub fn generate_key(random: &[u8]) -> Result<Ts<KeyPair>> {
    let key = PrivateKey::from_seed(seed(random));
    to_js(&KeyPair { private_pem: key.to_pem(), public_pem: key.public().to_pem(), id: key.public().id() })
}

#[wasm_bindgen(js_name = lastRecord)]
pub fn last_record(tail: &[u8]) -> Option<Vec<u8>> {
    log::last_record(tail).map(Into::into)
}

#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct WriterSetup {
    is_hmac: bool,
    checkpoint_records: Option<f64>,
    checkpoint_milliseconds: Option<f64>,
    author: Option<Author>,
    #[serde(default)]
    withholds_names: bool,
}

#[wasm_bindgen]
#[derive(Default)]
pub struct Keyring(pub(super) keys::Keyring);

#[wasm_bindgen]
impl Keyring {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add(&mut self, key: &[u8], is_hmac: bool) -> Result<()> {
        if is_hmac {
            self.0.secrets.push(HmacSecret::parse(key)?);
        } else {
            self.0.public.push(PublicKey::parse(key)?);
        }
        Ok(())
    }

    pub fn verifier(&self, head: Option<Vec<u8>>) -> Result<LogVerifier> {
        log::LogVerifier::new(self.0.clone(), head.as_deref()).map(LogVerifier)
    }

    pub fn writer(&self, key: &[u8], setup: Ts<WriterSetup>, random: &[u8]) -> Result<LogWriter> {
        let WriterSetup { is_hmac, checkpoint_records, checkpoint_milliseconds, author, withholds_names } =
            from_js(&setup)?;
        let key =
            if is_hmac { LogKey::Hmac(HmacSecret::parse(key)?) } else { LogKey::Ed25519(PrivateKey::parse(key)?) };
        let cadence =
            Cadence { records: checkpoint_records.map(|count| count as u64), milliseconds: checkpoint_milliseconds };
        let mut writer = log::LogWriter::new(key, self.0.clone(), cadence, seed(random));
        if author.is_some() || withholds_names {
            writer.name_author(author);
        }
        Ok(LogWriter(writer))
    }
}

#[wasm_bindgen]
pub struct LogVerifier(log::LogVerifier);

#[wasm_bindgen]
impl LogVerifier {
    pub fn push(&mut self, piece: &[u8]) -> bool {
        self.0.push(piece)
    }

    #[wasm_bindgen(js_name = endFile)]
    pub fn end_file(&mut self) {
        self.0.end_file();
    }

    pub fn finish(&self) -> Result<Ts<LogVerdict>> {
        to_js(&self.0.finish())
    }
}

#[wasm_bindgen]
pub struct LogWriter(log::LogWriter);

#[wasm_bindgen]
impl LogWriter {
    /// The lines for one event, for a log that is kept in memory.
    pub fn record(&mut self, event: &[u8], timestamp: &str) -> Result<String> {
        self.0.record(event, Moment { timestamp, milliseconds: 0.0 })
    }

    #[wasm_bindgen(js_name = intoFile)]
    pub fn into_file(self, file: JsGrowingFile, clock: JsClock, rotate_at: f64) -> Result<SharedLog> {
        let log = log::SharedLog::open(self.0, Rc::new(file), Rc::new(clock), rotate_at)?;
        Ok(SharedLog(Rc::new(log.into())))
    }
}

#[wasm_bindgen]
pub struct SharedLog(pub(super) Rc<RefCell<log::SharedLog>>);

#[wasm_bindgen]
impl SharedLog {
    /// Another handle on the same log, for a ledger to keep.
    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }

    pub fn add(&self, addition: Ts<Addition>, json: &[u8], sync: bool) -> Result<()> {
        self.0.borrow_mut().add(from_js(&addition)?, &[json], sync)
    }

    #[wasm_bindgen(js_name = millisecondsToCheckpoint)]
    pub fn milliseconds_to_checkpoint(&self) -> Option<f64> {
        self.0.borrow_mut().milliseconds_to_checkpoint()
    }
}
