//! The one error type: a stable code, the place, and what to do about it.

use std::fmt;

use serde::{Serialize, Serializer};

pub use super::code::Code;
use crate::base::hidden::{quote, reveal_line};

/// The result of anything that can refuse its input.
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal. Its text is safe to print: anything quoted from the input is escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Evidence>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Evidence {
    code: Code,
    problem: String,
    tool: Option<String>,
    pointer: Option<String>,
    position: Option<(usize, usize)>,
    /// What to do, if the code's own remedy does not fit. It is empty if `problem` says that too.
    remedy: Option<String>,
}

impl Error {
    #[doc(hidden)]
    pub fn new(code: Code, problem: impl Into<String>) -> Self {
        Self(Box::new(Evidence {
            code,
            problem: problem.into(),
            tool: None,
            pointer: None,
            position: None,
            remedy: None,
        }))
    }

    /// A request got no answer. `why` must hold nothing that a server chose, because a model may read it.
    pub(crate) fn upstream(why: &str) -> Self {
        Self::new(Code::UpstreamFailed, why)
    }

    /// An error whose message is complete, as a [`Store`](crate::store::Store) reports one. It must be safe to print.
    pub fn with_message(code: Code, message: impl Into<String>) -> Self {
        Self::new(code, message).remedied("")
    }

    pub(crate) fn remedied(mut self, remedy: impl Into<String>) -> Self {
        self.0.remedy = Some(remedy.into());
        self
    }

    /// Puts a file's name in front of the message.
    pub(crate) fn in_file(mut self, path: &str) -> Self {
        self.0.problem = format!("{}: {}", reveal_line(path), self.0.problem);
        self
    }

    /// What a model may be told. Unlike the message, it holds nothing that came from a server or a file.
    pub fn summary(&self) -> String {
        match self.code() {
            Code::UpstreamFailed => self.problem().to_owned(),
            code => format!("[{}] {}", code.as_str(), code.remedy()),
        }
    }

    #[doc(hidden)]
    pub fn at(mut self, pointer: impl Into<String>) -> Self {
        self.0.pointer = Some(pointer.into());
        self
    }

    /// Moves the pointer below `prefix`, for an error that was found in a part of a document.
    #[doc(hidden)]
    pub fn below(self, prefix: &str) -> Self {
        let pointer = format!("{prefix}{}", self.pointer().unwrap_or_default());
        self.at(pointer)
    }

    #[doc(hidden)]
    pub fn in_tool(mut self, name: Option<&str>) -> Self {
        self.0.tool = name.map(str::to_owned);
        self
    }

    #[doc(hidden)]
    pub fn positioned(mut self, line_and_column: Option<(usize, usize)>) -> Self {
        self.0.position = line_and_column;
        self
    }

    #[doc(hidden)]
    pub fn recoded(mut self, code: Code) -> Self {
        self.0.code = code;
        self
    }

    /// Why the input was refused.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// What is wrong, without the place or the remedy.
    pub fn problem(&self) -> &str {
        &self.0.problem
    }

    /// The name of the tool at fault, where it is known.
    pub fn tool(&self) -> Option<&str> {
        self.0.tool.as_deref()
    }

    /// A JSON Pointer to the fault: into the tool if [`Error::tool`] names one, else into the document.
    pub fn pointer(&self) -> Option<&str> {
        self.0.pointer.as_deref()
    }

    /// Line and column, both from 1.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.0.position
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place: Vec<String> = [
            self.tool().map(|name| format!("tool {}", quote(name))),
            self.pointer().filter(|pointer| !pointer.is_empty()).map(|pointer| format!("at {}", quote(pointer))),
            self.position().map(|(line, column)| format!("line {line}, column {column}")),
        ]
        .into_iter()
        .flatten()
        .collect();
        f.write_str(self.problem())?;
        if !place.is_empty() {
            write!(f, " ({})", place.join(", "))?;
        }
        match self.0.remedy.as_deref() {
            Some("") => Ok(()),
            remedy => write!(f, ". {}", remedy.unwrap_or(self.code().remedy())),
        }
    }
}

impl std::error::Error for Error {}

/// An error as JSON and JavaScript show it.
#[derive(Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
pub(crate) struct ErrorFields {
    code: Code,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pointer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let Evidence { code, tool, pointer, position, .. } = *self.0.clone();
        let (line, column) = position.unzip();
        ErrorFields { code, message: self.to_string(), tool, pointer, line, column }.serialize(serializer)
    }
}
