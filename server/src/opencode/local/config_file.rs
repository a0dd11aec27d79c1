//! Edits a project's config file, keeping its comments and layout.

use std::{fs, io, path::Path};

use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstObject, CstRootNode},
};
use serde_json::{Map, Value, json};

use crate::error::{Code, Error, Result};

/// Gives the file, and the whole config that it then holds.
pub fn edit_config(folder: &Path, args: &Value) -> Result<Value> {
    let commented = Some(folder.join("opencode.jsonc")).filter(|file| file.exists());
    let file = commented.unwrap_or_else(|| folder.join("opencode.json"));
    if file.is_symlink() {
        let why = format!("{} is a link, so other projects may share it.", file.display());
        return Err(Code::GuardRefused.error(why).next("Edit the file that it leads to."));
    }
    let before = match fs::read_to_string(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        read => Some(read.map_err(|error| unusable(&file, error))?),
    };
    let root = CstRootNode::parse(before.as_deref().unwrap_or("{}\n"), &ParseOptions::default())
        .map_err(|error| unusable(&file, error))?;
    let object =
        root.object_value_or_create().ok_or_else(|| unusable(&file, "it holds no object"))?;
    args["changes"].as_object().into_iter().for_each(|changes| apply(&object, changes));
    let after = root.to_string();
    let config: Value = jsonc_parser::parse_to_serde_value(&after, &ParseOptions::default())
        .map_err(|error| unusable(&file, error))?;
    if args["dryRun"] != true {
        fs::write(&file, after).map_err(|error| unusable(&file, error))?;
    }
    Ok(json!({ "file": file, "config": config }))
}

/// As a JSON merge patch: objects are merged, and null removes a key.
fn apply(object: &CstObject, changes: &Map<String, Value>) {
    for (key, change) in changes {
        match (change, object.get(key)) {
            (Value::Object(inner), _) => apply(&object.object_value_or_set(key), inner),
            (Value::Null, field) => field.into_iter().for_each(|field| field.remove()),
            (_, Some(field)) => field.set_value(input(change)),
            (_, None) => drop(object.append(key, input(change))),
        }
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, field)| (key.clone(), input(field))).collect(),
        ),
    }
}

fn unusable(file: &Path, why: impl std::fmt::Display) -> Error {
    Code::Conflict
        .error(format!("{} cannot be edited: {why}.", file.display()))
        .next("Repair the file by hand.")
}
