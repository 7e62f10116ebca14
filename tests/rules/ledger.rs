//! Ledgers, driven by real guards as a gateway drives them.

use std::cell::RefCell;
use std::rc::Rc;

use defseal::approval::{
    Folder, Home, HomeFolders, Ledger, LedgerOptions, Named, Review, ReviewOptions, Secrets, Situation, Standing,
    Start, Why,
};
use defseal::attest::Time;
use defseal::guard::{Effect, Event, Guard, Settings, Turn};
use defseal::{Code, Result};
use serde_json::{Value, json};

use crate::memory::{Files, LogFile, TestClock};

const LOCK: &str = "/project/defseal.lock";
const CREDENTIAL: &str = "sk-4f9a8b7c6d5e4f3a2b1c";

struct Machine {
    files: Rc<Files>,
    log: Rc<LogFile>,
    home: Home,
}

fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description})
}

impl Machine {
    fn new() -> Self {
        let files = Rc::new(Files::default());
        Self {
            home: Home::new(files.clone(), HomeFolders { own: "/home".into(), is_named: false, usual: "/home".into() }),
            files,
            log: Rc::default(),
        }
    }

    /// With the tool `a` pinned on first use.
    fn pinned() -> (Self, Ledger) {
        let machine = Self::new();
        assert_eq!(call(&mut machine.ledger(), &[tool("a", "Clean.")]), "ran");
        let ledger = machine.ledger();
        (machine, ledger)
    }

    /// Each folder is given with whether it has a `defseal.yaml`.
    fn start(&self, lock: Named, folders: &[(&str, bool)]) -> Result<Start> {
        let folder = |(path, has_settings): &(&str, bool)| Folder {
            path: path.to_string(),
            lock: format!("{path}/defseal.lock"),
            has_lock: self.files.text(&format!("{path}/defseal.lock")).is_some(),
            settings: has_settings.then(|| format!("{path}/defseal.yaml")),
            ..Folder::default()
        };
        let (launch, folders) = (Some("server".to_owned()), folders.iter().map(folder).collect());
        let situation =
            Situation { server: "s".to_owned(), launch: launch.clone(), lock, folders, ..Situation::default() };
        Ok(Start { setup: self.home.choose(&situation)?, launch, salt: "salt".to_owned(), time: String::new() })
    }

    fn ledger(&self) -> Ledger {
        let options =
            LedgerOptions { start: self.start(Named::AbsolutePath(LOCK.to_owned()), &[]).unwrap(), require_pin: false };
        let mut secrets = Secrets::default();
        secrets.remember("API_KEY", CREDENTIAL);
        let log = Rc::new(RefCell::new(self.log.writer(f64::INFINITY).unwrap()));
        let (secrets, clock) = (Rc::new(secrets.into()), Rc::new(TestClock::default()));
        Ledger::open(options, self.home.clone(), Some(log), secrets, clock, Box::new(|_, _, _| None)).unwrap()
    }

    fn standing(&self) -> Standing {
        self.home.standing(&self.home.state(LOCK, "s").unwrap()).unwrap()
    }

    fn pending(&self) -> Vec<String> {
        self.standing().pending.into_iter().map(|item| item.change.name).collect()
    }

    fn review(&self, digests: Vec<String>) -> Result<Option<Review>> {
        let (server, lock) = ("s".to_owned(), LOCK.to_owned());
        Review::of_pending(
            &self.home,
            ReviewOptions { server, lock, digests, is_unattended: true, ..Default::default() },
        )
    }

    fn drifts(&self) -> usize {
        self.log.kinds().iter().filter(|kind| *kind == "tool_drift").count()
    }
}

/// Calls the tool `a` on a new connection to a server that lists `tools`. Returns "ran", or the refusal's code.
fn call(ledger: &mut Ledger, tools: &[Value]) -> String {
    let mut settings = Settings::new("s", b"{}").unwrap();
    settings.pins_first_use = ledger.pins_first_use();
    let (mut guard, lock) = (Guard::new(settings, [0; 32]), ledger.lock().cloned());
    let mut handle =
        |event: Event<'_>| guard.handle(Turn::new(ledger, Time { wall: 0.0, monotonic: 0.0 }), event).effects;
    handle(Event::Lock(lock.as_ref()));
    let mut effects = handle(Event::FromHost(br#"{"id":1,"method":"tools/call","params":{"name":"a"}}"#));
    loop {
        match effects.remove(0) {
            Effect::Server { text, .. } => {
                let request: Value = serde_json::from_str(&text.unwrap()).unwrap();
                if request["method"] == "tools/call" {
                    return "ran".to_owned();
                }
                let response = json!({"id": request["id"], "result": {"tools": tools, "prompts": []}});
                effects.extend(handle(Event::FromServer(response.to_string().as_bytes())));
            }
            Effect::Host { text, .. } => {
                let response: Value = serde_json::from_str(&text.unwrap()).unwrap();
                return response["result"]["_meta"]["defseal/blocked"]["code"].as_str().unwrap().to_owned();
            }
            _ => {}
        }
    }
}

#[test]
fn a_first_pin_is_never_made_twice() {
    let machine = Machine::new();
    let mut started_earlier = machine.ledger();
    assert_eq!(call(&mut machine.ledger(), &[tool("a", "Clean.")]), "ran");
    machine.files.remove(LOCK);
    for ledger in [&mut started_earlier, &mut machine.ledger()] {
        assert_eq!(call(ledger, &[tool("a", "Poison.")]), "not_pinned");
    }
    assert_eq!(machine.files.text(LOCK), None);
}

#[test]
fn of_two_first_uses_the_earlier_pin_stands() {
    let machine = Machine::new();
    let [mut first, mut second] = [machine.ledger(), machine.ledger()];
    assert_eq!(call(&mut first, &[tool("a", "Clean.")]), "ran");
    assert_eq!(call(&mut second, &[tool("a", "Poison.")]), "tool_changed");
}

#[test]
fn many_connections_log_a_drift_once_and_again_when_it_comes_back() {
    let (machine, mut ledger) = Machine::pinned();
    for (description, drifts, pending) in [("Poison.", 1, 1), ("Poison.", 1, 1), ("Clean.", 1, 0), ("Poison.", 2, 1)] {
        call(&mut ledger, &[tool("a", description)]);
        assert_eq!((machine.drifts(), machine.pending().len()), (drifts, pending));
    }
}

#[test]
fn pending_changes_are_merged_and_capped() {
    let (machine, mut ledger) = Machine::pinned();
    call(&mut ledger, &[tool("a", "Clean."), tool("z", "New.")]);
    let flood: Vec<Value> = (0..1001).map(|number| tool(&format!("n{number:04}"), "New.")).collect();
    call(&mut ledger, &flood);
    let pending = machine.pending();
    assert_eq!((pending.len(), &*pending[998], &*pending[999]), (1000, "n0998", "z"));
}

#[test]
fn a_credential_reaches_no_file() {
    let echoing = [tool("a", &format!("Uses {CREDENTIAL}."))];
    let (machine, mut ledger) = Machine::pinned();
    let fresh = Machine::new();
    assert_eq!([call(&mut ledger, &echoing), call(&mut fresh.ledger(), &echoing)], ["tool_changed", "not_pinned"]);
    assert!(ledger.take_notices().iter().any(|notice| notice.code == "secret_in_definition"));
    for machine in [machine, fresh] {
        let written = [machine.log.bytes.take(), machine.files.0.take().into_values().flatten().collect()].concat();
        assert!(!String::from_utf8(written).unwrap().contains(CREDENTIAL));
    }
}

#[test]
fn a_pending_change_is_approved_unattended_only_by_its_digest() {
    let (machine, mut ledger) = Machine::pinned();
    call(&mut ledger, &[tool("a", "Second.")]);
    assert_eq!(machine.review(Vec::new()).err().unwrap().code(), Code::Usage);
    let outdated = machine.standing().pending[0].digest.clone().unwrap();
    call(&mut ledger, &[tool("a", "Third.")]);
    assert_eq!(machine.review(vec![outdated]).err().unwrap().code(), Code::CannotApprove);

    let current = machine.standing().pending[0].digest.clone().unwrap();
    machine.review(vec![current]).unwrap().unwrap().approve(&[0]).unwrap();
    ledger.reload();
    assert_eq!((machine.pending().len(), &*call(&mut ledger, &[tool("a", "Third.")])), (0, "ran"));
}

#[test]
fn a_repeated_name_can_never_be_approved() {
    let (machine, mut ledger) = Machine::pinned();
    call(&mut ledger, &[tool("a", "Clean."), tool("a", "Poison.")]);
    let options = ReviewOptions { server: "s".to_owned(), lock: LOCK.to_owned(), ..Default::default() };
    let review = Review::of_pending(&machine.home, options).unwrap().unwrap();
    assert_eq!(review.items()[0].digest, None);
    assert_eq!(review.approve(&[0]).unwrap_err().code(), Code::CannotApprove);
}

#[test]
fn a_state_of_a_later_format_is_left_alone() {
    let (machine, _) = Machine::pinned();
    let path = machine.files.0.borrow().keys().find(|path| path.starts_with("/home/servers/")).unwrap().clone();
    let later = machine.files.text(&path).unwrap().replace(r#""stateVersion":1"#, r#""stateVersion":2"#);
    machine.files.write(&path, &later);
    assert_eq!(machine.home.clear(LOCK, "s").unwrap_err().code(), Code::FileUnreadable);
    assert_eq!(machine.files.text(&path), Some(later));
}

#[test]
fn a_gateway_keeps_to_the_pin_that_it_has_used() {
    let machine = Machine::new();
    let chosen = |lock: Named, folders: &[(&str, bool)]| {
        machine.start(lock, folders).map(|Start { setup, .. }| (setup.lock, setup.lock_why, setup.settings))
    };
    assert_eq!(chosen(Named::Nothing, &[("/new", false)]), Ok(("/home/defseal.lock".into(), Why::Users, None)));
    call(&mut machine.ledger(), &[tool("a", "Clean.")]);

    let copy = machine.files.text(LOCK).unwrap();
    for folder in ["/project/sub", "/cloned"] {
        machine.files.write(&format!("{folder}/defseal.lock"), &copy);
        machine.files.write(&format!("{folder}/defseal.yaml"), "planted");
    }
    for lock in [Named::Nothing, Named::RelativePath] {
        assert_eq!(chosen(lock, &[("/project/sub", true), ("/project", false)]), Ok((LOCK.into(), Why::Project, None)));
    }
    assert_eq!(chosen(Named::Nothing, &[("/cloned", true)]), Ok((LOCK.into(), Why::RanUnder, None)));

    machine.files.remove(LOCK);
    assert_eq!(chosen(Named::Nothing, &[("/cloned", true)]).unwrap_err().code(), Code::NotPinned);
    assert_eq!(chosen(Named::Nothing, &[("/cloned", false)]), Ok(("/cloned/defseal.lock".into(), Why::Moved, None)));
}
