//! Resources, each the result of a reading tool, and completion of their and prompts' arguments.

use percent_encoding::percent_decode_str;
use rmcp::model::{CompleteRequestParams, CompleteResult, ReadResourceResult};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{Server, from_wire};
use crate::{
    error::{Code, Result, excerpt},
    opencode::records::{Page, Session},
    spec::{RESOURCES, Resource, routes},
    tools::{Reply, run_allowed},
};

/// The protocol's limit.
const MOST_COMPLETIONS: usize = 100;

impl Server {
    fn readable(&self) -> impl Iterator<Item = &'static Resource> {
        RESOURCES.iter().filter(|resource| self.app.surface.allows(resource.tool).is_ok())
    }

    pub(super) fn resources<T: DeserializeOwned>(&self, templates: bool) -> Vec<T> {
        let key = if templates { "uriTemplate" } else { "uri" };
        let describe = |resource: &Resource| {
            from_wire(
                json!({ key: resource.uri, "name": resource.name, "description": resource.description, "mimeType": mime(resource) }),
            )
        };
        self.readable()
            .filter(|resource| resource.uri.contains('{') == templates)
            .map(describe)
            .collect()
    }

    pub(super) async fn read(&self, uri: &str) -> Result<ReadResourceResult> {
        let found =
            self.readable().find_map(|resource| Some((resource, arguments(resource, uri)?)));
        let (resource, args) = found.ok_or_else(|| {
            Code::NotFound.error(format!("There is no resource {}.", excerpt(uri)))
        })?;
        let reply = run_allowed(&self.call(), resource.tool, args.into()).await?;
        let text = match self.app.capped(reply).await {
            Reply::Text(text) => text,
            Reply::Json(value) | Reply::Failure(value) => value.to_string(),
            Reply::Task(_) | Reply::Ask(_) => unreachable!("a plain call takes neither"),
        };
        Ok(from_wire(
            json!({ "contents": [{ "uri": uri, "mimeType": mime(resource), "text": text }] }),
        ))
    }

    /// Goes by the argument's name, which means the same in every prompt and template.
    pub(super) async fn completions(&self, request: CompleteRequestParams) -> CompleteResult {
        let earlier = request.context.and_then(|context| context.arguments).unwrap_or_default();
        let mut values = match request.argument.name.as_str() {
            "directory" => self
                .app
                .routing
                .workspaces()
                .into_iter()
                .flat_map(|workspace| [workspace.name, workspace.directory])
                .collect(),
            "sessionId" => self.session_ids(earlier.get("directory")).await.unwrap_or_default(),
            _ => Vec::new(),
        };
        values.retain(|value| !value.is_empty() && value.starts_with(&request.argument.value));
        let has_more = values.len() > MOST_COMPLETIONS;
        values.truncate(MOST_COMPLETIONS);
        from_wire(json!({ "completion": { "values": values, "hasMore": has_more } }))
    }

    async fn session_ids(&self, directory: Option<&String>) -> Result<Vec<String>> {
        self.app.surface.allows("opencode_session_list")?;
        let site = self.call().site(directory.map(String::as_str), None).await?;
        let page: Page<Session> = site
            .fetch(routes::SessionList { limit: 2 * MOST_COMPLETIONS as i64, ..Default::default() })
            .await?;
        Ok(page.data.into_iter().map(|session| session.id).collect())
    }
}

fn mime(resource: &Resource) -> &'static str {
    if resource.is_text { "text/plain" } else { "application/json" }
}

/// The tool's arguments, if the URI is this resource's.
fn arguments(resource: &Resource, uri: &str) -> Option<Map<String, Value>> {
    let (template, given): (Vec<&str>, Vec<&str>) =
        (resource.uri.split('/').collect(), uri.split('/').collect());
    let mut args = Map::new();
    for (expected, part) in template.iter().zip(&given) {
        match expected.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')) {
            Some(variable) if !part.is_empty() => {
                let param = resource
                    .rename
                    .iter()
                    .find(|(from, _)| *from == variable)
                    .map_or(variable, |(_, to)| to);
                args.insert(param.into(), percent_decode_str(part).decode_utf8().ok()?.into());
            }
            None if expected == part => {}
            _ => return None,
        }
    }
    (template.len() == given.len()).then_some(args)
}
