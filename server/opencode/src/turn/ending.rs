//! How a turn ended, and what it did.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    error::Error,
    records::{Tokens, ToolUse},
};

pub struct Ending {
    pub end: End,
    pub work: Work,
    /// The turn failed on a rate limit, and the same model should answer again after this pause.
    pub retry_after: Option<Duration>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum End {
    Completed,
    Cancelled,
    Failed(Error),
}

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Work {
    pub text: String,
    pub structured: Option<Value>,
    pub model: Option<String>,
    pub tools: Vec<ToolUse>,
    pub tokens: Tokens,
    pub cost: f64,
}

impl Work {
    /// Rounds away the noise of adding floats, which callers would pay for in tokens.
    pub fn add_cost(&mut self, more: f64) {
        self.cost = ((self.cost + more) * 1e9).round() / 1e9;
    }
}
