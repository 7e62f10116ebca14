//! Where a JSON Schema holds other schemas. Everything elsewhere is data.

use crate::base::json::Json;

/// How the value of a keyword holds subschemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holds {
    One,
    List,
    Map,
    Data,
}

pub(crate) const DEFINITION_CONTAINERS: [&str; 2] = ["$defs", "definitions"];

pub(crate) fn is_schema(value: &Json<'_>) -> bool {
    matches!(value, Json::Object(_) | Json::Bool(_))
}

pub(crate) fn holds(keyword: &str, value: &Json<'_>) -> Holds {
    match (value, keyword) {
        (Json::Array(_), "allOf" | "anyOf" | "oneOf" | "prefixItems" | "items") => Holds::List,
        (
            Json::Object(_),
            "properties" | "patternProperties" | "dependentSchemas" | "dependencies" | "$defs" | "definitions",
        ) => Holds::Map,
        (
            Json::Object(_) | Json::Bool(_),
            "additionalItems"
            | "additionalProperties"
            | "contains"
            | "contentSchema"
            | "else"
            | "if"
            | "items"
            | "not"
            | "propertyNames"
            | "then"
            | "unevaluatedItems"
            | "unevaluatedProperties",
        ) => Holds::One,
        _ => Holds::Data,
    }
}

/// Calls `visit` on each schema directly under one keyword.
#[inline]
pub(crate) fn each_subschema<'v, 'a>(keyword: &str, value: &'v Json<'a>, mut visit: impl FnMut(&'v Json<'a>)) {
    match holds(keyword, value) {
        Holds::One => visit(value),
        Holds::List => value.items().iter().filter(|item| is_schema(item)).for_each(visit),
        Holds::Map => value.members().map(|(_, member)| member).filter(|member| is_schema(member)).for_each(visit),
        Holds::Data => {}
    }
}

/// Whether a schema, or any schema inside it, has a keyword that `wanted` accepts.
pub(crate) fn any_keyword(schema: &Json<'_>, wanted: &dyn Fn(&str, &Json<'_>) -> bool) -> bool {
    schema.members().any(|(keyword, value)| {
        let mut found = wanted(keyword, value);
        each_subschema(keyword, value, |subschema| found = found || any_keyword(subschema, wanted));
        found
    })
}

/// Whether a subschema that may be absent accepts every value, and says nothing.
pub(crate) fn is_open(schema: Option<&Json<'_>>) -> bool {
    schema.is_none_or(|schema| schema.is_true() || schema.as_object().is_some_and(|members| members.iter().len() == 0))
}

const TYPES: [&str; 7] = ["null", "boolean", "object", "array", "number", "string", "integer"];

/// The types that a `type` keyword, which may be absent, allows. `None` if it is not understood.
pub(crate) fn types<'v>(value: Option<&'v Json<'v>>) -> Option<Vec<&'v str>> {
    let Some(value) = value else { return Some(TYPES.to_vec()) };
    let listed = value.as_array().unwrap_or(std::slice::from_ref(value));
    // A longer list must repeat a type. A server could spell a message for the model in the order of the repeats, so
    // such a list counts as not understood.
    (listed.len() <= TYPES.len()).then_some(())?;
    listed.iter().map(|kind| kind.as_str().filter(|kind| TYPES.contains(kind))).collect()
}
