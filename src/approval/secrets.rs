//! Values that must not reach a message, a lock or a log, even when a server echoes them back.

use std::collections::BTreeSet;

use crate::{Code, Error, Result};

/// Shorter values, such as `1` or `true`, would blank out ordinary text.
const SHORTEST_SECRET: usize = 6;
/// Real API keys are longer. A shorter value may be an ordinary word in a description.
const SHORTEST_CREDENTIAL: usize = 16;
/// A message quotes at most this many characters, and then ends the quotation with `…`.
const LONGEST_QUOTATION: usize = 200;
const SECRET_WORDS: [&str; 6] = ["key", "token", "secret", "passw", "credential", "auth"];
const REDACTED: &str = "[redacted]";

/// The secrets that this process has handed to servers.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    /// Kept out of messages.
    values: BTreeSet<String>,
    /// Those that are surely secret, and are also kept out of locks and logs. Another value, such as a time zone, may
    /// rightly stand in a description.
    credentials: BTreeSet<String>,
}

fn suggests_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Long, with a digit, and neither a path nor a URL.
fn looks_random(value: &str) -> bool {
    let is_place =
        value.starts_with(['/', '~', '.']) || value.split_once(':').is_some_and(|(scheme, _)| is_word(scheme));
    value.chars().count() >= SHORTEST_CREDENTIAL
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.contains(char::is_whitespace)
        && !is_place
}

/// The name and the value in `--flag=value`, `NAME=value`, or `--flag` and the argument after it.
fn assignment<'a>(argument: &'a str, next: &'a str) -> Option<(&'a str, &'a str)> {
    let is_flag = |name: &str| name.starts_with('-') && is_word(&name.replace('-', ""));
    match argument.split_once('=') {
        Some((name, value)) => (is_flag(name) || is_word(name)).then_some((name, value)),
        None => is_flag(argument).then_some((argument, next)),
    }
}

/// The password in `scheme://user:password@host`.
fn password_in_url(text: &str) -> Option<&str> {
    text.split("://").skip(1).find_map(|rest| {
        let (user_info, _) = rest.split('/').next()?.split_once('@')?;
        Some(user_info.split_once(':')?.1)
    })
}

impl Secrets {
    /// `name` is that of its variable, header or flag, and may be empty.
    pub fn remember(&mut self, name: &str, value: &str) {
        // The token in `Bearer TOKEN` may come back without its scheme.
        let token =
            value.split_once(' ').filter(|(scheme, token)| is_word(scheme) && !token.contains(char::is_whitespace));
        for part in [value].into_iter().chain(token.map(|(_, token)| token)) {
            if part.chars().count() >= SHORTEST_SECRET {
                self.values.insert(part.to_owned());
            }
            if suggests_secret(name) && looks_random(part) {
                self.credentials.insert(part.to_owned());
            }
        }
    }

    /// For a variable that a server only inherits: it is remembered if its name suggests a secret.
    pub fn remember_if_likely(&mut self, name: &str, value: &str) {
        if suggests_secret(name) {
            self.remember(name, value);
        }
    }

    /// Remembers the likely secrets among a server's arguments.
    pub fn remember_arguments(&mut self, arguments: &[String]) {
        for (index, argument) in arguments.iter().enumerate() {
            if let Some((name, value)) = assignment(argument, arguments.get(index + 1).map_or("", String::as_str)) {
                self.remember_if_likely(name, value);
            }
            if let Some(password) = password_in_url(argument) {
                self.remember("", password);
            }
        }
    }

    /// Fails if a server has put one of its credentials into text that would be stored or shown.
    pub fn refuse_credential_in(&self, text: &str) -> Result<()> {
        if self.credentials.iter().any(|credential| text.contains(credential)) {
            let problem = "The server repeats one of its credentials in a definition, which would put it into the lock or a report";
            return Err(Error::new(Code::SecretInDefinition, problem));
        }
        Ok(())
    }

    /// `text` with each secret replaced.
    pub fn redact(&self, text: &str) -> String {
        // One secret may hold another. Replacing the shorter first would leave the rest of the longer one.
        let mut longest_first: Vec<&String> = self.values.iter().collect();
        longest_first.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let text = longest_first.iter().fold(text.to_owned(), |text, secret| text.replace(*secret, REDACTED));
        text.split_inclusive('…').map(|part| self.redact_cut_secret(part)).collect()
    }

    /// A quotation that was cut short may end with the start of a secret.
    fn redact_cut_secret(&self, part: &str) -> String {
        let Some(quoted) = part.strip_suffix('…') else { return part.to_owned() };
        let starts = quoted.char_indices().rev().take(LONGEST_QUOTATION).skip(SHORTEST_SECRET - 1);
        let cut = starts
            .filter_map(|(start, _)| quoted.split_at_checked(start))
            .filter(|(_, end)| self.values.iter().any(|secret| secret.starts_with(end)))
            .last();
        cut.map_or_else(|| part.to_owned(), |(kept, _)| format!("{kept}{REDACTED}…"))
    }
}
