//! What one answer of the model holds, apart from its wire format.

use std::time::Duration;

use serde_json::Value;

use super::INPUT_TOKENS;

#[derive(Clone)]
pub(super) struct Reply {
    /// The reasoning that comes first, and the time that it takes.
    pub thinking: Option<(String, Duration)>,
    pub text: String,
    pub ending: Ending,
    pub input_tokens: u64,
}

impl Reply {
    pub fn new(text: impl Into<String>, ending: Ending) -> Self {
        Self { thinking: None, text: text.into(), ending, input_tokens: INPUT_TOKENS }
    }
}

#[derive(Clone)]
pub(super) enum Ending {
    Finish(&'static str),
    Calls(Vec<Call>),
    Disconnect,
    Stall,
}

/// One tool call, as each dialect names it.
#[derive(Clone)]
pub(super) struct Call {
    pub v1: ToolCall,
    pub v2: ToolCall,
    /// The time that the model takes to write the arguments.
    pub writing_time: Duration,
}

#[derive(Clone)]
pub(super) struct ToolCall {
    pub name: String,
    pub arguments: Value,
}
