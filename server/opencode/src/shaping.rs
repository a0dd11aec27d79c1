//! The functions that the specs' expressions compile to. Null means absent, and is left out.

use serde_json::Value;

pub use super::{
    message_parts::{error_details, files_of_call, is_our_refusal, role_v1},
    secrets::{mask, redact},
};

pub fn at<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().fold(value, |value, key| match value {
        Value::Array(_) => key.parse::<usize>().map_or(&Value::Null, |index| &value[index]),
        _ => &value[key],
    })
}

pub fn literal(json: &str) -> Value {
    serde_json::from_str(json).expect("the generator wrote it")
}

pub fn object(fields: Vec<(&str, Value)>) -> Value {
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

pub fn list(items: Vec<Value>) -> Value {
    items.into_iter().filter(|item| !item.is_null()).collect()
}

/// Maps a list's items or an object's values; the function also gets the index or the key.
pub fn each(of: &Value, to: &dyn Fn(&Value, &Value) -> Value) -> Value {
    list(match of {
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| to(&index.into(), item)).collect()
        }
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| to(&key.as_str().into(), field)).collect()
        }
        _ => Vec::new(),
    })
}

/// Everything holds but null, false, and what is empty.
pub fn holds(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(truth) => *truth,
        Value::Number(_) => true,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}

pub fn not(value: &Value) -> Value {
    (!holds(value)).into()
}

pub fn all(values: &[&Value]) -> Value {
    values.iter().all(|value| holds(value)).into()
}

pub fn any(values: &[&Value]) -> Value {
    values.iter().any(|value| holds(value)).into()
}

pub fn eq(left: &Value, right: &Value) -> Value {
    (left == right).into()
}

pub fn first(values: &[&Value]) -> Value {
    values.iter().find(|value| !value.is_null()).map_or(Value::Null, |value| (*value).clone())
}

/// Whether a list has the item, or a text has the other in any letter case.
pub fn contains(whole: &Value, part: &Value) -> Value {
    match (whole, part) {
        (Value::String(whole), Value::String(part)) => {
            whole.to_lowercase().contains(&part.to_lowercase())
        }
        _ => items(whole).contains(part),
    }
    .into()
}

/// One flat list of everything in the given lists, however nested.
pub fn concat(values: &[&Value]) -> Value {
    fn flatten(value: &Value) -> Vec<Value> {
        value
            .as_array()
            .map_or_else(|| vec![value.clone()], |items| items.iter().flat_map(flatten).collect())
    }
    list(values.iter().flat_map(|value| flatten(value)).collect())
}

pub fn join(parts: &Value, separator: &Value) -> Value {
    items(parts).iter().map(text).collect::<Vec<_>>().join(&text(separator)).into()
}

pub fn count(of: &Value) -> Value {
    items(of).len().into()
}

/// The first `limit` items; all of them without a limit.
pub fn take(of: &Value, limit: &Value) -> Value {
    items(of)
        .iter()
        .take(limit.as_u64().map_or(usize::MAX, |limit| limit as usize))
        .cloned()
        .collect()
}

pub fn reverse(of: &Value) -> Value {
    items(of).iter().rev().cloned().collect()
}

/// Adds the fields of one object to another.
pub fn extend(object: &mut Value, more: Value) {
    if let (Some(fields), Value::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
    }
}

/// A list's item by its index, or an object's field by its name.
pub fn item(of: &Value, key: &Value) -> Value {
    at(of, &[&text(key)]).clone()
}

/// Objects, and lists of them, merged at every depth. Later values win.
pub fn merge(values: &[&Value]) -> Value {
    fn overlay(base: Value, more: &Value) -> Value {
        match (base, more) {
            (Value::Object(mut base), Value::Object(more)) => {
                for (key, value) in more {
                    let field = base.entry(key).or_insert(Value::Null);
                    *field = overlay(field.take(), value);
                }
                base.into()
            }
            _ => more.clone(),
        }
    }
    items(&concat(values)).iter().fold(object(Vec::new()), overlay)
}

pub fn sum(values: &[&Value]) -> Value {
    values.iter().filter_map(|value| value.as_i64()).fold(0, i64::saturating_add).into()
}

pub fn trim(of: &Value) -> Value {
    text(of).trim().into()
}

/// A path without the folder, if it starts with it. Paths are the host's, so they stay text.
pub fn relative(path: &Value, folder: &Value) -> Value {
    let path = text(path);
    match path.strip_prefix(&text(folder)) {
        Some("") => ".".into(),
        Some(rest) if rest.starts_with(['/', '\\']) => rest[1..].replace('\\', "/").into(),
        _ => path.into(),
    }
}

pub fn absolute(path: &Value, folder: &Value) -> Value {
    let path = text(path);
    let is_absolute = matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', ..]);
    if is_absolute { path } else { format!("{}/{path}", text(folder)) }.into()
}

pub fn message_id() -> Value {
    super::message_id::new_message_id().into()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
