//! The shapes of `spec/shapes.yaml` that hand-written code reads.

use std::{fmt, ops::AddAssign};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::rules::Rule;
use crate::error::{Code, Error};

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id: String,
    pub title: Option<String>,
    pub directory: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelChoice>,
    #[serde(default, skip_serializing)]
    pub created: i64,
    #[serde(default, skip_serializing)]
    pub cost: f64,
    #[serde(default, skip_serializing)]
    pub tokens: Tokens,
}

#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
pub struct ModelChoice {
    #[serde(rename = "providerID")]
    pub provider: String,
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
}

impl fmt::Display for ModelChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.id)
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Model {
    #[serde(flatten)]
    pub choice: ModelChoice,
    pub cost: Price,
    pub tools: Option<bool>,
    pub variants: Vec<String>,
}

/// Per million tokens.
#[derive(Debug, Clone, Deserialize)]
pub struct Price {
    pub input: Option<f64>,
    pub output: Option<f64>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Agent {
    pub name: String,
    pub mode: String,
    #[serde(default)]
    pub hidden: bool,
    pub rules: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    pub data: Vec<T>,
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub id: String,
    pub role: String,
    pub parent_id: Option<String>,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub created: i64,
    pub completed: Option<i64>,
    pub finish: Option<String>,
    /// How the turn ended, on the `idle` marker of 2.x.
    pub outcome: Option<String>,
    pub error: Option<Failure>,
    pub text: String,
    pub structured: Option<Value>,
    pub tools: Vec<ToolUse>,
    pub cost: f64,
    pub tokens: Tokens,
}

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ToolUse {
    pub name: String,
    pub status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
    /// It went on after the call had returned.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub reasoning: u64,
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input += more.input;
        self.output += more.output;
        self.reasoning += more.reasoning;
    }
}

#[derive(Deserialize)]
pub struct Busy {
    pub id: String,
    pub retry: Option<Retry>,
}

/// The host will ask the provider again.
#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
pub struct Retry {
    /// How many requests have failed.
    pub attempt: u32,
    pub message: String,
    /// In epoch milliseconds.
    pub at: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Failure {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    pub status: Option<u16>,
}

impl Failure {
    pub fn is_abort(&self) -> bool {
        matches!(self.kind.as_str(), "MessageAbortedError" | "aborted")
    }

    pub fn to_error(&self) -> Error {
        let message = without_stack(&self.message);
        let code = match (self.kind.as_str(), self.status) {
            _ if message.contains("Agent not found") => Code::AgentNotFound,
            _ if message.contains("Model not found") => Code::ModelUnavailable,
            ("provider.no-route", _) | (_, Some(404 | 410)) => Code::ModelUnavailable,
            ("provider.rate-limit" | "provider.quota", _) | (_, Some(402 | 429)) => {
                Code::QuotaExceeded
            }
            _ if is_about_quota(message) => Code::QuotaExceeded,
            ("ProviderAuthError" | "provider.auth", _) | (_, Some(401 | 403)) => Code::ProviderAuth,
            _ => Code::ProviderError,
        };
        code.error(format!("The turn failed: {message}"))
    }
}

/// Providers agree on no status for a spent allowance, and 1.x passes on only their words.
pub fn is_about_quota(message: &str) -> bool {
    let message = message.to_lowercase();
    ["quota", "usage limit", "usage exceeded", "insufficient", "credit", "billing"]
        .iter()
        .any(|words| message.contains(words))
}

pub fn without_stack(message: &str) -> &str {
    let start = message.split("\n    at ").next().unwrap_or_default();
    &start[..start.floor_char_boundary(1000)]
}
