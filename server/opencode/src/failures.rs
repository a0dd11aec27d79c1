//! What a provider's refusal means, from what either dialect tells of it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use crate::limits::Cause;
use crate::{
    error::{Code, Error},
    limits::{Refusal, duration},
    stamps,
};

/// Providers count most passing limits by the minute.
const USUAL_PAUSE: Duration = Duration::from_secs(60);
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

/// The host will ask the provider again.
#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
pub struct Retry {
    /// How many requests have failed.
    pub attempt: u32,
    pub message: String,
    /// In epoch milliseconds.
    pub at: i64,
    /// 1.x gives none: of a retry it tells only the provider's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
}

impl Retry {
    /// The pause that is left counts too, so ask as soon as the retry is known.
    pub fn cause(&self) -> Cause {
        self.refusal().cause().unwrap_or(Cause::Outage)
    }

    /// The error for a turn that does not wait for the retry.
    pub fn to_error(&self) -> Error {
        code_of(&self.refusal())
            .error(format!("The provider refused: {}", without_stack(&self.message)))
    }

    fn refusal(&self) -> Refusal {
        let pause = u64::try_from(self.at.saturating_sub(stamps::now())).ok();
        Refusal::new(self.status, &self.message, pause.map(Duration::from_millis))
    }
}

/// Why the host gave up on a turn.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Failure {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    pub status: Option<u16>,
    /// The codes in the provider's answer.
    pub details: String,
    /// The provider's `Retry-After` header, with a unit.
    pub retry_after: String,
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
            _ => code_of(&self.refusal()),
        };
        code.error(format!("The turn failed: {message}"))
    }

    /// How long to wait before asking again, if this is a limit that soon passes.
    pub(crate) fn time_to_pass(&self) -> Option<Duration> {
        let refusal = self.refusal();
        (refusal.cause() == Some(Cause::RateLimit))
            .then(|| refusal.pause.unwrap_or(USUAL_PAUSE).max(SHORTEST_PAUSE))
    }

    fn refusal(&self) -> Refusal {
        // An error in the middle of a stream has no status, so the host's name for it stands in.
        let (status, hint) = match self.kind.as_str() {
            "ProviderAuthError" | "provider.auth" => (Some(401), ""),
            "provider.rate-limit" => (Some(429), ""),
            "provider.quota" => (Some(429), "quota"),
            _ => (None, ""),
        };
        let words = format!("{} {} {hint}", without_stack(&self.message), self.details);
        Refusal::new(self.status.or(status), &words, duration(&self.retry_after))
    }
}

fn code_of(refusal: &Refusal) -> Code {
    match refusal.cause() {
        Some(Cause::RateLimit | Cause::SpentQuota) => Code::QuotaExceeded,
        Some(Cause::Outage) => Code::ProviderError,
        None => Code::ProviderAuth,
    }
}

pub fn without_stack(message: &str) -> &str {
    let start = message.split("\n    at ").next().unwrap_or_default();
    &start[..start.floor_char_boundary(1000)]
}
