//! The other readers: saved files, keys, configurations, HTTP arrivals, a survey and the signing side.

use defseal::attest::{Issuer, Signer, SignerSettings, Time};
use defseal::guard::{Effect, Event, Turn, arrival, relabel, restore_labels};
use defseal::keys::{HmacSecret, PrivateKey, PublicKey};
use defseal::survey::{Era, Survey};
use defseal::{Catalog, Profile, Snapshot, config, decode_file, hidden};

use crate::guard::Ledger;
use crate::input::Choices;

const NOW: Time = Time { wall: 1.8e12, monotonic: 0.0 };

pub fn check(input: &[u8]) {
    let mut choices = Choices(input);
    match choices.below(6) {
        0 => check_file(choices.0),
        1 => check_keys(choices.0),
        2 => check_arrival(choices.parts()),
        3 => check_survey(Era::of("2025-11-25"), choices.0),
        4 => check_survey(Era::of("2026-07-28"), choices.0),
        _ => check_signer(choices.0),
    }
}

pub(crate) fn assert_printable(text: &str) {
    assert!(!text.chars().any(|c| c.is_control() && !c.is_whitespace()), "{text:?}");
}

fn check_file(file: &[u8]) {
    let Ok(text) = decode_file(file).inspect_err(|fault| assert_printable(&fault.to_string())) else { return };
    assert_printable(&hidden::reveal(&text));
    assert!(!hidden::reveal_line(&text).contains(['\n', '\r', '\u{2028}', '\u{202e}']));
    config::check(text.as_bytes()).err().iter().for_each(|fault| assert_printable(&fault.to_string()));
    match Catalog::parse_saved(text.as_bytes()) {
        Ok(catalog) => Profile::ALL.iter().for_each(|&profile| _ = (catalog.digest(profile), catalog.tools(profile))),
        Err(fault) => assert_printable(&fault.to_string()),
    }
}

fn check_keys(file: &[u8]) {
    if let Ok(key) = PrivateKey::parse(file) {
        assert_eq!(PrivateKey::parse(key.to_pem().as_bytes()).unwrap().public().id(), key.public().id());
    }
    if let Ok(key) = PublicKey::parse(file) {
        assert_eq!(PublicKey::parse(key.to_pem().as_bytes()).unwrap().id(), key.id());
    }
    let _ = HmacSecret::parse(file);
}

fn check_arrival([body, headers]: [&[u8]; 2]) {
    let _ = arrival(body, headers);
    if let Ok(relabelled) = relabel(body, "7") {
        restore_labels(relabelled.as_bytes(), "1", Some("2")).unwrap();
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| *byte == b'\n')
}

fn check_survey(era: Era, messages: &[u8]) {
    let mut survey = Survey::new(era, true);
    survey.start();
    for message in lines(messages) {
        match survey.receive(message, NOW) {
            Ok(step) => step.snapshot.iter().for_each(|text| _ = Snapshot::parse(text.as_bytes()).unwrap()),
            Err(fault) => return assert_printable(&fault.to_string()),
        }
    }
}

/// A line that starts with `>` is the host's. In the others, `$ID` stands for the last request's id.
fn check_signer(messages: &[u8]) {
    let issuer = Issuer { server_id: "s".to_owned(), key: PrivateKey::from_seed([1; 32]) };
    let mut settings = SignerSettings::default();
    (settings.endpoints, settings.advertises_digests, settings.over_http) = (vec!["stdio".to_owned()], true, true);
    let (mut signer, mut ledger, mut last_id) = (Signer::new(issuer, settings, [0; 32]), Ledger::default(), None);
    for line in lines(messages) {
        let answer = String::from_utf8_lossy(line).replace("$ID", last_id.as_deref().unwrap_or("0"));
        let event = line.strip_prefix(b">").map_or(Event::FromServer(answer.as_bytes()), Event::FromHost);
        for effect in signer.handle(Turn::new(&mut ledger, NOW), event).effects {
            if let Effect::Server { request_id: Some(id), .. } = effect {
                last_id = Some(id);
            }
        }
    }
    signer.handle(Turn::new(&mut ledger, NOW), Event::Closed("it ended"));
    assert!(!signer.is_busy());
}
