//! Tells a provider's passing limit from a spent quota, an outage and a failed sign-in.
//!
//! Providers agree on neither statuses nor words, and of a retry 1.x passes on only the words.

use std::time::Duration;

/// A provider that asks for a longer pause has nothing left for this task.
const LONGEST_PAUSE: Duration = Duration::from_secs(5 * 60);

// Each sign is in lower case, with a space for `-` and `_`.
const SPENT_CREDIT: &[&str] = &[
    "insufficient quota",
    "insufficient balance",
    "insufficient credit",
    "insufficient funds",
    "credit balance",
    "more credits",
    "out of credits",
    "all available credits",
    "key limit exceeded",
    "spending limit",
    "budget exceeded",
    "budgetlimit",
    "usage limit",
    "usagelimit",
    "usage exceeded",
];
/// Limits that no short wait lifts. A request that is too large for a minute's limit never fits.
const LASTING: &[&str] =
    &["per day", "perday", "daily", "weekly", "monthly", "limit: 0,", "request too large"];
const PER_MINUTE: &[&str] = &["per min", "perminute", "per second"];
const RATE_LIMIT: &[&str] =
    &["rate limit", "too many requests", "resource exhausted", "resource has been exhausted"];
const QUOTA: &[&str] = &["quota", "billing"];
const OUTAGE: &[&str] = &["unavailable", "overloaded", "server error", "gateway", "at capacity"];
const BEFORE_PAUSE: [&str; 4] = ["try again in ", "retry in ", "retry after ", "try again after "];

/// Why a provider does not answer for now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// It passes within minutes.
    RateLimit,
    /// It lasts for hours, or until someone pays.
    SpentQuota,
    /// Any other failure of the provider.
    Outage,
}

pub(crate) struct Refusal {
    status: Option<u16>,
    words: String,
    /// The longer of the pause that was asked for and the one that the words name.
    pub pause: Option<Duration>,
}

impl Refusal {
    pub fn new(status: Option<u16>, words: &str, asked_pause: Option<Duration>) -> Self {
        let words = words.to_lowercase().replace(['-', '_'], " ");
        let named = BEFORE_PAUSE.iter().find_map(|lead| duration(words.split_once(lead)?.1));
        Self { status: status.or_else(|| status_in(&words)), pause: asked_pause.max(named), words }
    }

    /// `None` means that the sign-in was refused.
    pub fn cause(&self) -> Option<Cause> {
        let says = |signs: &[&str]| signs.iter().any(|sign| self.words.contains(sign));
        let is_long = self.pause.is_some_and(|pause| pause > LONGEST_PAUSE);
        let is_limit = match self.status {
            Some(401 | 403) => return says(SPENT_CREDIT).then_some(Cause::SpentQuota),
            Some(402) => return Some(Cause::SpentQuota),
            Some(429) => true,
            _ if [SPENT_CREDIT, PER_MINUTE, RATE_LIMIT, QUOTA].into_iter().any(says) => true,
            Some(_) => false,
            None => is_long && !says(OUTAGE),
        };
        let names_pause = BEFORE_PAUSE.iter().any(|lead| self.words.contains(lead));
        Some(match () {
            () if !is_limit => Cause::Outage,
            () if is_long || says(LASTING) => Cause::SpentQuota,
            () if says(PER_MINUTE) || names_pause && self.pause.is_some() => Cause::RateLimit,
            () if says(SPENT_CREDIT) || says(QUOTA) && !says(RATE_LIMIT) => Cause::SpentQuota,
            () => Cause::RateLimit,
        })
    }
}

/// A status that starts or ends the words, as in "429 Too Many Requests". One in the middle is
/// more likely a count.
fn status_in(words: &str) -> Option<u16> {
    let words: Vec<&str> = words.split_whitespace().collect();
    [words.first()?, words.last()?]
        .into_iter()
        .filter_map(|word| {
            word.trim_matches(|letter: char| letter.is_ascii_punctuation()).parse().ok()
        })
        .find(|status| matches!(status, 401..=403 | 429 | 500..=504 | 529))
}

/// The time at the start of a text, such as `8.02s`, `9m38s`, `120ms` or `20 seconds`.
pub(crate) fn duration(mut text: &str) -> Option<Duration> {
    let mut total = None;
    loop {
        let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        let Ok(number) = text[..text.len() - rest.len()].parse::<f64>() else { break };
        let unit = rest.trim_start();
        let rest = unit.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
        let seconds = match &unit[..unit.len() - rest.len()] {
            "ms" | "milliseconds" => 0.001,
            "s" | "sec" | "second" | "seconds" => 1.0,
            "m" | "min" | "minute" | "minutes" => 60.0,
            "h" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86_400.0,
            _ => break,
        };
        total = Some(total.unwrap_or(0.0) + number * seconds);
        text = rest.trim_start();
    }
    Duration::try_from_secs_f64(total?).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{Cause::*, *};

    const GEMINI: &str = "You exceeded your current quota, please check your plan and billing details. For more information on this error, head to: https://ai.google.dev/gemini-api/docs/rate-limits.";
    const NO_SCOPE: &str =
        "You have insufficient permissions for this operation. Missing scopes: model.request.";

    #[test]
    fn real_refusals_have_the_same_cause_with_and_without_their_status() {
        let gemini = |limit: u32, codes: &str| {
            format!(
                "{GEMINI}\n* Quota exceeded for metric: generate_content_free_tier_requests, limit: {limit}, model: gemini-2.5-flash\nPlease retry in 58.821668433s. {codes}"
            )
        };
        let groq = |limit: &str, advice: &str| {
            format!(
                "Rate limit reached for model `llama-3.3-70b-versatile` on tokens per {limit}: Limit 12000, Used 500, Requested 429. Please {advice}. Need more tokens? Upgrade to Dev Tier today at https://console.groq.com/settings/billing"
            )
        };
        let cases: &[(u16, &str, Cause)] = &[
            (
                429,
                "Rate limit reached for gpt-4o-mini on requests per min (RPM): Limit 3, Used 3, Requested 1. Please try again in 8s. You can increase your rate limit by adding a payment method to your account at https://platform.openai.com/account/billing.",
                RateLimit,
            ),
            (429, &groq("minute (TPM)", "try again in 4.77s"), RateLimit),
            (429, &gemini(5, ""), RateLimit),
            (429, &gemini(5, "GenerateRequestsPerMinutePerProjectPerModel-FreeTier"), RateLimit),
            (429, GEMINI, RateLimit),
            (429, "Resource has been exhausted (e.g. check quota).", RateLimit),
            (
                429,
                "This request would exceed the rate limit for your organization of 50,000 input tokens per minute.",
                RateLimit,
            ),
            (429, "Too Many Requests", RateLimit),
            (429, "429 status code (no body)", RateLimit),
            (429, &groq("day (TPD)", "try again in 2m38.016s"), SpentQuota),
            (429, &gemini(20, "GenerateRequestsPerDayPerProjectPerModel-FreeTier"), SpentQuota),
            (429, &gemini(0, ""), SpentQuota),
            (
                429,
                "Rate limit exceeded: free-models-per-day. Add 10 credits to unlock 1000 free model requests per day",
                SpentQuota,
            ),
            (
                429,
                "You exceeded your current quota, please check your plan and billing details. For more information on this error, read the docs: https://platform.openai.com/docs/guides/error-codes/api-errors.",
                SpentQuota,
            ),
            (429, "Rate limit reached. Please try again in 1h12m3s.", SpentQuota),
            (429, "Free usage exceeded, subscribe to Go", SpentQuota),
            (
                413,
                "Request too large for model `llama-3.1-8b-instant` on tokens per minute (TPM): Limit 6000, Requested 6294, please reduce your message size and try again.",
                SpentQuota,
            ),
            (
                400,
                "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing to upgrade or purchase credits.",
                SpentQuota,
            ),
            (
                402,
                "This request requires more credits, or fewer max_tokens. You requested up to 16384 tokens, but can only afford 59.",
                SpentQuota,
            ),
            (402, "Insufficient Balance", SpentQuota),
            (403, "Key limit exceeded (daily limit).", SpentQuota),
            (401, "Insufficient balance. Manage your billing here", SpentQuota),
            (529, "Overloaded", Outage),
            (503, "The model is overloaded. Please try again in 5 seconds.", Outage),
            (500, "Internal server error", Outage),
            (
                400,
                "This model's maximum context length is 200000 tokens. However, your messages resulted in 214672 tokens.",
                Outage,
            ),
        ];
        for &(status, words, cause) in cases {
            for status in [Some(status), None] {
                assert_eq!(
                    Refusal::new(status, words, None).cause(),
                    Some(cause),
                    "{status:?} {words}"
                );
            }
        }
    }

    #[test]
    fn a_401_or_403_is_a_refused_sign_in_though_it_mentions_a_quota() {
        for words in [NO_SCOPE, "Your application needs a quota project with billing enabled."] {
            for status in [401, 403] {
                assert_eq!(Refusal::new(Some(status), words, None).cause(), None, "{words}");
            }
        }
    }

    #[test]
    fn a_pause_of_many_minutes_means_a_spent_quota_unless_the_provider_is_down() {
        let cases = [
            (Some(429), "Slow down", 90, RateLimit),
            (Some(429), "Slow down", 900, SpentQuota),
            (None, "Slow down", 900, SpentQuota),
            (None, "Connection reset", 30, Outage),
            (Some(503), "Come back later", 900, Outage),
            (None, "Provider is overloaded", 900, Outage),
        ];
        for (status, words, seconds, cause) in cases {
            let refusal = Refusal::new(status, words, Some(Duration::from_secs(seconds)));
            assert_eq!(refusal.cause(), Some(cause), "{status:?} {words} {seconds}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_named_pause_is_read_whatever_surrounds_it(
            minutes in 0..600u64, millis in 0..60_000u64, before in "\\PC{0,20}", after in "\\PC{0,20}",
        ) {
            let seconds = millis as f64 / 1000.0;
            let words = format!("{before} Please try again in {minutes}m{seconds}s, {after}");
            let pause = Refusal::new(None, &words, None).pause.unwrap();
            prop_assert!(pause.abs_diff(Duration::from_millis(minutes * 60_000 + millis)).as_micros() < 1);
        }
    }
}
