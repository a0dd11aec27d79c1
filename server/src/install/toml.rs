//! Our entry in Codex's `config.toml`.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use super::start::{IS_REMOTE, NAME, Start};
use crate::files::Edited;

const SERVERS: &str = "mcp_servers";

pub fn add(text: &str, start: &Start) -> Edited {
    let mut document = parse(text)?;
    let entry = table(table(document.as_table_mut(), SERVERS)?, NAME)?;
    if entry.contains_key("url") {
        return Err(IS_REMOTE.into());
    }
    let mut is_changed = set(entry, "command", start.command().into());
    is_changed |= set(entry, "args", start.args.iter().collect::<Array>().into());
    for (name, value) in &start.variables {
        // On one line, since a line break in a string would take the file's line ending.
        let escaped = serde_json::json!(value).to_string().parse();
        is_changed |= set(table(entry, "env")?, name, escaped.unwrap_or_else(|_| value.into()));
    }
    Ok(if is_changed { document.to_string() } else { text.into() })
}

pub fn remove(text: &str) -> Edited {
    let mut document = parse(text)?;
    let servers = document.get_mut(SERVERS).and_then(Item::as_table_like_mut);
    let Some(entry) = servers.and_then(|servers| servers.remove(NAME)) else {
        return Ok(text.into());
    };
    Ok(format!("{document}{}", comments_above(&entry)))
}

/// To the parser, comments above our headings are part of them, but they are the user's.
fn comments_above(item: &Item) -> String {
    let Some(table) = item.as_table() else { return String::new() };
    let above = table.decor().prefix().and_then(|above| above.as_str());
    let own = above.filter(|above| above.contains('#')).unwrap_or_default().to_owned();
    table.iter().fold(own, |all, (_, inner)| all + &comments_above(inner))
}

fn parse(text: &str) -> Edited<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        // The error's own text quotes the line, which may hold a key.
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("it is not TOML: {} on line {}", error.message(), before.split('\n').count())
    })
}

fn table<'a>(parent: &'a mut dyn TableLike, key: &str) -> Edited<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut new = Table::new();
        new.set_implicit(true);
        parent.insert(key, Item::Table(new));
    }
    let table = parent.get_mut(key).and_then(Item::as_table_like_mut);
    table.ok_or_else(|| format!("its `{key}` is not a table"))
}

/// Whether anything changed. Comments around the value stay.
fn set(parent: &mut dyn TableLike, key: &str, mut wanted: Value) -> bool {
    match parent.get_mut(key).and_then(Item::as_value_mut) {
        Some(now) if is_same(now, &wanted) => return false,
        Some(now) => {
            *wanted.decor_mut() = now.decor().clone();
            *now = wanted;
        }
        None => drop(parent.insert(key, Item::Value(wanted))),
    }
    true
}

fn is_same(now: &Value, wanted: &Value) -> bool {
    match (now, wanted) {
        (Value::Array(now), Value::Array(wanted)) => {
            now.iter().map(Value::as_str).eq(wanted.iter().map(Value::as_str))
        }
        _ => now.as_str().is_some() && now.as_str() == wanted.as_str(),
    }
}
