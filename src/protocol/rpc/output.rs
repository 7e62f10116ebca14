//! Reads what a server writes as tolerantly as the official clients do. Whatever needed that tolerance is written out
//! again as a plain message, so a host never gets bytes that it could read differently from us.

use super::Message;
use crate::base::hidden::reveal_line;
use crate::base::json::{Raw, RawObject, same_ignoring_case};
use crate::{Code, Error};

const MESSAGE_MEMBERS: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];
/// A longer line is not shown. Cutting it could leave half of a secret, which redaction would not recognise.
const MAX_SHOWN_NOISE: usize = 4096;

/// One line of a server's stdout, one HTTP body or one event of a stream.
pub(crate) enum Output<'a> {
    Message(Message<'a>),
    /// The members of a batch, or one message that had a byte-order mark or bytes that are not UTF-8. Read each again.
    Rewritten {
        texts: Vec<String>,
        /// Set if some bytes became U+FFFD. That will do for a result, but not for a definition.
        lost_bytes: Option<Error>,
    },
    /// A banner or a log line. It answers nothing, even if it has an `id`.
    Noise,
    /// It is meant as a message, but cannot be read in just one way.
    Broken(Error),
}

impl<'a> Output<'a> {
    pub fn read(bytes: &'a [u8]) -> Self {
        Self::read_mending_up_to(bytes, usize::MAX)
    }

    /// Output of more than `most` bytes counts as broken unless it is a plain message.
    pub fn read_mending_up_to(bytes: &'a [u8], most: usize) -> Self {
        let fault = match Message::parse(bytes) {
            Ok(message) if message.is_log_line => return Self::Noise,
            Ok(message) => return Self::Message(message),
            Err(fault) if fault.code() == Code::TooLarge || bytes.len() > most => return Self::Broken(fault),
            Err(fault) => fault,
        };
        let decoded = String::from_utf8_lossy(bytes);
        let text = Raw::new(decoded.trim_start_matches('\u{feff}'));
        let lost_bytes = (decoded.as_bytes() != bytes).then(|| fault.clone());
        if !text.is_object() {
            let objects =
                text.items_up_to(super::MAX_IN_BATCH).unwrap_or_default().into_iter().filter(|item| item.is_object());
            let texts: Vec<String> = objects.map(|item| item.text().to_owned()).collect();
            return if texts.is_empty() { Self::Noise } else { Self::Rewritten { texts, lost_bytes } };
        }
        if lost_bytes.is_some() || decoded.starts_with('\u{feff}') {
            return Self::Rewritten { texts: vec![text.text().to_owned()], lost_bytes };
        }
        let is_meant_as_message = match text.members_unchecked() {
            Ok(members) => {
                !is_log_line(&members) && ["method", "result", "error"].iter().any(|name| has(&members, name))
            }
            Err(_) => text.text().contains("\"jsonrpc\""),
        };
        if is_meant_as_message { Self::Broken(fault) } else { Self::Noise }
    }
}

fn has(members: &RawObject<'_>, name: &str) -> bool {
    members.iter().any(|(other, _)| same_ignoring_case(other, name))
}

/// Whether an object is the output of a JSON logger. Some servers leave `jsonrpc` out of real messages, so that alone
/// does not make it one.
pub(super) fn is_log_line(members: &RawObject<'_>) -> bool {
    let is_out_of_place = |(name, value): (&str, Raw<'_>)| {
        !MESSAGE_MEMBERS.iter().any(|known| same_ignoring_case(name, known))
            || (["result", "error"].contains(&name) && !value.is_object() && !value.is_null())
    };
    members.get("jsonrpc").is_none() && members.iter().any(is_out_of_place)
}

/// Noise, for the person who runs the gateway. It never goes to the host: some hosts join lines until they parse.
pub(crate) fn describe_noise(bytes: &[u8]) -> String {
    if bytes.len() > MAX_SHOWN_NOISE {
        return format!("The server wrote {} bytes that are not JSON-RPC.", bytes.len());
    }
    format!("The server wrote: {}", reveal_line(&String::from_utf8_lossy(bytes)))
}

/// Whether the instructions of a greeting are where some of its bytes became U+FFFD.
pub(crate) fn has_mangled_instructions(greeting: Raw<'_>) -> bool {
    let instructions = greeting.members_unchecked().unwrap_or_default().get("instructions");
    instructions.is_some_and(|text| text.text().contains(char::REPLACEMENT_CHARACTER))
}
