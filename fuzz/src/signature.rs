//! SSH signatures. One that is accepted counts for one pin under one name, and for nothing else.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use defseal::lock::Lock;

use crate::input::Choices;
use crate::policy::{NOW, policy_of};
use crate::readers::assert_printable;

/// `signature` is armoured, or else is the bytes inside the armour, which a fuzzer changes more usefully.
pub fn check(input: &[u8]) {
    let mut choices = Choices(input);
    let is_armoured = choices.below(2) == 0;
    let [lock, signers, signature] = choices.parts();
    let Ok(mut lock) = Lock::parse(lock) else { return };
    let signature = match is_armoured {
        true => String::from_utf8_lossy(signature).into_owned(),
        false => format!("-----BEGIN SSH SIGNATURE-----\n{}\n-----END SSH SIGNATURE-----", STANDARD.encode(signature)),
    };
    if let Err(fault) = lock.add_signature("notes", &signature) {
        return assert_printable(&fault.to_string());
    }
    let policy = policy_of(&[(br#"{"signers": "file"}"#, signers)]);
    let text = lock.to_text().unwrap();
    let saved = Lock::parse(text.as_bytes()).unwrap();
    assert_eq!(policy.check(&saved, "notes", NOW), policy.check(&lock, "notes", NOW));
    lock.deny("notes", &["x".repeat(text.len())], true).unwrap();
    assert!(policy.check(&lock, "notes", NOW).is_err());
}
