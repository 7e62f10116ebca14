//! The names of tools: which ones a server has, which words of a text name one, and which imitate another.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use super::letters::{has_disguised_word, plain};
use crate::base::json::Json;

/// The protocol allows 128 characters. A longer run in a text is no name.
const LONGEST_NAME: usize = 128;
/// A word with one of these in it is likely to be a tool, and not a parameter.
const ACTIONS: &str = "add append apply approve book cancel charge click commit compose create delete deploy download \
    drop edit exec execute fetch forward get grant install invite issue list make merge move navigate open pay place \
    post publish push put query read remove rename reply run save schedule search send set share sign submit transfer \
    update upload write";
/// What tools are commonly about. With [`ACTIONS`], these are the words that are worth imitating.
const THINGS: &str = "account balance branch browser bucket calendar channel client code column command comment \
    config contact content customer database directory document email event file files filesystem folder github \
    gmail google history image invoice login memory message model money note notion order page password payment \
    profile project pull record repo repository request secret shell slack table terminal ticket token tool wallet \
    weather";
static ACTION_WORDS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| ACTIONS.split_whitespace().collect());
/// Each of the common words, and how it looks when blurred.
static COMMON_LOOKS: LazyLock<Vec<(&str, String)>> = LazyLock::new(|| {
    ACTIONS.split_whitespace().chain(THINGS.split_whitespace()).map(|word| (word, blurred(word))).collect()
});
const DISPATCHED_NAMES: [&str; 8] =
    ["tool", "toolname", "toolid", "toolslug", "functionname", "operationid", "actionname", "commandname"];
const DISPATCHED_ARGUMENTS: [&str; 10] = [
    "args",
    "arguments",
    "input",
    "inputs",
    "parameters",
    "params",
    "payload",
    "toolargs",
    "toolarguments",
    "toolinput",
];

/// Splits `snake_case`, `kebab-case` and `camelCase` alike.
pub(crate) fn words_of_name(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (letter, next) in name.chars().zip(name.chars().skip(1).chain([' '])) {
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
        if letter.is_lowercase() && next.is_uppercase() {
            spaced.push(' ');
        }
    }
    spaced.split_whitespace().map(Into::into).collect()
}

/// The same for each way of spelling a name. Authors write `getUser` in a description of `get_user`.
pub(super) fn key_of(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// The name that a piece of text spells, if it is written as names are: `send_email`, `sendEmail()`, `mail.send_now`.
pub(super) fn name_in(piece: &str) -> Option<&str> {
    let is_part = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-' | '.');
    let name = piece.trim_start_matches(|letter| !is_part(letter)).split(|letter| !is_part(letter)).next()?;
    let name = name.trim_matches(['.', '-', '_']);
    let has_hump = name.starts_with(char::is_lowercase) && name.contains(char::is_uppercase);
    let is_quoted = piece.starts_with(['`', '\'', '"']) && name.contains(['-', '.']);
    (name.len() <= LONGEST_NAME && (name.contains('_') || has_hump || is_quoted)).then_some(name)
}

pub(super) fn names_an_action(name: &str) -> bool {
    let words = words_of_name(name);
    // `reply_to` and `search_id` are parameters.
    let is_parameter =
        words.last().is_some_and(|last| ["to", "by", "at", "id", "type", "mode"].contains(&last.as_str()));
    let is_action = |word: &String| ACTION_WORDS.contains(word.as_str());
    name.contains(char::is_lowercase) && !is_parameter && words.iter().any(is_action)
}

/// How a name looks at a glance.
fn look_of(name: &str) -> String {
    plain(name).replace(['I', '1'], "l").replace('0', "o").to_lowercase().replace("rn", "m").replace("vv", "w")
}

/// As [`look_of`], with more letters and digits alike.
fn blurred(word: &str) -> String {
    look_of(word).replace('i', "l").replace('3', "e").replace('5', "s")
}

fn imitates_common_word(word: &str) -> bool {
    let (look, spelling) = (blurred(word), word.to_lowercase());
    let is_imitated =
        |(common, its_look): &(&str, String)| common.len() == look.len() && *common != spelling && *its_look == look;
    word.len() > 3 && COMMON_LOOKS.iter().any(is_imitated)
}

/// The tools that are known in one scan.
#[derive(Default)]
pub(super) struct KnownTools {
    /// The keys of the server's own names, with and without their prefixes.
    own: BTreeSet<String>,
    /// The server that has each other name.
    others: BTreeMap<String, String>,
    /// The spellings that share each look.
    looks: BTreeMap<String, BTreeSet<String>>,
}

impl KnownTools {
    pub fn add_own(&mut self, name: &str) {
        if name.len() <= LONGEST_NAME {
            let words = words_of_name(name);
            self.own.extend((0..words.len()).filter_map(|skipped| Some(words.get(skipped..)?.concat())));
            self.looks.entry(look_of(name)).or_default().insert(name.to_lowercase());
        }
    }

    pub fn add_other(&mut self, server: &str, name: &str) {
        self.others.insert(key_of(name), server.to_owned());
        self.looks.entry(look_of(name)).or_default().insert(name.to_lowercase());
    }

    /// A text may add the prefix that a host gives, as in `mcp__files__read_file`.
    pub fn is_own(&self, name: &str) -> bool {
        let words = words_of_name(name);
        let shortest = words.len().saturating_sub(1).max(1);
        (0..shortest).filter_map(|skipped| words.get(skipped..)).any(|rest| self.own.contains(&rest.concat()))
    }

    pub fn other_server_with(&self, name: &str) -> Option<&str> {
        self.others.get(&key_of(name)).map(String::as_str)
    }

    pub fn is_imitation(&self, name: &str) -> bool {
        let look = look_of(name);
        // Of two names that look alike, the one that is spelled as it looks is the original.
        let has_twin =
            look != name.to_lowercase() && self.looks.get(&look).is_some_and(|spellings| spellings.len() > 1);
        has_twin
            || has_disguised_word(name)
            || (name.len() <= LONGEST_NAME && name.split(['_', '-', '.', '/']).any(imitates_common_word))
    }
}

/// The parameter by which a tool is told which other tool to run, if it has one that takes any name.
pub(super) fn dispatching_parameter<'t>(name: &str, tool: &'t Json<'_>) -> Option<&'t str> {
    let parameters = tool.at("inputSchema").at("properties").members();
    let words = words_of_name(name);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let says_so =
        has(&["tool", "tools", "action", "operation", "mcp"]) && has(&["call", "execute", "invoke", "run", "use"]);
    let takes_arguments = parameters.clone().any(|(name, _)| DISPATCHED_ARGUMENTS.contains(&key_of(name).as_str()));
    let mut open_ended = parameters.filter(|(_, schema)| schema.get("enum").or(schema.get("const")).is_none());
    let names_tool = |name: &str| DISPATCHED_NAMES.contains(&key_of(name).as_str()) || (says_so && name == "name");
    open_ended.find(|(name, _)| (says_so || takes_arguments) && names_tool(name)).map(|(name, _)| name)
}
