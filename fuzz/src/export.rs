//! A collector's files. Any bytes get a verdict, and a sound log verifies there in any order, with repeats.

use std::collections::BTreeMap;

use defseal::keys::{HmacSecret, Keyring};
use defseal::log::{Cadence, ExportLines, Fleet, FleetVerdict, LogKey, LogWriter, Moment, otlp_request};

use crate::input::Choices;

const RECORDS: usize = 6;

fn secret() -> HmacSecret {
    HmacSecret::parse("c3".repeat(32).as_bytes()).unwrap()
}

fn verdict(export: &[u8], log: &str) -> FleetVerdict {
    let mut fleet = Fleet::new(Keyring { public: Vec::new(), secrets: vec![secret()] }, &[]).unwrap();
    fleet.push_export(export);
    fleet.end_export();
    let mut verifier = fleet.verifier().unwrap();
    verifier.push(log.as_bytes());
    verifier.end_file();
    fleet.add(verifier);
    fleet.finish()
}

fn request(lines: &[u8]) -> String {
    otlp_request(lines, "id", &BTreeMap::new()) + "\n"
}

pub fn check(input: &[u8]) {
    let cadence = Cadence { records: Some(2), milliseconds: None };
    let mut writer = LogWriter::new(LogKey::Hmac(secret()), Keyring::default(), cadence, [0; 32]);
    let now = Moment { timestamp: "2026-01-01T00:00:00.000Z", milliseconds: 0.0 };
    let records: Vec<String> = (0..RECORDS).map(|_| writer.record(br#"{"event":"start"}"#, now).unwrap()).collect();
    let mut choices = Choices(input);
    match choices.below(3) {
        0 => {
            ExportLines::default().push(choices.0);
            verdict(choices.0, &records.concat());
        }
        1 => _ = verdict(request(choices.0).as_bytes(), &records.concat()),
        _ => {
            let kept = 1 + choices.below(RECORDS);
            let sent: Vec<usize> = choices.0.iter().take(64).map(|byte| usize::from(*byte) % RECORDS).collect();
            let export: String = sent.iter().map(|index| request(records[*index].as_bytes())).collect();
            let FleetVerdict { logs, exported, .. } = verdict(export.as_bytes(), &records[..kept].concat());
            let last = sent.iter().copied().max();
            assert_eq!(logs[0].ok, last.is_none_or(|last| last < kept));
            let has_no_gap = (0..last.unwrap_or(0)).all(|index| sent.contains(&index));
            assert_eq!(exported.iter().all(|log| log.ok), has_no_gap);
        }
    }
}
