use wasm_bindgen::prelude::*;

use super::{seed, to_json};
use crate::Result;
use crate::chain::{self, Cadence, Moment, Signer};
use crate::evidence::keys::{self, HmacSecret, PrivateKey, PublicKey};

/// The private PEM, the public PEM and the key id.
#[wasm_bindgen(js_name = generateKey)]
pub fn generate_key(random: &[u8]) -> String {
    let key = PrivateKey::from_seed(seed(random));
    to_json(&[key.to_pem(), key.public().to_pem(), key.public().id()])
}

#[wasm_bindgen(js_name = lastRecord)]
pub fn last_record(tail: &[u8]) -> Option<Vec<u8>> {
    chain::last_record(tail).map(Into::into)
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
        chain::LogVerifier::new(self.0.clone(), head.as_deref()).map(LogVerifier)
    }

    pub fn writer(
        &self,
        key: &[u8],
        is_hmac: bool,
        records: Option<f64>,
        milliseconds: Option<f64>,
        random: &[u8],
    ) -> Result<LogWriter> {
        let signer =
            if is_hmac { Signer::Hmac(HmacSecret::parse(key)?) } else { Signer::Ed25519(PrivateKey::parse(key)?) };
        let cadence = Cadence { records: records.map(|records| records as u64), milliseconds };
        Ok(LogWriter(chain::LogWriter::new(signer, self.0.clone(), cadence, seed(random))))
    }
}

#[wasm_bindgen]
pub struct LogVerifier(chain::LogVerifier);

#[wasm_bindgen]
impl LogVerifier {
    pub fn push(&mut self, piece: &[u8]) -> bool {
        self.0.push(piece)
    }

    #[wasm_bindgen(js_name = endFile)]
    pub fn end_file(&mut self) {
        self.0.end_file();
    }

    pub fn finish(&self) -> String {
        to_json(&self.0.finish())
    }
}

/// Which of the writer's line-making methods to call.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Entry {
    Event,
    Record,
    Checkpoint,
    DueCheckpoint,
    ClosingCheckpoint,
}

#[wasm_bindgen]
pub struct LogWriter(chain::LogWriter);

#[wasm_bindgen]
impl LogWriter {
    pub fn lines(&mut self, entry: Entry, json: &[u8], timestamp: &str, milliseconds: f64) -> Result<Vec<u8>> {
        let now = Moment { timestamp, milliseconds };
        let lines = match entry {
            Entry::Event => self.0.record(json, now),
            Entry::Record => self.0.append(json, now),
            Entry::Checkpoint => self.0.checkpoint(now),
            Entry::DueCheckpoint => self.0.checkpoint_if_due(now),
            Entry::ClosingCheckpoint => self.0.closing_checkpoint(now),
        };
        lines.map(String::into_bytes)
    }

    pub fn head(&self) -> String {
        self.0.head().to_owned()
    }

    #[wasm_bindgen(js_name = millisecondsToCheckpoint)]
    pub fn milliseconds_to_checkpoint(&mut self, now: f64) -> Option<f64> {
        self.0.milliseconds_to_checkpoint(now)
    }

    pub fn resume(&mut self, tail: &[u8], is_all: bool) -> Result<String> {
        Ok(to_json(&self.0.resume(tail, is_all)?))
    }

    pub fn follow(&mut self, added: &[u8]) -> Result<String> {
        Ok(to_json(&self.0.follow(added)?))
    }
}
