//! The prompts of `spec/prompts`.

use rmcp::model::{GetPromptResult, Prompt};
use serde_json::{Value, json};

use super::from_wire;
use crate::{
    error::{Code, Result, excerpt, nearest},
    opencode::shaping::{holds, text},
    spec::{self, PROMPTS},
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

pub fn get(name: &str, given: &Value) -> Result<GetPromptResult> {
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
    let paragraphs: Vec<String> =
        prompt.text.iter().filter_map(|paragraph| fill(paragraph, prompt, given)).collect();
    let message =
        json!({ "role": "user", "content": { "type": "text", "text": paragraphs.join("\n\n") } });
    Ok(from_wire(json!({ "description": prompt.description, "messages": [message] })))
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
