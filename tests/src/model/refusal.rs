//! How real providers refuse a request: their statuses, headers and words.

use serde_json::{Value, json};

/// A refusal that a real provider sends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refused {
    /// A 429 that asks for 8 s, and mentions billing.
    OpenAiPerMinute,
    /// A 429 that asks for 8 s, and mentions billing.
    GroqPerMinute,
    /// A 429 about an exceeded quota, which asks for 8 s in its words only.
    GeminiPerMinute,
    /// Reads like the limit per minute. Only the details in its body name the day.
    GeminiPerDay,
    /// A 429 that asks for 8 s in its header only.
    AnthropicRateLimit,
    AnthropicOverloaded,
    AnthropicLowCredit,
    /// A 402.
    OpenRouterCredits,
    OpenRouterFreePerDay,
    OpenAiInsufficientQuota,
    DeepSeekBalance,
    InsufficientPermissions401,
    InsufficientPermissions403,
    ContextOverflow,
}

#[derive(Clone)]
pub(super) struct Refusal {
    pub status: u16,
    pub retry_after: Option<u64>,
    pub headers: &'static [(&'static str, &'static str)],
    pub body: String,
}

impl Refusal {
    pub fn new(status: u16, body: Value) -> Self {
        Self { status, retry_after: None, headers: &[], body: body.to_string() }
    }

    fn with_pause(self, headers: &'static [(&'static str, &'static str)]) -> Self {
        Self { retry_after: Some(8), headers, ..self }
    }
}

impl From<Refused> for Refusal {
    fn from(refused: Refused) -> Self {
        const INVALID: &str = "invalid_request_error";
        const NO_SCOPE: &str =
            "You have insufficient permissions for this operation. Missing scopes: model.request.";
        match refused {
            Refused::OpenAiPerMinute => openai(
                429,
                ("requests", Some("rate_limit_exceeded")),
                "Rate limit reached for gpt-4o-mini in organization org-scripted on requests per min (RPM): Limit 3, Used 3, Requested 1. Please try again in 8s. Visit https://platform.openai.com/account/rate-limits to learn more. You can increase your rate limit by adding a payment method to your account at https://platform.openai.com/account/billing.",
            )
            .with_pause(&[("x-ratelimit-remaining-requests", "0"), ("x-ratelimit-reset-requests", "8s")]),
            Refused::GroqPerMinute => openai(
                429,
                ("tokens", Some("rate_limit_exceeded")),
                "Rate limit reached for model `llama-3.3-70b-versatile` in organization `org_scripted` service tier `on_demand` on tokens per minute (TPM): Limit 12000, Used 3746, Requested 9854. Please try again in 8s. Need more tokens? Upgrade to Dev Tier today at https://console.groq.com/settings/billing",
            )
            .with_pause(&[("x-ratelimit-limit-tokens", "12000"), ("x-ratelimit-reset-tokens", "8s")]),
            Refused::GeminiPerMinute => gemini("Minute", 5),
            Refused::GeminiPerDay => gemini("Day", 20),
            Refused::AnthropicRateLimit => anthropic(
                429,
                "rate_limit_error",
                "This request would exceed the rate limit for your organization of 50,000 input tokens per minute.",
            )
            .with_pause(&[("anthropic-ratelimit-input-tokens-remaining", "0"), ("x-should-retry", "true")]),
            Refused::AnthropicOverloaded => anthropic(529, "overloaded_error", "Overloaded"),
            Refused::AnthropicLowCredit => anthropic(
                400,
                INVALID,
                "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing to upgrade or purchase credits.",
            ),
            Refused::OpenRouterCredits => openrouter(
                402,
                "This request requires more credits, or fewer max_tokens. You requested up to 16384 tokens, but can only afford 59. To increase, visit https://openrouter.ai/settings/credits and upgrade to a paid account",
            ),
            Refused::OpenRouterFreePerDay => Self {
                headers: &[("x-ratelimit-limit", "50"), ("x-ratelimit-remaining", "0")],
                ..openrouter(
                    429,
                    "Rate limit exceeded: free-models-per-day. Add 10 credits to unlock 1000 free model requests per day",
                )
            },
            Refused::OpenAiInsufficientQuota => openai(
                429,
                ("insufficient_quota", Some("insufficient_quota")),
                "You exceeded your current quota, please check your plan and billing details. For more information on this error, read the docs: https://platform.openai.com/docs/guides/error-codes/api-errors.",
            ),
            Refused::DeepSeekBalance => openai(402, ("unknown_error", Some(INVALID)), "Insufficient Balance"),
            Refused::InsufficientPermissions401 => openai(401, (INVALID, None), NO_SCOPE),
            Refused::InsufficientPermissions403 => openai(403, (INVALID, None), NO_SCOPE),
            Refused::ContextOverflow => openai(
                400,
                (INVALID, Some("context_length_exceeded")),
                "This model's maximum context length is 200000 tokens. However, your messages resulted in 214672 tokens. Please reduce the length of the messages.",
            ),
        }
    }
}

/// Groq and DeepSeek use OpenAI's form too.
fn openai(status: u16, (kind, code): (&str, Option<&str>), message: &str) -> Refusal {
    let error = json!({ "message": message, "type": kind, "param": null, "code": code });
    Refusal::new(status, json!({ "error": error }))
}

fn anthropic(status: u16, kind: &str, message: &str) -> Refusal {
    Refusal::new(status, json!({ "type": "error", "error": { "type": kind, "message": message } }))
}

fn openrouter(status: u16, message: &str) -> Refusal {
    Refusal::new(status, json!({ "error": { "message": message, "code": status } }))
}

fn gemini(period: &str, limit: u32) -> Refusal {
    let metric = "generativelanguage.googleapis.com/generate_content_free_tier_requests";
    let message = format!(
        "You exceeded your current quota, please check your plan and billing details. For more information on this error, head to: https://ai.google.dev/gemini-api/docs/rate-limits. To monitor your current usage, head to: https://ai.dev/rate-limit. \n* Quota exceeded for metric: {metric}, limit: {limit}, model: gemini-2.5-flash\nPlease retry in 8.021668433s."
    );
    let violation = json!({
        "quotaMetric": metric,
        "quotaId": format!("GenerateRequestsPer{period}PerProjectPerModel-FreeTier"),
        "quotaValue": limit.to_string(),
    });
    let details = json!([
        { "@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation] },
        { "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "8s" },
    ]);
    let error = json!({ "code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details });
    Refusal::new(429, json!({ "error": error }))
}
