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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::shapes;

    #[test]
    fn only_a_passing_limit_names_a_time_to_wait() {
        let gemini = "You exceeded your current quota. Please retry in 8.5s.";
        let cases = [
            (429, gemini, "GenerateRequestsPerMinutePerProjectPerModel", None, Some(8500)),
            (429, gemini, "GenerateRequestsPerDayPerProjectPerModel", None, None),
            (429, "Rate limit exceeded", "", Some(20), Some(20_000)),
            (429, "Rate limit exceeded", "", Some(0), Some(1000)),
            (429, "Rate limit exceeded", "", None, Some(60_000)),
            (429, "Rate limit exceeded", "", Some(3600), None),
            (503, "Overloaded", "", Some(20), None),
            (401, "Wrong key. Try again in 5s.", "", None, None),
        ];
        for (status, message, quota, header, millis) in cases {
            let body =
                json!({ "error": { "details": [{ "violations": [{ "quotaId": quota }] }] } })
                    .to_string();
            let headers = json!({ "retry-after": header.map(|seconds: u64| seconds.to_string()) });
            let v1 = json!({ "message": message, "statusCode": status, "responseBody": body, "responseHeaders": headers });
            let v2 = json!({
                "type": "provider.unknown",
                "message": message,
                "status": status,
                "response": { "body": body },
                "retryAfterMs": header.map(|seconds| seconds * 1000),
            });
            for failure in [
                shapes::failure_v1(&json!({ "name": "APIError", "data": v1 })),
                shapes::failure_v2(&v2),
            ] {
                let failure: Failure = serde_json::from_value(failure).unwrap();
                assert_eq!(
                    failure.time_to_pass(),
                    millis.map(Duration::from_millis),
                    "{failure:?}"
                );
            }
        }
    }
}
