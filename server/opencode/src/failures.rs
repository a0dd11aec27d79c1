//! What a provider's refusal means, from what either dialect tells of it.

use serde::{Deserialize, Serialize};

use crate::{
    error::{Code, Error},
    stamps,
};

/// A provider that asks for a longer pause has nothing left for us.
const LONGEST_PAUSE_MS: i64 = 10_000;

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

impl Retry {
    /// The failure, once more than `tries` would be in vain. The host itself goes on for up to an hour.
    pub fn failure_after(&self, tries: usize) -> Option<Error> {
        let words = self.message.to_lowercase().replace(['-', '_'], " ");
        let says = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
        // Later pauses grow by themselves.
        let is_long = self.at - stamps::now() > LONGEST_PAUSE_MS && self.attempt <= 2;
        let is_limited = match self.status {
            Some(status) => matches!(status, 402 | 429),
            // 1.x passes on only the provider's words.
            None => {
                says(&["rate limit", "too many requests", "429"])
                    || is_long
                        && !says(&["unavailable", "overloaded", "server error", "502", "503"])
            }
        };
        let code = if is_limited || is_about_quota(&words) {
            Code::QuotaExceeded
        } else {
            Code::ProviderError
        };
        let has_given_out = is_long || is_about_quota(&words) || self.attempt as usize >= tries;
        has_given_out.then(|| code.error(format!("The provider refused: {}", self.message)))
    }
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
fn is_about_quota(message: &str) -> bool {
    let message = message.to_lowercase();
    ["quota", "usage limit", "usage exceeded", "insufficient", "credit", "billing"]
        .iter()
        .any(|words| message.contains(words))
}

pub fn without_stack(message: &str) -> &str {
    let start = message.split("\n    at ").next().unwrap_or_default();
    &start[..start.floor_char_boundary(1000)]
}
