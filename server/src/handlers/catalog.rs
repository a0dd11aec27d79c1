//! Reaching what the tool list and a capped result leave out.

use std::collections::BTreeMap;

use super::prelude::*;
use crate::{
    spec::{Effect, Tool},
    tools::dispatch,
};

const MOST_FOUND: usize = 6;

#[handler]
async fn find_tools(call: &Call, args: args::FindTools) -> Result<Reply> {
    let surface = &call.app.surface;
    let query = crate::error::excerpt(args.query.as_deref().unwrap_or_default()).to_lowercase();
    let mut found: Vec<(usize, &Tool)> =
        surface.callable.iter().map(|tool| (relevance(tool, &query), *tool)).collect();
    let adds_nothing = |tool: &Tool| tool.alias_of.is_some() || tool.toolset == "catalog";
    found.retain(|(relevance, tool)| *relevance > 0 && (tool.name == query || !adds_nothing(tool)));
    if found.is_empty() {
        let mut toolsets = BTreeMap::<&str, Vec<&str>>::new();
        surface
            .callable
            .iter()
            .for_each(|tool| toolsets.entry(tool.toolset).or_default().push(tool.name));
        return Ok(Reply::Json(
            json!({ "toolsets": toolsets, "next": "Give a name as `query` to see that tool's schema." }),
        ));
    }
    found.sort_by_key(|(relevance, tool)| (std::cmp::Reverse(*relevance), tool.name.len()));
    let shown = if found[0].1.name == query { 1 } else { MOST_FOUND.min(found.len()) };
    let describe = |(_, tool): &(usize, &Tool)| json!({ "name": tool.name, "description": tool.description, "readOnly": tool.effect == Effect::Read, "inputSchema": surface.schema(tool) });
    let others: Vec<&str> =
        found[shown..].iter().take(2 * MOST_FOUND).map(|(_, tool)| tool.name).collect();
    Ok(Reply::Json(
        json!({ "tools": found[..shown].iter().map(describe).collect::<Value>(), "others": others }),
    ))
}

fn relevance(tool: &Tool, query: &str) -> usize {
    let description = tool.description.to_lowercase();
    let words = query
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 2 && !["opencode", "the"].contains(word));
    let score = |word: &str| {
        3 * usize::from(tool.name.contains(word))
            + usize::from(description.contains(word) || tool.toolset.contains(word))
    };
    100 * usize::from(tool.name == query)
        + words.map(|word| score(word.strip_suffix('s').unwrap_or(word))).sum::<usize>()
}

#[handler]
async fn call_tool(call: &Call, args: args::CallTool) -> Result<Reply> {
    dispatch(call, &args.name, args.arguments.unwrap_or_default()).await
}

#[handler]
async fn read_more(call: &Call, args: args::ReadMore) -> Result<Reply> {
    call.app.read_more(&args.result_id, args.offset).await.map(Reply::Text)
}
