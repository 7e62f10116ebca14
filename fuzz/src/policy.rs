//! Policies and their signers. Adding a policy never lets a pin through that was refused without it.

use defseal::lock::Lock;
use defseal::policy::{Policy, PolicySource, PolicySources};

use crate::input::Choices;
use crate::readers::assert_printable;

pub(crate) const NOW: f64 = 1.798e12;

pub(crate) fn policy_of(texts: &[(&[u8], &[u8])]) -> Policy {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let source =
        |&(json, signers)| PolicySource { json: text(json), signers: Some(text(signers)), ..Default::default() };
    Policy::new(&PolicySources { sources: texts.iter().map(source).collect(), utc_offset_minutes: 60 })
}

pub fn check(input: &[u8]) {
    let [lock, first, signers, second] = Choices(input).parts();
    let lock = Lock::parse(lock).unwrap_or_default();
    let verdict = |texts: &[_]| {
        policy_of(texts).check(&lock, "notes", NOW).inspect_err(|fault| assert_printable(&fault.to_string()))
    };
    let alone = [verdict(&[(first, signers)]), verdict(&[(second, signers)])];
    assert_eq!(verdict(&[(first, signers), (second, signers)]).is_ok(), alone.iter().all(Result::is_ok));
}
