use std::rc::Rc;

use defseal::Code;
use defseal::log::{Addition, SharedLog};

use crate::memory::LogFile;

const NEVER: f64 = f64::INFINITY;

fn start(log: &mut SharedLog) -> defseal::Result<()> {
    log.add(Addition::Event, &[br#"{"event":"start"}"#], false)
}

fn log_of(records: usize) -> (Rc<LogFile>, SharedLog) {
    let file = Rc::new(LogFile::default());
    let mut log = file.writer(NEVER).unwrap();
    (0..records).for_each(|_| start(&mut log).unwrap());
    (file, log)
}

fn cut_last_line(file: &LogFile) {
    let mut bytes = file.bytes.borrow_mut();
    let end = bytes[..bytes.len() - 1].iter().rposition(|byte| *byte == b'\n').unwrap();
    bytes.truncate(end + 1);
}

#[test]
fn two_writers_keep_one_chain_across_rotations() {
    let file = Rc::new(LogFile::default());
    let mut writers = [file.writer(900.0).unwrap(), file.writer(900.0).unwrap()];
    (0..12).for_each(|turn| start(&mut writers[turn % 2]).unwrap());
    let kinds = file.kinds();
    assert!(file.rotated.borrow().len() > 1);
    assert_eq!(kinds.iter().filter(|kind| *kind == "start").count(), 12);
    assert!(kinds.iter().all(|kind| kind == "start" || kind == "checkpoint"), "{kinds:?}");
}

#[test]
fn a_cut_is_recorded_even_if_another_writer_has_refilled_the_file() {
    let (file, mut log) = log_of(3);
    cut_last_line(&file);
    let mut other = file.writer(NEVER).unwrap();
    other.add(Addition::Event, &[br#"{"event":"approval"}"#, br#"{"event":"approval"}"#], false).unwrap();
    start(&mut log).unwrap();
    assert_eq!(file.kinds(), ["start", "start", "approval", "approval", "records_lost", "start"]);
}

#[test]
fn a_removed_file_is_recorded_with_the_lost_head() {
    let (file, mut log) = log_of(2);
    file.bytes.take();
    file.id.set(7);
    start(&mut log).unwrap();
    assert_eq!(file.kinds(), ["records_lost", "start"]);
    assert_eq!(file.records()[0]["extensions"]["lostHead"].as_str().unwrap().len(), 64);
}

#[test]
fn a_torn_line_is_kept_and_replaced_by_a_record() {
    let (file, _) = log_of(1);
    file.bytes.borrow_mut().extend(br#"{"id":"half"#);
    file.writer(NEVER).unwrap();
    assert_eq!(file.kinds(), ["start", "torn_line"]);
    assert_eq!(*file.beside.borrow(), [br#"{"id":"half"#]);
}

#[test]
fn a_failed_write_leaves_no_gap() {
    let (file, mut log) = log_of(1);
    file.is_full.set(true);
    assert_eq!(start(&mut log).unwrap_err().to_string(), "The disk is full.");
    file.is_full.set(false);
    start(&mut log).unwrap();
    assert_eq!(file.kinds(), ["start", "start"]);
}

#[test]
fn a_changed_record_is_never_signed_onto() {
    let (file, _) = log_of(2);
    let changed = String::from_utf8(file.bytes.take()).unwrap().replace("\"success\":true", "\"success\":false");
    file.bytes.replace(changed.clone().into_bytes());
    let fault = file.writer(NEVER).err().unwrap();
    assert_eq!((fault.code(), &*file.bytes.borrow()), (Code::LogUnverified, &changed.into_bytes()));
    assert!(fault.to_string().starts_with("audit.jsonl: "));
}
