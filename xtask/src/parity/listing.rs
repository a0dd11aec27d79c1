//! What another server offers, as the files in `spec/upstream` have it.

use std::collections::BTreeMap;

use anyhow::Result;
use ocmcp_tests::{Launch, Mcp};
use serde::Deserialize;
use serde_json::{Value, json};

pub type Params = BTreeMap<String, Param>;

#[derive(Deserialize)]
pub struct Listing {
    pub name: String,
    pub tools: Vec<Tool>,
    pub prompts: Vec<Prompt>,
    pub resources: Vec<String>,
    pub resource_templates: Vec<String>,
    /// Each variable's default.
    pub env: BTreeMap<String, Option<String>>,
}

#[derive(Deserialize)]
pub struct Tool {
    pub name: String,
    pub params: Params,
}

#[derive(Deserialize)]
pub struct Prompt {
    pub name: String,
    pub arguments: Params,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Param {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub required: bool,
    #[serde(rename = "enum")]
    pub choices: Vec<Value>,
    pub default: Option<Value>,
}

impl Listing {
    pub fn of_running(command: &str) -> Result<Self> {
        let shell = Launch::new().program("sh").args(["-c", command]).cwd(std::env::current_dir()?);
        let mcp =
            std::env::vars().fold(shell, |launch, (name, value)| launch.env(&name, value)).spawn();
        let uris = |method: &str, key: &str, field: &str| {
            all_pages(&mcp, method, key).iter().map(|item| text(&item[field])).collect()
        };
        Ok(Self {
            name: command.into(),
            tools: all_pages(&mcp, "tools/list", "tools").iter().map(tool).collect(),
            prompts: all_pages(&mcp, "prompts/list", "prompts").iter().map(prompt).collect(),
            resources: uris("resources/list", "resources", "uri"),
            resource_templates: uris(
                "resources/templates/list",
                "resourceTemplates",
                "uriTemplate",
            ),
            env: BTreeMap::new(),
        })
    }
}

/// Empty if the server lacks the method.
fn all_pages(mcp: &Mcp, method: &str, key: &str) -> Vec<Value> {
    let (mut all, mut params) = (Vec::new(), json!({}));
    while let Ok(page) = mcp.try_request(method, params) {
        all.extend_from_slice(items(&page[key]));
        let Some(cursor) = page["nextCursor"].as_str() else { break };
        params = json!({ "cursor": cursor });
    }
    all
}

fn tool(listed: &Value) -> Tool {
    let schema = &listed["inputSchema"];
    let param = |(name, property): (&String, &Value)| {
        let param = Param {
            kind: property["type"].as_str().map(Into::into),
            required: items(&schema["required"]).contains(&json!(name)),
            choices: items(&property["enum"]).to_vec(),
            default: property.get("default").cloned(),
        };
        (name.clone(), param)
    };
    let params = schema["properties"].as_object().into_iter().flatten().map(param).collect();
    Tool { name: text(&listed["name"]), params }
}

fn prompt(listed: &Value) -> Prompt {
    let argument = |argument: &Value| {
        (
            text(&argument["name"]),
            Param { required: argument["required"] == true, ..Param::default() },
        )
    };
    Prompt {
        name: text(&listed["name"]),
        arguments: items(&listed["arguments"]).iter().map(argument).collect(),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
