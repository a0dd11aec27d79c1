//! Permission requests and questions as forms for the person.

use rmcp::{Peer, RoleServer, model::*};
use serde_json::{Map, Value, json};

use super::{Context, from_wire};
use crate::opencode::input::{Input, Question, Request, Response};

pub fn are_shown(context: &Context) -> bool {
    let declared = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    // A declaration that names no mode means forms.
    declared.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

/// For clients that collect the answers and send them with a later request.
pub fn requests(inputs: &[Input]) -> InputRequests {
    inputs
        .iter()
        .map(|input| (key(input), InputRequest::Elicitation(ElicitRequest::new(form(input)))))
        .collect()
}

/// For clients that take requests from the server.
pub async fn ask(peer: &Peer<RoleServer>, inputs: &[Input]) -> Vec<Response> {
    let mut results = InputResponses::new();
    for input in inputs {
        match peer.create_elicitation(form(input)).await {
            Ok(result) => drop(results.insert(key(input), json!(result))),
            Err(error) => tracing::warn!("the client did not show a form: {error}"),
        }
    }
    responses(&results)
}

/// Declining rejects the request. Closing the form answers nothing.
pub fn responses(results: &InputResponses) -> Vec<Response> {
    let response = |(key, result): (&String, &Value)| {
        let (kind, id) = key.split_once(':')?;
        let (blank, content) =
            (Response { id: id.into(), ..Response::default() }, &result["content"]);
        match (result["action"].as_str()?, kind) {
            ("decline", _) => Some(Response { reject: true, ..blank }),
            ("accept", "permission") => Some(Response {
                reply: serde_json::from_value(content["decision"].clone()).ok(),
                ..blank
            }),
            ("accept", _) => Some(Response { values: content.as_object().cloned(), ..blank }),
            _ => None,
        }
    };
    results.iter().filter_map(response).collect()
}

fn key(input: &Input) -> String {
    let kind =
        if matches!(input.request, Request::Permission { .. }) { "permission" } else { "question" };
    format!("{kind}:{}", input.id)
}

fn form(input: &Input) -> ElicitRequestParams {
    let (message, properties): (String, Map<String, Value>) = match &input.request {
        Request::Permission { permission, patterns, always } => {
            let description =
                format!("`always` also allows this from now on: {}", always.join(", "));
            let decision = json!({ "type": "string", "title": "Allow it?", "description": description, "enum": ["once", "always", "reject"] });
            (
                format!(
                    "OpenCode asks for the permission `{permission}` on: {}",
                    patterns.join(", ")
                ),
                Map::from_iter([("decision".into(), decision)]),
            )
        }
        Request::Question { questions } => (
            "OpenCode has a question.".into(),
            questions.iter().map(|question| (question.key.clone(), field(question))).collect(),
        ),
    };
    let required: Vec<&String> = properties.keys().collect();
    from_wire(
        json!({ "mode": "form", "message": message, "requestedSchema": { "type": "object", "properties": properties, "required": required } }),
    )
}

fn field(question: &Question) -> Value {
    let labels: Vec<&String> = question.options.iter().map(|option| &option.label).collect();
    let title = &question.question;
    match question.kind.as_str() {
        kind @ ("number" | "integer" | "boolean") => json!({ "type": kind, "title": title }),
        _ if labels.is_empty() => json!({ "type": "string", "title": title }),
        "multiselect" => {
            json!({ "type": "array", "title": title, "items": { "type": "string", "enum": labels } })
        }
        _ => json!({ "type": "string", "title": title, "enum": labels }),
    }
}
