//! A starting spec for one of the hosts' operations.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::openapi::{Document, Operation, fields, items};

/// The directory travels in a header.
const PLACE_PARAMETERS: [&str; 3] = ["directory", "workspace", "location"];

/// Each parameter's type, and whether it is required.
type Params = BTreeMap<String, (String, bool)>;

pub fn spec_for(id: &str, documents: &[Document; 2]) -> Result<String> {
    let found = documents
        .each_ref()
        .map(|document| document.operations().find(|operation| operation.id == id));
    ensure!(
        found.iter().any(Option::is_some),
        "no host has the operation `{id}`; `cargo xtask routes` lists them"
    );
    let forms: Vec<Option<(String, Params)>> = documents
        .iter()
        .zip(&found)
        .map(|(document, operation)| Some(form(document, operation.as_ref()?)))
        .collect();
    let params: Params = forms.iter().flatten().flat_map(|(_, params)| params.clone()).collect();
    let name = id.to_lowercase().replace('-', "_");

    let typed = params.iter().map(|(name, (kind, required))| {
        format!("{name}: {kind}{}", if *required { "" } else { "?" })
    });
    let mut text = format!("# spec/routes/\n{name}:\n{}", entry("  params", typed));
    for (document, form) in documents.iter().zip(&forms) {
        text += &format!("  {}:\n", document.dialect.key());
        let Some((lines, own)) = form else {
            text +=
                "    no_route: { unavailable: This version of OpenCode has no such operation. }\n";
            continue;
        };
        let others = params.keys().filter(|name| !own.contains_key(*name));
        text += lines;
        text += &entry(
            "    refuses",
            others.map(|name| format!("{name}: This version of OpenCode does not take it.")),
        );
    }

    let operation = found.iter().flatten().next().expect("one was found");
    let description = json!(operation.json["summary"].as_str().unwrap_or(id));
    let effect = if operation.method == "get" { "read" } else { "destructive" };
    text += &format!(
        "\n# spec/tools/\nopencode_{}:\n  description: {description}\n  effect: {effect}\n  with: [directory]\n",
        name.replace('.', "_")
    );
    text += if params.is_empty() { "" } else { "  params:\n" };
    for (name, (kind, required)) in &params {
        let extras = [
            (*required, ", required: true"),
            (kind == "array", ", items: { type: object }"),
            (name == "sessionID", ", session: true"),
        ];
        let extras: String =
            extras.iter().filter(|(holds, _)| *holds).map(|(_, extra)| *extra).collect();
        text += &format!("    {name}: {{ type: {kind}{extras} }}\n");
    }
    Ok(text + &format!("  route: {name}\n"))
}

fn form(document: &Document, operation: &Operation) -> (String, Params) {
    let mut params = Params::new();
    let mut add = |name: &str, schema: &Value, required: bool| {
        let kind = document.alternatives(schema).first().and_then(|schema| schema["type"].as_str());
        // These names mean something else in a route.
        let own = if ["directory", "headers", "key"].contains(&name) {
            format!("{name}Value")
        } else {
            name.into()
        };
        params.insert(own.clone(), (kind.unwrap_or("object").into(), required));
        format!("{name}: ${own}")
    };
    let call = operation.call().replace('*', "{path*}").replace("{key}", "{keyValue}");
    if operation.path.ends_with('*') {
        add("path", &json!({ "type": "string" }), true);
    }
    for (name, parameter) in operation.parameters("path") {
        add(name, &parameter["schema"], true);
    }
    let query = operation.parameters("query").filter(|(name, _)| !PLACE_PARAMETERS.contains(name));
    let query = entry(
        "    query",
        query.map(|(name, each)| add(name, &each["schema"], each["required"] == true)),
    );
    let schema = document.alternatives(operation.body()).first().copied().unwrap_or(&Value::Null);
    let body = fields(&schema["properties"])
        .map(|(name, each)| add(name, each, items(&schema["required"]).contains(&json!(name))));
    let body = entry("    body", body);
    let result = "    # Name the fields to pass on; a whole answer can hold secrets.\n    result: { $mask: . }\n";
    (format!("    call: {call}\n{query}{body}{result}"), params)
}

/// Nothing, if there are no pairs.
fn entry(key: &str, pairs: impl Iterator<Item = String>) -> String {
    let pairs: Vec<String> = pairs.collect();
    if pairs.is_empty() { String::new() } else { format!("{key}: {{ {} }}\n", pairs.join(", ")) }
}
