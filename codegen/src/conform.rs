//! Compares YAML with the format's own JSON Schema. Serde would stop at the first difference.

use serde_json::Value;

use crate::mistakes::{Mistakes, Place};

pub(crate) fn conform(
    value: &Value,
    schema: &Value,
    root: &Value,
    at: &Place,
    found: &mut Mistakes,
) {
    if let Some(target) = schema["$ref"].as_str().and_then(|path| root.pointer(&path[1..])) {
        return conform(value, target, root, at, found);
    }
    // schemars writes an optional struct as "that struct, or null".
    if let Some(present) = schema["anyOf"].get(0) {
        return conform(value, present, root, at, found);
    }
    let expected = schema["type"].as_str().or(schema["type"][0].as_str());
    if let Some(expected) = expected.filter(|expected| !is_a(value, expected)) {
        return found.add(at, format!("expected {expected}, found `{value}`"));
    }
    match value {
        Value::String(word) => {
            if let Some(choices) = schema["enum"].as_array().filter(|all| !all.contains(value)) {
                found.unknown(at, "value", word, choices.iter().filter_map(Value::as_str));
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                conform(item, &schema["items"], root, &at.key(index), found);
            }
        }
        Value::Object(map) => {
            let required = schema["required"].as_array().into_iter().flatten();
            for key in required.filter_map(Value::as_str).filter(|key| !map.contains_key(*key)) {
                found.add(at, format!("`{key}` is missing"));
            }
            for (key, field) in map {
                let inner =
                    schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
                if *inner == false {
                    let known =
                        schema["properties"].as_object().into_iter().flat_map(|all| all.keys());
                    found.unknown(at, "key", key, known);
                } else {
                    conform(field, inner, root, &at.key(key), found);
                }
            }
        }
        _ => {}
    }
}

pub(crate) fn is_a(value: &Value, json_type: &str) -> bool {
    match json_type {
        "string" => value.is_string(),
        "integer" => value.is_i64(),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        _ => value.is_object(),
    }
}
