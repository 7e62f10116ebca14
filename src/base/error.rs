//! The one error type: a stable code, the place, and what to do about it.

use std::fmt;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::base::coded::coded_enum;
use crate::base::hidden::quote;

/// The result of anything that can refuse its input.
pub type Result<T> = std::result::Result<T, Error>;

coded_enum! {
    /// Why an input was refused. Each variant is documented by its remedy.
    Code,
    /// What to do about it.
    remedy;

    InvalidJson "invalid_json" "Correct the JSON, or save it again from its source."
    LoneSurrogate "lone_surrogate" "Write the whole character or remove the half."
    NonFiniteNumber "non_finite_number" "Use a number that fits a 64-bit float."
    DuplicateKey "duplicate_key" "Keep one of the two: parsers disagree on which wins."
    InvalidTool "invalid_tool" "A definition must be an object whose name is a string."
    InvalidCatalog "invalid_catalog" "Give a tools array, an object with a \"tools\" array, or a tools/list response."
    FalseDigest "false_digest" "The server must send the sep digest of the tool as it serves it, or none."
    TooDeep "too_deep" "Flatten the nesting."
    TooLarge "too_large" "Make the input smaller or split it."
    UnsafeInteger "unsafe_integer" "Write it as a string, or use the full profile."
    ExternalRef "external_ref" "Move the target into $defs, or use the full profile."
    UnsupportedRef "unsupported_ref" "Use plain JSON Pointer references, or the full profile."
    DanglingRef "dangling_ref" "Point the reference at a schema, or use the full profile."
    ExpansionTooLarge "expansion_too_large" "Use the full profile, which does not expand references."
    InvalidArgument "invalid_argument" "Correct the argument."
    InvalidConfig "invalid_config" "Correct the configuration."
    InvalidMessage "invalid_message" "The sender must send one unambiguous JSON-RPC message at a time."
    ListIncomplete "list_incomplete" "A partial list is never used; the server must bring its list to an end."
    ServerError "server_error" "Check the server's own log and settings."
    UpstreamFailed "upstream_failed" "Check that the server is running."
    ProtocolUnsupported "protocol_unsupported" "Upgrade defseal, or try the other --era."
    InvalidKey "invalid_key" "Check the file: defseal keygen writes FILE to sign and FILE.pub to verify, and openssl rand -hex 32 makes an HMAC secret."
    LogUnverified "log_unverified" "Nothing was added. Use the log's own key, or move it and its rotated files aside as evidence and start a new one."
    LockCorrupt "lock_corrupt" "Restore the lock from version control; do not edit it by hand."
    CannotApprove "cannot_approve" "Nothing was approved. Run defseal check to see the change as it is now."
    LockTooNew "lock_too_new" "Upgrade defseal; the file was left as it is."
}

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
}

impl Error {
    #[doc(hidden)]
    pub fn new(code: Code, problem: impl Into<String>) -> Self {
        Self(Box::new(Evidence { code, problem: problem.into(), tool: None, pointer: None, position: None }))
    }

    /// A request got no answer. `why` must hold nothing that a server chose, because a model may read it.
    pub(crate) fn upstream(why: &str) -> Self {
        Self::new(Code::UpstreamFailed, why)
    }

    /// What a model may be told. It holds nothing that came from a server or a file.
    pub fn summary(&self) -> &str {
        if self.code() == Code::UpstreamFailed { self.problem() } else { self.code().as_str() }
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
        write!(f, ". {}", self.code().remedy())
    }
}

impl std::error::Error for Error {}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Error", 6)?;
        fields.serialize_field("code", &self.code())?;
        fields.serialize_field("message", &self.to_string())?;
        if let Some(tool) = self.tool() {
            fields.serialize_field("tool", tool)?;
        }
        if let Some(pointer) = self.pointer() {
            fields.serialize_field("pointer", pointer)?;
        }
        if let Some((line, column)) = self.position() {
            fields.serialize_field("line", &line)?;
            fields.serialize_field("column", &column)?;
        }
        fields.end()
    }
}

/// A refusal is thrown as JSON text.
#[cfg(all(feature = "js", target_arch = "wasm32"))]
impl From<Error> for wasm_bindgen::JsValue {
    fn from(error: Error) -> Self {
        serde_json::to_string(&error).unwrap_or_default().into()
    }
}
