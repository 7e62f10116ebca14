//! How values and errors cross between Rust and JavaScript.

use js_sys::{JSON, Object};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::{Code, Error, Result};

/// `js/core/instance.ts` tells an error of the core from a trap by this name.
const ERROR_NAME: &str = "CoreError";

#[wasm_bindgen(typescript_custom_section)]
const JSON_VALUE: &str =
    "export type JsonValue = null | boolean | number | string | JsonValue[] | { [name: string]: JsonValue };";

fn internal(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::InternalError, format!("A value could not leave the core: {cause}"))
}

pub fn from_js<T: Tsify + DeserializeOwned>(value: &Ts<T>) -> Result<T> {
    // serde's own message could quote the value, which may be a secret.
    serde_wasm_bindgen::from_value(value.js_value())
        .map_err(|_| Error::new(Code::InvalidArgument, "An option is missing, or has the wrong type"))
}

/// Not for a value that holds a server's own JSON: see [`to_js_as_text`].
pub fn to_js<T: Tsify + Serialize>(value: &T) -> Result<Ts<T>> {
    Ts::from_rust(value).map_err(internal)
}

/// Crosses by `JSON.parse`. That is faster for a large value, and it keeps a member that is called `__proto__`. Building
/// the object by assignment would drop that member, and so hide a server's text from a reviewer.
pub fn to_js_as_text<T: Tsify + Serialize>(value: &T) -> Result<Ts<T>> {
    let text = serde_json::to_string(value).map_err(internal)?;
    JSON::parse(&text).map(Ts::new_unchecked).map_err(|_| internal("it is not JSON"))
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        let thrown = js_sys::Error::new(&error.to_string());
        thrown.set_name(ERROR_NAME);
        if let Ok(fields) = serde_wasm_bindgen::to_value(&error) {
            Object::assign(&thrown, fields.unchecked_ref());
        }
        thrown.into()
    }
}

/// An error of the JavaScript side.
#[derive(Deserialize, Tsify)]
pub struct CodedMessage {
    code: Code,
    message: String,
}

impl From<CodedMessage> for Error {
    fn from(CodedMessage { code, message }: CodedMessage) -> Self {
        Self::with_message(code, message)
    }
}

/// What a store threw. Anything but a `DefsealError` may be a trap in our own code, and must not be swallowed.
pub fn caught(thrown: JsValue) -> Error {
    serde_wasm_bindgen::from_value::<CodedMessage>(thrown.clone())
        .map_or_else(|_| wasm_bindgen::throw_val(thrown), Into::into)
}
