//! Edits a project's config file, keeping its comments and layout.

use std::path::Path;

use jsonc_parser::cst::{CstObject, CstRootNode};
use serde_json::{Map, Value, json};

use crate::{
    error::{Code, Result},
    files::{self, Change, Edited, cst_value},
    secrets::mask,
};

/// Keys as 1.x and 2.x spell them. In one file, an entry under the second hides its twin under the first.
const TWINS: [(&str, &str); 5] = [
    ("provider", "providers"),
    ("permission", "permissions"),
    ("agent", "agents"),
    ("plugin", "plugins"),
    ("command", "commands"),
];

/// Gives the file, and the whole config that it then holds.
pub fn edit_config(folder: &Path, args: &Value) -> Result<Value> {
    let commented = Some(folder.join("opencode.jsonc")).filter(|file| file.exists());
    let file = commented.unwrap_or_else(|| folder.join("opencode.json"));
    if file.is_symlink() {
        let why = format!("{} is a link, so other projects may share it.", file.display());
        return Err(Code::GuardRefused.error(why).next("Edit the file that it leads to."));
    }
    let (changes, mut config) = (&args["changes"], Value::Null);
    let change = Change::edit(&file, |before| {
        let before = if before.trim().is_empty() { "{}\n" } else { before };
        refuse_twins(&files::parse_json(before)?, changes)?;
        let root = CstRootNode::parse(before, &files::JSONC).map_err(|error| error.to_string())?;
        let object = root.object_value_or_create().ok_or("it holds no object")?;
        changes.as_object().into_iter().try_for_each(|changes| apply(&object, changes, false))?;
        config = files::parse_json(&root.to_string())?;
        Ok(Some(root.to_string()))
    })?;
    if let Some(change) = change.filter(|_| args["dryRun"] != true) {
        change.private_if(mask(changes) != *changes).apply()?;
    }
    Ok(json!({ "file": file, "config": config }))
}

fn refuse_twins(written: &Value, changes: &Value) -> Edited<()> {
    let mut pairs = TWINS.into_iter().flat_map(|(one, two)| [(one, two), (two, one)]);
    let mixed = pairs.find(|(there, given)| {
        !written[there].is_null() && written[given].is_null() && !changes[given].is_null()
    });
    let names = |servers: &Value| {
        servers.as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect::<Vec<_>>()
    };
    let server =
        names(&changes["mcp"]["servers"]).into_iter().find(|name| written["mcp"][name].is_object());
    match (mixed, server) {
        (Some((there, given)), _) => Err(format!(
            "it has `{there}`, which `{given}` would hide; give the change under `{there}`, in that form"
        )),
        (_, Some(name)) => Err(format!(
            "it has `mcp.{name}`, which `mcp.servers.{name}` would hide; give the change under `mcp.{name}`"
        )),
        _ => Ok(()),
    }
}

/// As a JSON merge patch: objects are merged, and null removes a key.
fn apply(object: &CstObject, changes: &Map<String, Value>, is_permission: bool) -> Edited<()> {
    for (key, change) in changes {
        let is_permission = is_permission || key == "permission";
        match (change, files::only(object, key)?) {
            (Value::Object(inner), field) => {
                // A permission that is one word stands for a rule about everything, which must stay.
                let word = field
                    .and_then(|field| field.value()?.as_string_lit()?.decoded_value().ok())
                    .filter(|_| is_permission);
                let target = object.object_value_or_set(key);
                word.into_iter().for_each(|action| drop(target.append("*", action.into())));
                apply(&target, inner, is_permission)?;
            }
            (Value::Null, field) => field.into_iter().for_each(|field| field.remove()),
            (_, Some(field)) => field.set_value(cst_value(change)),
            (_, None) => drop(object.append(key, cst_value(change))),
        }
    }
    Ok(())
}
