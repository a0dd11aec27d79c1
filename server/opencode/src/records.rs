//! The shapes of `spec/shapes.yaml` that hand-written code reads.

use std::{fmt, ops::AddAssign};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    failures::{Failure, Retry},
    rules::Rule,
};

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

impl Model {
    pub fn is_free(&self) -> bool {
        match (self.cost.input, self.cost.output) {
            (Some(input), Some(output)) => input + output == 0.0,
            _ => self.is_called_free(),
        }
    }

    pub fn is_called_free(&self) -> bool {
        self.choice.id.to_lowercase().contains("free")
    }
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
    /// It is a summary that the model is still writing.
    pub compacting: bool,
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
    /// What the host's events call it, for as long as it has no result.
    #[serde(rename = "openId", skip_serializing)]
    pub open_id: Option<String>,
    /// What it acted on, for a reader. In a turn's `Work` a long one is cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The files that an edit, a write or a patch names, whole and as the model wrote them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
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
