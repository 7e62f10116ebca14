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
