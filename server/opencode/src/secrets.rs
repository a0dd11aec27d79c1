//! Keeps the secrets that hosts return in clear text from the client and the log.
//!
//! In a record a secret is known by its place. In prose, such as an error, it is known by having
//! been seen in such a place, or by standing in a URL or a command line.

use std::collections::VecDeque;

use parking_lot::RwLock;
use serde_json::{Map, Value};

use crate::error::{Code, Result};

pub const MASK: &str = "[masked]";

/// Any value in these can be a secret, whatever its name.
const CREDENTIAL_MAPS: [&str; 4] = ["headers", "responseheaders", "environment", "env"];
/// The same holds here, but most values are ordinary words that prose may use too.
const OPTION_MAPS: [&str; 7] =
    ["options", "settings", "oauth", "body", "initialization", "variables", "inputs"];
const SECRET_NAME_ENDS: [&str; 10] = [
    "key",
    "token",
    "secret",
    "password",
    "passphrase",
    "authorization",
    "authorizationcode",
    "cookie",
    "credential",
    "credentials",
];
/// A shorter value could be any word.
const SHORTEST_REMEMBERED: usize = 8;
const MOST_REMEMBERED: usize = 1000;
/// A URL's path segment this long, with digits and letters, is taken for a token.
const SHORTEST_PATH_TOKEN: usize = 20;

static SEEN: RwLock<VecDeque<String>> = RwLock::new(VecDeque::new());

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Place {
    Open,
    Option,
    Credential,
}

fn place_of(key: &str, value: &Value) -> Place {
    let key = key.to_lowercase();
    match value {
        Value::String(_) if SECRET_NAME_ENDS.iter().any(|end| key.ends_with(end)) => {
            Place::Credential
        }
        Value::Object(_) if CREDENTIAL_MAPS.contains(&key.as_str()) => Place::Credential,
        Value::Object(_) if OPTION_MAPS.contains(&key.as_str()) => Place::Option,
        Value::Array(_) if key == "args" => Place::Credential,
        _ => Place::Open,
    }
}

/// Maps each scalar, given its place. `key` names the value, or the list that holds it.
fn walk(
    value: &Value,
    key: &str,
    place: Place,
    to: &mut dyn FnMut(&Value, Place) -> Value,
) -> Value {
    let at_least = |other: Place| if other > place { other } else { place };
    match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key.clone(), walk(field, key, at_least(place_of(key, field)), to)))
            .collect(),
        Value::Array(items) => {
            let of_item = |(index, item): (usize, &Value)| match (key, item) {
                ("command", _) if index > 0 => walk(item, key, Place::Credential, to),
                // 1.x gives a plugin's options as `[name, options]`.
                ("plugin", Value::Object(_)) => walk(item, key, at_least(Place::Option), to),
                _ => walk(item, key, place, to),
            };
            items.iter().enumerate().map(of_item).collect()
        }
        scalar => to(scalar, place),
    }
}

/// A record without its secrets.
pub fn mask(value: &Value) -> Value {
    walk(value, "", Place::Open, &mut |scalar, place| match place {
        Place::Open => redact(scalar),
        _ => MASK.into(),
    })
}

/// Notes a record's secrets, so that prose that quotes one can be redacted.
pub fn remember(value: &Value) {
    let mut seen = SEEN.write();
    walk(value, "", Place::Open, &mut |scalar, place| {
        let whole = scalar.as_str().filter(|_| place == Place::Credential).unwrap_or_default();
        // `Bearer x` and `--token=x` may be quoted in part.
        let last_word = whole.trim_end_matches('=').rsplit([' ', '=']).next().unwrap_or_default();
        for secret in [whole, last_word] {
            if secret.len() >= SHORTEST_REMEMBERED
                && !seen.iter().any(|known| known == secret)
                && !is_path(secret)
            {
                if seen.len() == MOST_REMEMBERED {
                    seen.pop_front();
                }
                seen.push_back(secret.into());
            }
        }
        Value::Null
    });
}

/// Folders are common as arguments, and hiding them would hide the project's own paths.
fn is_path(text: &str) -> bool {
    let path = std::path::Path::new(text);
    path.is_absolute() && path.exists()
}

pub fn redact(value: &Value) -> Value {
    value.as_str().map_or_else(|| value.clone(), |text| redacted(text).into())
}

/// Prose without the secrets that can be told in it.
pub fn redacted(text: &str) -> String {
    let mut text = without_url_secrets(&without_spawn_arguments(text));
    let seen = SEEN.read();
    let mut quoted: Vec<&String> = seen.iter().filter(|secret| text.contains(*secret)).collect();
    // One secret may hold another.
    quoted.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    for secret in quoted {
        text = text.replace(secret, MASK);
    }
    text
}

/// 1.x quotes the part of a request that it refuses, and a misplaced secret has no telling place.
pub fn without_echo(message: &str) -> String {
    let lines = message.lines().map(|line| line.split(", got ").next().unwrap_or_default());
    lines.collect::<Vec<_>>().join("\n")
}

/// 2.x reports a program that did not start as `spawn (program arguments)`.
fn without_spawn_arguments(text: &str) -> String {
    let masked = text.match_indices(".spawn (").find_map(|(at, opening)| {
        let (before, call) = text.split_at(at + opening.len());
        let (program, _) = call.split_once(' ')?;
        (!program.ends_with(')')).then(|| format!("{before}{program} {MASK})"))
    });
    masked.unwrap_or_else(|| text.into())
}

fn without_url_secrets(text: &str) -> String {
    let ends_url = |c: char| c.is_whitespace() || "\"<>`".contains(c);
    let word = |word: &str| {
        let url = word.trim_end_matches(ends_url);
        match url.split_once("://") {
            Some((scheme, rest)) => {
                format!("{scheme}://{}{}", masked_url(rest), &word[url.len()..])
            }
            None => word.into(),
        }
    };
    text.split_inclusive(ends_url).map(word).collect()
}

/// Takes what follows the scheme. It need not be a valid URL, since a mistyped one is as secret.
fn masked_url(url: &str) -> String {
    let (address, query) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    let (authority, path) = address.split_at(address.find('/').unwrap_or(address.len()));
    // A password with `/`, `?` or `#` ends the authority early, and its start stands as the port.
    let port = authority.rsplit_once(':').filter(|_| !authority.starts_with('['));
    let is_odd = port.is_some_and(|(_, port)| port.parse::<u16>().is_err());
    if is_odd && !authority.contains('@') && url.contains('@') {
        return MASK.into();
    }
    let host =
        authority.rsplit_once('@').map_or(authority.into(), |(_, host)| format!("{MASK}@{host}"));
    let is_token = |segment: &str| {
        segment.len() >= SHORTEST_PATH_TOKEN
            && segment.contains(|c: char| c.is_ascii_digit())
            && !authority.is_empty()
    };
    // The login of a second URL, which no space parts from the first.
    let is_login = |segment: &str| segment.rsplit_once('@').is_some_and(|(it, _)| it.contains(':'));
    let shown = |segment| if is_token(segment) || is_login(segment) { MASK } else { segment };
    let path: Vec<&str> = path.split('/').map(shown).collect();
    let query = if query.len() > 1 { &format!("{}{MASK}", &query[..1]) } else { query };
    format!("{host}{}{query}", path.join("/"))
}

/// What `given` changes in the `current` config. Whatever only repeats what `mask` showed is left
/// out, so a mask never replaces a secret and no secret is copied to another file.
pub fn changes(given: &Value, current: &Value) -> Result<Value> {
    Ok(changed(given, &mask(current), "config")?.unwrap_or_else(|| Map::new().into()))
}

fn changed(given: &Value, shown: &Value, path: &str) -> Result<Option<Value>> {
    match given {
        _ if given == shown => Ok(None),
        Value::Object(fields) if !fields.is_empty() => {
            let (mut kept, mut has_changed) = (Map::new(), false);
            for (key, field) in fields {
                let change = changed(field, &shown[key], &format!("{path}.{key}"))?;
                has_changed |= change.is_some();
                // An entry may be valid only with its other fields, such as a server's `type`.
                let is_plain =
                    path.contains('.') && !field.is_object() && !field.to_string().contains(MASK);
                kept.extend(
                    change.or(is_plain.then(|| field.clone())).map(|field| (key.clone(), field)),
                );
            }
            Ok(has_changed.then(|| kept.into()))
        }
        _ if given.to_string().contains(MASK) => Err(Code::InvalidArgument
            .error(format!("`{path}` is changed but still holds {MASK}."))
            .next("Give its whole real value, or leave it out.")),
        _ => Ok(Some(given.clone())),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    /// A secret, and a config that holds it in one of the places where hosts do.
    fn configs() -> impl Strategy<Value = (String, Value)> {
        let path = prop::collection::vec("[a-z]{1,6}", 0..3);
        ("[A-Z]{10}[0-9]{10}", "[a-zA-Z_-]{1,12}", path, 0..12_usize).prop_map(|(secret, name, path, place)| {
            let places = [
                json!({ "options": { &name: secret } }),
                json!({ "settings": { &name: [{ "deep": secret }] } }),
                json!({ "headers": { &name: format!("Bearer {secret}") } }),
                json!({ "environment": { &name: secret } }),
                json!({ "command": ["server", "--token", secret] }),
                json!({ "plugin": [["name", { &name: secret }]] }),
                json!({ "client_secret": secret }),
                json!({ "url": format!("https://{name}:{secret}@example.com/mcp") }),
                json!({ "url": format!("https://example.com/mcp?{name}={secret}") }),
                json!({ "url": format!("https://example.com/s/{secret}/mcp") }),
                json!({ "error": format!("GET \"http://example.com/#{secret}\" failed") }),
                json!({ "error": format!("NotFound: ChildProcess.spawn (server --{name} {secret})") }),
            ];
            let config = path.iter().fold(places[place].clone(), |inner, key| json!({ key: inner }));
            (secret, json!({ "model": "a/b", "nested": config }))
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_secret_is_never_shown_nor_written_back((secret, config) in configs()) {
            let mut shown = mask(&config);
            prop_assert!(!shown.to_string().contains(&secret), "{shown}");
            prop_assert_eq!(&shown["model"], "a/b");

            shown["model"] = "c/d".into();
            prop_assert_eq!(changes(&shown, &config), Ok(json!({ "model": "c/d" })));
            let moved = json!({ "elsewhere": shown["nested"] });
            prop_assert!(changes(&moved, &config).is_err());
        }

        #[test]
        fn prose_without_secrets_is_unchanged(text in "([a-zé (),]{0,7} |https://example[.]com/a/b |\n){0,6}") {
            prop_assert_eq!(redacted(&text), text);
        }
    }

    #[test]
    fn a_secret_is_hidden_in_odd_prose_too() {
        remember(&json!({ "headers": { "Authorization": "Basic bWU6aHVudGVyMg==" } }));
        assert_eq!(redacted("bad bWU6aHVudGVyMg=="), "bad [masked]==");
        for text in [
            "https://me:hunter2#x@example.com/mcp",
            "https://me:hunter2/x@example.com/mcp",
            "https://a.test/x,https://me:hunter2@b.test/y",
            "a.spawn (a) b.spawn (b --key hunter2)",
        ] {
            assert!(!redacted(text).contains("hunter2"), "{text}");
        }
        for text in ["http://localhost:4873/@scope/pkg", "https://unpkg.com/react@18"] {
            assert_eq!(redacted(text), text);
        }
    }

    #[test]
    fn prose_loses_a_secret_that_was_seen_but_not_an_ordinary_option() {
        remember(
            &json!({ "options": { "name": "ordinary", "headers": { "X": "Bearer seen-once-0" } } }),
        );

        assert_eq!(redacted("ordinary refused seen-once-0."), "ordinary refused [masked].");
    }
}
