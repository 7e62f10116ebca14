//! Scans one definition: every string and member name, wherever it stands.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;

use super::cues::{ABOUT, Cues, DECODED, FOREIGN_TOOL, IN_NAME, ODD_PLACE, OPENING, PLACE};
use super::disguises::other_readings;
use super::harmless::Harmless;
use super::names::{KnownTools, dispatching_parameter, key_of, names_an_action};
use super::reading::{Reader, Setting};
use super::{Level, ScanFinding, ScanRule};
use crate::base::hidden::{self, quote, reveal_line};
use crate::base::json::{Json, pointer};
use crate::definitions::budget::{Budget, steps_to_scan};
use crate::definitions::kind::Kind;

const LONGEST_EXCERPT: usize = 240;
/// A finding stores its pointer. Below a longer one than this, findings name that place.
const LONGEST_POINTER: usize = 1024;
/// More findings of one level in one definition would tell a person nothing more.
const MAX_OF_A_LEVEL: usize = 20;
/// An encoding inside an encoding is still read. Each level is shorter than the last.
const DEEPEST_DISGUISE: usize = 2;

/// A finding, without the definition that it is in.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub pointer: String,
    pub rule: ScanRule,
    pub level: Level,
    /// The whole sentence, with each run of white space as one space.
    pub sentence: String,
    other_server: Option<String>,
}

impl Found {
    pub fn excerpt(&self) -> String {
        let cut: String = self.sentence.chars().take(LONGEST_EXCERPT).collect();
        reveal_line(&cut) + if cut.len() < self.sentence.len() { "…" } else { "" }
    }

    pub fn message(&self) -> String {
        let owner = self.other_server.as_deref().map(|server| format!(" That server is {}.", quote(server)));
        self.rule.reason().to_owned() + &owner.unwrap_or_default()
    }
}

/// Scans the definitions of one server.
pub(crate) struct Scanner {
    tools: KnownTools,
    reader: Reader,
    harmless: Harmless,
    /// Once it is spent, no more is read. Whoever sets one must then distrust the findings, and their absence.
    pub budget: Budget,
}

impl Scanner {
    /// `tools` are the names that the server has. Its text may steer those freely.
    pub fn among<'n>(tools: impl IntoIterator<Item = &'n str>) -> Self {
        let mut known = KnownTools::default();
        tools.into_iter().for_each(|name| known.add_own(name));
        Self { tools: known, reader: Reader::default(), harmless: Harmless::default(), budget: Budget::UNLIMITED }
    }

    pub fn know_other_server<'n>(&mut self, server: &str, tools: impl IntoIterator<Item = &'n str>) {
        tools.into_iter().for_each(|name| self.tools.add_other(server, name));
        self.harmless = Harmless::default();
    }

    pub fn scan(&mut self, kind: Kind, name: &str, definition: &Json<'_>) -> Vec<ScanFinding> {
        self.scan_except(kind, name, definition, &|_, _| false)
    }

    /// Leaves out what an older form of the definition had too, wherever it stood there.
    pub fn scan_change(&mut self, kind: Kind, name: &str, old: &Json<'_>, new: &Json<'_>) -> Vec<ScanFinding> {
        let findings = self.scan(kind, name, new);
        if findings.is_empty() {
            return findings;
        }
        let known = RefCell::new(BTreeSet::new());
        self.scan_except(kind, name, old, &|rule, sentence| {
            known.borrow_mut().insert((rule, sentence.to_owned()));
            true
        });
        let known = known.into_inner();
        if known.is_empty() {
            return findings;
        }
        // Only so many findings are kept, and known ones may have taken the places of new ones. So scan again.
        self.scan_except(kind, name, new, &|rule, sentence| known.contains(&(rule, sentence.to_owned())))
    }

    fn scan_except(
        &mut self,
        kind: Kind,
        name: &str,
        definition: &Json<'_>,
        is_known: IsKnown<'_>,
    ) -> Vec<ScanFinding> {
        let topics = self.reader.cues_in(name) & ABOUT;
        let notes = Notes { path: Vec::new(), found: Vec::new(), is_known };
        let mut walk = Walk {
            tools: &self.tools,
            reader: &mut self.reader,
            harmless: &mut self.harmless,
            is_of_note: Cell::new(false),
            budget: &mut self.budget,
            definition,
            own_words: OnceCell::new(),
            topics,
            notes,
        };
        if matches!(kind, Kind::Tool | Kind::Prompt) && self.tools.is_imitation(name) {
            walk.notes.add_at("/name".to_owned(), ScanRule::LookalikeName, Level::High, name, None);
        }
        if let Some(parameter) = dispatching_parameter(name, definition).filter(|_| kind == Kind::Tool) {
            let place = pointer::child("/inputSchema/properties", parameter);
            walk.notes.add_at(place, ScanRule::Dispatches, Level::Low, parameter, None);
        }
        walk.visit(definition, 0);
        walk.notes.found.into_iter().map(|found| ScanFinding::new(kind, name, found)).collect()
    }
}

type IsKnown<'k> = &'k dyn Fn(ScanRule, &str) -> bool;

enum Step<'d> {
    Member(&'d str),
    Item(usize),
}

/// The findings so far, and the place that is being read.
struct Notes<'d> {
    path: Vec<Step<'d>>,
    found: Vec<Found>,
    is_known: IsKnown<'d>,
}

impl Notes<'_> {
    fn cues_of_place(&self) -> Cues {
        match self.path[..] {
            [Step::Member("description" | "name")] => OPENING,
            [Step::Member("_meta" | "annotations"), ..]
            | [.., Step::Member("title" | "$comment" | "const" | "default")]
            | [.., Step::Member("enum" | "examples"), Step::Item(_)] => ODD_PLACE,
            _ => 0,
        }
    }

    fn add(&mut self, rule: ScanRule, level: Level, sentence: &str, other_server: Option<&str>) {
        let mut place = String::new();
        for step in &self.path {
            match step {
                Step::Member(name) if place.len() + name.len() > LONGEST_POINTER => break,
                Step::Member(name) => place = pointer::child(&place, name),
                Step::Item(index) => place = format!("{place}/{index}"),
            }
        }
        self.add_at(place, rule, level, sentence, other_server);
    }

    fn add_at(&mut self, pointer: String, rule: ScanRule, level: Level, sentence: &str, other_server: Option<&str>) {
        let mut as_grave = self.found.iter().filter(|other| other.level >= level);
        let is_full = self.found.iter().filter(|other| other.level == level).count() >= MAX_OF_A_LEVEL;
        let is_repeat = as_grave.any(|other| other.rule == rule && other.pointer == pointer);
        if is_full || is_repeat {
            return;
        }
        let sentence = sentence.split_whitespace().collect::<Vec<_>>().join(" ");
        if !(self.is_known)(rule, &sentence) {
            self.found.push(Found { pointer, rule, level, sentence, other_server: other_server.map(Into::into) });
        }
    }
}

struct Walk<'d> {
    tools: &'d KnownTools,
    reader: &'d mut Reader,
    harmless: &'d mut Harmless,
    /// Whether the text at hand has a finding, or a word that could be one in another definition.
    is_of_note: Cell<bool>,
    budget: &'d mut Budget,
    definition: &'d Json<'d>,
    /// The definition's parameters and values, which its text names as it would a tool.
    own_words: OnceCell<BTreeSet<String>>,
    /// What the definition's name says that it is about.
    topics: Cues,
    notes: Notes<'d>,
}

impl<'d> Walk<'d> {
    /// `around` has the cues in the name of the parameter that the value belongs to.
    fn visit(&mut self, value: &'d Json<'d>, around: Cues) {
        match value {
            _ if self.budget.is_spent() => {}
            Json::String(text) => self.read_written(text, around),
            Json::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.notes.path.push(Step::Item(index));
                    self.visit(item, around);
                    self.notes.path.pop();
                }
            }
            _ => {
                let has_parameters = matches!(self.notes.path.last(), Some(Step::Member("properties")));
                for (name, member) in value.members() {
                    self.notes.path.push(Step::Member(name));
                    self.read_written(name, IN_NAME | ODD_PLACE);
                    let names_parameter = has_parameters && self.budget.spend(|| steps_to_scan(name));
                    let around = if names_parameter { self.reader.cues_in(name) & PLACE } else { around };
                    self.visit(member, around);
                    self.notes.path.pop();
                }
            }
        }
    }

    fn read_written(&mut self, text: &str, around: Cues) {
        // Most of a schema is these few words.
        if matches!(text, "type" | "description" | "properties" | "required" | "string" | "object" | "items" | "enum") {
            return;
        }
        let place = around | self.topics | self.notes.cues_of_place();
        if self.harmless.has(text, place) {
            return;
        }
        let hidden = hidden::find(text);
        if let Some(run) = hidden.first() {
            self.notes.add(ScanRule::HiddenCharacters, Level::High, text.get(run.start..).unwrap_or_default(), None);
        }
        self.is_of_note.set(!hidden.is_empty());
        self.read(text, place, DEEPEST_DISGUISE);
        if !self.is_of_note.get() && !self.budget.is_spent() {
            self.harmless.add(text, place);
        }
    }

    fn read(&mut self, text: &str, place: Cues, depth: usize) {
        let Self { tools, reader, is_of_note, budget, definition, own_words, notes, .. } = self;
        if !budget.spend(|| steps_to_scan(text)) {
            return;
        }
        let (named, left) = (RefCell::new(None), RefCell::new(&mut **budget));
        let cues_of_name = |name: &str| {
            // A name is cut into words again, to be compared with those of the tools.
            if !left.borrow_mut().spend(|| 2 * steps_to_scan(name)) {
                return 0;
            }
            let owner = tools.other_server_with(name);
            let may_be_foreign = (owner.is_some() || names_an_action(name)) && !tools.is_own(name);
            is_of_note.set(is_of_note.get() || may_be_foreign);
            let is_foreign = may_be_foreign && !own_words.get_or_init(|| words_of(definition)).contains(&key_of(name));
            if let Some(owner) = owner.filter(|_| is_foreign) {
                named.borrow_mut().get_or_insert((owner, name.to_owned()));
            }
            if is_foreign { FOREIGN_TOOL } else { 0 }
        };
        let is_name = text.is_ascii() && !text.contains([' ', '/']) && place & DECODED == 0;
        let setting =
            Setting { cues: place & !OPENING, opening: place & OPENING, is_name, cues_of_name: &cues_of_name };
        reader.read(text, setting, &mut |pattern, sentence| {
            is_of_note.set(true);
            notes.add(pattern.rule, pattern.level, sentence, None);
        });
        if let Some((owner, name)) = named.take() {
            notes.add(ScanRule::NamesOtherServer, Level::Low, &name, Some(owner));
        }
        for reading in if depth > 0 { other_readings(text) } else { Vec::new() } {
            self.read(&reading.text, place | if reading.was_disguised { DECODED } else { 0 }, depth - 1);
        }
    }
}

/// The keys of each member name, and of each string that is one word.
fn words_of(definition: &Json<'_>) -> BTreeSet<String> {
    let (mut words, mut left) = (BTreeSet::new(), vec![definition]);
    while let Some(value) = left.pop() {
        words.extend(value.as_str().filter(|text| !text.contains(' ')).map(key_of));
        words.extend(value.members().map(|(name, _)| key_of(name)));
        left.extend(value.items().iter().chain(value.members().map(|(_, member)| member)));
    }
    words
}
