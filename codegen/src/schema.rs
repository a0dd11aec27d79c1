//! JSON Schemas: of each tool's input, and of the spec format itself.

use schemars::schema_for;
use serde_json::{Value, json};

use crate::{
    Spec,
    format::{
        Effect, Guidance, Instruction, Map, Param, Profile, Prompt, Resource, Route, Setting,
        Shape, Tool,
    },
};

/// Uses only what every client accepts: one `type` per node, no references, no combinators.
pub fn input(params: &Map<Param>) -> Value {
    let shown = || params.iter().filter(|(_, param)| !param.unlisted);
    let properties: Value = shown()
        .map(|(name, param)| (name.clone(), node(param)))
        .collect::<serde_json::Map<_, _>>()
        .into();
    let mut schema = json!({ "type": "object", "properties": properties });
    let required: Vec<&String> =
        shown().filter(|(_, param)| param.required).map(|(name, _)| name).collect();
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema
}

fn node(param: &Param) -> Value {
    let mut schema = match param.kind {
        crate::format::Kind::Object => input(&param.properties),
        kind => json!({ "type": kind.name() }),
    };
    let bound = |bound: f64| if bound.fract() == 0.0 { json!(bound as i64) } else { json!(bound) };
    let keywords = [
        ("description", param.description.as_ref().map(|text| json!(text))),
        ("enum", (!param.choices.is_empty()).then(|| json!(param.choices))),
        ("default", param.default.clone()),
        ("minimum", param.minimum.map(bound)),
        ("maximum", param.maximum.map(bound)),
        ("items", param.items.as_deref().map(node)),
    ];
    for (keyword, value) in keywords {
        if let Some(value) = value {
            schema[keyword] = value;
        }
    }
    schema
}

/// Every tool as `tools/list` gives it.
pub fn tools(spec: &Spec) -> Value {
    let describe = |(name, tool): (&String, &crate::Entry<Tool>)| {
        json!({
            "name": name,
            "description": tool.description,
            "inputSchema": input(&spec.params(tool)),
            "annotations": annotations(tool),
        })
    };
    spec.tools.iter().map(describe).collect()
}

pub(crate) fn annotations(tool: &Tool) -> Value {
    json!({
        "readOnlyHint": tool.effect == Effect::Read,
        "destructiveHint": matches!(tool.effect, Effect::Destructive | Effect::Inherited),
        "idempotentHint": tool.effect == Effect::Read || tool.idempotent,
        "openWorldHint": tool.open_world,
    })
}

/// The schema of each kind of spec file, for editors.
pub fn formats() -> Vec<(&'static str, Value)> {
    vec![
        ("tools", schema_for!(Map<Tool>).into()),
        ("routes", schema_for!(Map<Route>).into()),
        ("prompts", schema_for!(Map<Prompt>).into()),
        ("params", schema_for!(Map<Map<Param>>).into()),
        ("shapes", schema_for!(Map<Shape>).into()),
        ("resources", schema_for!(Map<Resource>).into()),
        ("profiles", schema_for!(Map<Profile>).into()),
        ("instructions", schema_for!(Map<Instruction>).into()),
        ("guidance", schema_for!(Map<Guidance>).into()),
        ("settings", schema_for!(Map<Setting>).into()),
    ]
}
