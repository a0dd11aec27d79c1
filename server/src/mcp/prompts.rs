//! The prompts of `spec/prompts`.

use std::collections::BTreeSet;

use rmcp::model::{GetPromptResult, Prompt};
use serde_json::{Value, json};

use super::from_wire;
use crate::{
    error::{Code, Result, excerpt, nearest},
    opencode::shaping::{holds, text},
    spec::{self, PROMPTS},
    surface::{self, Surface},
};

pub fn list() -> Vec<Prompt> {
    let describe = |prompt: &spec::Prompt| {
        let arguments = prompt.arguments.iter().map(|each| json!({ "name": each.name, "description": each.description, "required": each.required }));
        from_wire(
            json!({ "name": prompt.name, "description": prompt.description, "arguments": arguments.collect::<Value>() }),
        )
    };
    PROMPTS.iter().map(describe).collect()
}

pub fn get(surface: &Surface, name: &str, given: &Value) -> Result<GetPromptResult> {
    let prompt = PROMPTS.iter().find(|prompt| prompt.name == name).ok_or_else(|| {
        let known = nearest(name, PROMPTS.iter().map(|prompt| prompt.name), 3);
        Code::InvalidArgument
            .error(format!("There is no prompt `{}`. The nearest are: {known}.", excerpt(name)))
    })?;
    if let Some(missing) =
        prompt.arguments.iter().find(|argument| argument.required && !holds(&given[argument.name]))
    {
        return Err(Code::InvalidArgument.error(format!("`{}` is required.", missing.name)));
    }
    let is_workable = prompt.needs.iter().all(|tool| surface.callable(tool).is_ok());
    let wording = if is_workable { prompt.text } else { prompt.otherwise };
    let filled = wording.iter().filter_map(|paragraph| fill(paragraph, prompt, given));
    let paragraphs: Vec<String> = filled.chain(notes_on_unlisted(surface, wording)).collect();
    let message =
        json!({ "role": "user", "content": { "type": "text", "text": paragraphs.join("\n\n") } });
    Ok(from_wire(json!({ "description": prompt.description, "messages": [message] })))
}

/// Only names with an underscore count, since `delegate` and `models` are ordinary words too.
fn tools_named(wording: &[&'static str]) -> BTreeSet<&'static str> {
    let words =
        wording.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.filter(|word| word.contains('_') && surface::find(word).is_some()).collect()
}

/// Says which of the tools in a prompt the client will not find in its list, and what to do.
fn notes_on_unlisted(surface: &Surface, wording: &[&'static str]) -> Vec<String> {
    let unlisted = tools_named(wording).into_iter().filter(|tool| !surface.lists(tool));
    let (reachable, turned_off): (Vec<_>, Vec<_>) =
        unlisted.partition(|tool| surface.callable(tool).is_ok());
    let notes = [
        ("These tools are not in your list, so run them with call_tool", reachable),
        ("This server's settings turn these tools off, so do without them", turned_off),
    ];
    let apt = notes.into_iter().filter(|(_, tools)| !tools.is_empty());
    apt.map(|(note, tools)| format!("{note}: {}.", tools.join(", "))).collect()
}

/// One pass, so that braces in the user's text stay text.
fn fill(paragraph: &str, prompt: &spec::Prompt, given: &Value) -> Option<String> {
    let mut pieces = paragraph.trim_end().split('{');
    let mut filled = pieces.next()?.to_owned();
    for piece in pieces {
        match piece
            .split_once('}')
            .filter(|(name, _)| prompt.arguments.iter().any(|argument| argument.name == *name))
        {
            Some((name, _)) if !holds(&given[name]) => return None,
            Some((name, rest)) => filled += &(text(&given[name]) + rest),
            None => filled += &format!("{{{piece}"),
        }
    }
    Some(filled)
}
