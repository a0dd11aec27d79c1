//! What a host sent to the model.

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct ModelRequest {
    /// The id of the OpenCode session.
    pub session: String,
    /// The model's id, without the provider.
    pub model: String,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    pub system: String,
    /// The conversation, oldest first, without the system text.
    pub messages: Vec<Message>,
    /// The request as it came.
    pub body: Value,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub role: String,
    pub text: String,
}

impl ModelRequest {
    pub(super) fn parse(session: &str, body: Value) -> Self {
        let (system, messages): (Vec<_>, _) = items(&body["messages"])
            .map(|message| Message {
                role: text(&message["role"]),
                text: text(&message["content"]),
            })
            .partition(|message| message.role == "system");
        Self {
            session: session.to_owned(),
            model: text(&body["model"]),
            tools: items(&body["tools"]).map(|tool| text(&tool["function"]["name"])).collect(),
            system: system.into_iter().map(|message| message.text).collect::<Vec<_>>().join("\n"),
            messages,
            body,
        }
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }

    /// The user's messages, oldest first.
    pub fn prompts(&self) -> Vec<&str> {
        self.texts_of("user")
    }

    /// The newest user message.
    pub fn prompt(&self) -> &str {
        self.prompts().pop().unwrap_or_default()
    }

    /// What the tools answered, oldest first.
    pub fn tool_results(&self) -> Vec<&str> {
        self.texts_of("tool")
    }

    pub(super) fn asks_for_title(&self) -> bool {
        let openings = ["You are a title generator", "You name conversations"];
        openings.iter().any(|opening| self.system.starts_with(opening))
    }

    /// The form that a compaction request wants filled in.
    pub(super) fn summary_template(&self) -> Option<&str> {
        let (_, rest) = self.prompt().rsplit_once("<template>\n")?;
        let (template, _) = rest.split_once("</template>")?;
        template.starts_with("## Objective").then_some(template)
    }

    fn texts_of(&self, role: &str) -> Vec<&str> {
        let messages = self.messages.iter().filter(|message| message.role == role);
        messages.map(|message| message.text.as_str()).collect()
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// Content is either a string or a list of parts.
fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        parts => {
            items(parts).filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
    }
}
