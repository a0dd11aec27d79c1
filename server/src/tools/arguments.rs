//! Brings arguments to their declared types, since clients send numbers, lists and objects as text.

use serde_json::{Map, Value};

use crate::{
    error::{Code, Error, Result, excerpt, nearest},
    spec::{Kind, Param},
};

const MAX_TEXT_BYTES: usize = 4 << 20;
const MAX_ITEMS: usize = 10_000;

/// `default_for` gives a parameter's default, in JSON, where the profile has one.
pub fn prepare(
    params: &[Param],
    args: Value,
    default_for: &dyn Fn(&str) -> Option<&'static str>,
) -> Result<Value> {
    match args {
        Value::Null => fields(params, Map::new(), "", default_for),
        Value::Object(given) => fields(params, given, "", default_for),
        _ => Err(Code::InvalidArgument.error("The arguments must be a JSON object.")),
    }
}

fn fields(
    params: &[Param],
    given: Map<String, Value>,
    prefix: &str,
    default_for: &dyn Fn(&str) -> Option<&'static str>,
) -> Result<Value> {
    let mut prepared = Map::new();
    for (key, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        let Some(param) =
            params.iter().find(|param| param.name == key || param.aliases.contains(&key.as_str()))
        else {
            let known = nearest(&key, params.iter().map(|param| param.name), 20);
            let required: Vec<&str> =
                params.iter().filter(|param| param.required).map(|param| param.name).collect();
            let required = if required.is_empty() {
                String::new()
            } else {
                format!(" Required: {}.", required.join(", "))
            };
            return Err(Code::InvalidArgument.error(format!(
                "There is no parameter `{prefix}{}`. The parameters are: {known}.{required}",
                excerpt(&key)
            )));
        };
        // Models fill in "" for what they mean to leave out.
        if value == "" {
            continue;
        }
        let path = format!("{prefix}{}", param.name);
        if prepared.insert(param.name.into(), coerce(param, value, &path)?).is_some() {
            return Err(invalid(&path, "is given twice, under two of its names"));
        }
    }
    for param in params {
        match default_for(param.name).or(param.default) {
            _ if prepared.contains_key(param.name) => {}
            Some(default) => {
                drop(prepared.insert(param.name.into(), crate::opencode::shaping::literal(default)))
            }
            None if param.required => {
                return Err(invalid(
                    &format!("{prefix}{}", param.name),
                    "is required and cannot be empty",
                ));
            }
            None => {}
        }
    }
    Ok(prepared.into())
}

fn coerce(param: &Param, value: Value, path: &str) -> Result<Value> {
    match (param.kind, value) {
        (_, Value::String(text)) if text.len() > MAX_TEXT_BYTES => Err(Code::LimitExceeded
            .error(format!("`{path}` is over {} MiB.", MAX_TEXT_BYTES >> 20))
            .next("Put it in a file and name the file.")),
        (Kind::String, Value::String(text)) if param.choices.is_empty() => Ok(text.into()),
        (Kind::String, Value::String(text)) => {
            match param.choices.iter().find(|choice| choice.eq_ignore_ascii_case(text.trim())) {
                Some(choice) => Ok((*choice).into()),
                None => {
                    Err(invalid(path, &format!("must be one of: {}", param.choices.join(", "))))
                }
            }
        }
        (Kind::String, scalar @ (Value::Number(_) | Value::Bool(_))) => {
            coerce(param, scalar.to_string().into(), path)
        }
        (kind, Value::String(text)) => {
            let parsed = serde_json::from_str::<Value>(&if kind == Kind::Boolean {
                text.to_lowercase()
            } else {
                text.clone()
            });
            match (kind, parsed, param.shorthand) {
                (Kind::Array, Ok(items @ Value::Array(_)), _) => coerce(param, items, path),
                (Kind::Array, ..) if !text.trim_start().starts_with(['[', '{']) => {
                    coerce(param, Value::from(vec![text]), path)
                }
                (_, Ok(value), _) if !value.is_string() => coerce(param, value, path),
                (_, _, Some(key)) => coerce(param, Value::from_iter([(key, text)]), path),
                _ => Err(wrong_type(param, path)),
            }
        }
        (Kind::Boolean, truth @ Value::Bool(_)) => Ok(truth),
        (Kind::Integer | Kind::Number, Value::Number(number)) => in_bounds(param, number, path),
        (Kind::Array, Value::Array(items)) if items.len() > MAX_ITEMS => {
            Err(Code::LimitExceeded.error(format!("`{path}` has over {MAX_ITEMS} items.")))
        }
        (Kind::Array, Value::Array(items)) => {
            let item = param.items.expect("the generator requires `items`");
            items
                .into_iter()
                .enumerate()
                .map(|(index, value)| coerce(item, value, &format!("{path}[{index}]")))
                .collect()
        }
        (Kind::Array, only @ Value::Object(_)) => coerce(param, Value::from(vec![only]), path),
        (Kind::Object, open @ Value::Object(_)) if param.properties.is_empty() => Ok(open),
        (Kind::Object, Value::Object(given)) => {
            fields(param.properties, given, &format!("{path}."), &|_| None)
        }
        _ => Err(wrong_type(param, path)),
    }
}

fn in_bounds(param: &Param, number: serde_json::Number, path: &str) -> Result<Value> {
    let size = number.as_f64().unwrap_or_default();
    match (param.minimum, param.maximum) {
        (Some(least), _) if size < least => {
            Err(invalid(path, &format!("must be at least {least}")))
        }
        (_, Some(most)) if size > most => Err(invalid(path, &format!("must be at most {most}"))),
        _ if param.kind == Kind::Number => Ok(number.into()),
        _ if size.fract() == 0.0 && size.abs() < 2_f64.powi(53) => Ok((size as i64).into()),
        _ => Err(wrong_type(param, path)),
    }
}

fn wrong_type(param: &Param, path: &str) -> Error {
    let expected = match param.kind {
        Kind::String => "must be text",
        Kind::Integer => "must be a whole number",
        Kind::Number => "must be a number",
        Kind::Boolean => "must be true or false",
        Kind::Array => "must be a list",
        Kind::Object => "must be an object",
    };
    invalid(path, expected)
}

fn invalid(path: &str, why: &str) -> Error {
    Code::InvalidArgument.error(format!("`{path}` {why}."))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::spec::TOOLS;

    fn values() -> impl Strategy<Value = Value> {
        let leaves = vec![
            json!(null),
            json!(true),
            json!(20),
            json!(-1),
            json!(1.5),
            json!(1e300),
            json!("once"),
            json!("20"),
            json!("["),
        ];
        prop::sample::select(leaves).prop_recursive(3, 8, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                inner.prop_map(|id| json!({ "id": id }))
            ]
        })
    }

    fn has_kind(value: &Value, kind: Kind) -> bool {
        match kind {
            Kind::String => value.is_string(),
            Kind::Integer => value.is_i64(),
            Kind::Number => value.is_number(),
            Kind::Boolean => value.is_boolean(),
            Kind::Array => value.is_array(),
            Kind::Object => value.is_object(),
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_value_gets_the_declared_type_or_an_error_naming_the_field(value in values()) {
            for param in TOOLS.iter().flat_map(|tool| tool.params) {
                match coerce(param, value.clone(), param.name) {
                    Ok(coerced) => {
                        prop_assert!(has_kind(&coerced, param.kind), "{}: {coerced}", param.name);
                        let as_text = if coerced.is_string() { coerced.clone() } else { coerced.to_string().into() };
                        prop_assert_eq!(coerce(param, as_text, param.name), Ok(coerced));
                    }
                    Err(error) => prop_assert!(error.message.contains(param.name), "{}", error.message),
                }
            }
        }
    }
}
