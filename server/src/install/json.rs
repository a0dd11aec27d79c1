//! Our entry in a config that is JSON, with or without comments.

use jsonc_parser::cst::{CstObject, CstRootNode};
use serde_json::{Value, json};

use super::start::{IS_REMOTE, NAME, Start};
use crate::files::{Edited, JSONC, cst_value, only};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Common,
    Vscode,
    Opencode,
}

impl Shape {
    fn key(self) -> &'static str {
        match self {
            Self::Common => "mcpServers",
            Self::Vscode => "servers",
            Self::Opencode => "mcp",
        }
    }

    /// OpenCode 2.x keeps servers one level further down. It also reads the form of 1.x, which is
    /// therefore the one to write unless the file has the other.
    fn inner_list(self, outer: &CstObject) -> Option<CstObject> {
        let is_server =
            |object: &CstObject| object.get("type").is_some_and(|it| it.object_value().is_none());
        outer.object_value("servers").filter(|inner| self == Self::Opencode && !is_server(inner))
    }
}

pub fn add(text: &str, shape: Shape, start: &Start) -> Edited {
    let root = parse(text)?;
    let top = root.object_value_or_create().ok_or("it does not hold a JSON object")?;
    let outer = object(&top, shape.key())?;
    let servers = shape.inner_list(&outer).filter(|_| outer.get(NAME).is_none()).unwrap_or(outer);
    let entry = object(&servers, NAME)?;
    if entry.get("url").or_else(|| entry.get("serverUrl")).is_some() {
        return Err(IS_REMOTE.into());
    }
    if shape == Shape::Opencode {
        set(&entry, "type", json!("local"))?;
        set(&entry, "command", [start.command()].into_iter().chain(start.args.clone()).collect())?;
    } else {
        if shape == Shape::Vscode {
            set(&entry, "type", json!("stdio"))?;
        }
        set(&entry, "command", json!(start.command()))?;
        set(&entry, "args", json!(start.args))?;
    }
    let variables = if shape == Shape::Opencode { "environment" } else { "env" };
    for (name, value) in &start.variables {
        set(&object(&entry, variables)?, name, json!(value))?;
    }
    Ok(root.to_string())
}

pub fn remove(text: &str, shape: Shape) -> Edited {
    let root = parse(text)?;
    let Some(top) = root.object_value() else { return Ok(text.into()) };
    if let Some(outer) = only(&top, shape.key())?.and_then(|list| list.object_value()) {
        for servers in shape.inner_list(&outer).into_iter().chain([outer]) {
            while let Some(entry) = servers.get(NAME) {
                entry.remove();
            }
        }
    }
    Ok(root.to_string())
}

fn parse(text: &str) -> Edited<CstRootNode> {
    CstRootNode::parse(text, &JSONC).map_err(|error| format!("it is not JSON: {error}"))
}

fn object(parent: &CstObject, key: &str) -> Edited<CstObject> {
    match only(parent, key)?.and_then(|property| property.value()) {
        Some(value) if value.as_null_keyword().is_none() => {
            value.as_object().ok_or_else(|| format!("its `{key}` is not an object"))
        }
        _ => Ok(parent.object_value_or_set(key)),
    }
}

/// Leaves an equal value as the user wrote it.
fn set(parent: &CstObject, key: &str, wanted: Value) -> Edited<()> {
    let Some(property) = only(parent, key)? else {
        parent.append(key, cst_value(&wanted));
        return Ok(());
    };
    let written = property.value().map(|value| value.to_string()).unwrap_or_default();
    if !jsonc_parser::parse_to_serde_value(&written, &JSONC).is_ok_and(|now: Value| now == wanted) {
        property.set_value(cst_value(&wanted));
    }
    Ok(())
}
