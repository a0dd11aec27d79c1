//! Masks the secrets in a host's configuration.

use serde_json::Value;

pub const MASK: &str = "[masked]";

/// Any value under these can be a secret, whatever its name.
const SECRET_MAPS: [&str; 8] =
    ["headers", "environment", "env", "options", "settings", "oauth", "body", "initialization"];

pub fn mask(value: &Value) -> Value {
    masked(value, false)
}

fn masked(value: &Value, is_secret: bool) -> Value {
    match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| {
                (key.clone(), masked(field, is_secret || SECRET_MAPS.contains(&key.as_str())))
            })
            .collect(),
        Value::Array(items) => items.iter().map(|item| masked(item, is_secret)).collect(),
        _ if is_secret => MASK.into(),
        other => other.clone(),
    }
}
