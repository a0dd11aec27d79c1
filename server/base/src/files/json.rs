//! JSON with comments, as editors and OpenCode keep their settings.

use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstObject, CstObjectProp},
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Edited, lines};

/// What editors accept. The parser's default would also pass files that no client can read.
pub const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// An empty file is null.
pub fn parse_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    jsonc_parser::parse_to_serde_value(&lines::plain(text), &JSONC)
        .map_err(|error| error.to_string())
}

/// Clients disagree on which of two equal keys counts.
pub fn only(parent: &CstObject, key: &str) -> Edited<Option<CstObjectProp>> {
    let mut found =
        parent.properties().into_iter().filter(|it| it.decoded_name().as_deref() == Some(key));
    match (found.next(), found.next()) {
        (first, None) => Ok(first),
        _ => Err(format!("it has the key `{key}` twice")),
    }
}

/// A value as an edit of a JSON file takes it.
pub fn cst_value(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(cst_value).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, field)| (key.clone(), cst_value(field))).collect(),
        ),
    }
}
