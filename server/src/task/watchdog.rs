//! Decides when a worker's turn has gone on in vain. All times count from the start of the turn.

use std::time::Duration;

use super::{contract::Limits, report::TimeoutReason};
use crate::opencode::failures::Cause;

/// A worker that was heard from this recently gets an extension.
const STILL_AT_WORK: Duration = Duration::from_secs(30);
/// Long enough for a per-minute limit to pass.
const LONGEST_PAUSE: Duration = Duration::from_secs(65);

/// What a turn is doing, as far as its limits care.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Doing {
    /// The model should be sending something.
    Generating,
    /// A command runs, a file is being written or the provider has asked for a pause. The hosts say
    /// nothing meanwhile, so silence is no sign of a stall.
    Occupied,
    /// The time that the caller takes to answer is not the worker's.
    Asking,
}

pub struct Watchdog {
    limits: Limits,
    doing: Doing,
    heard_at: Duration,
    deadline: Duration,
    pub extensions: u32,
}

impl Watchdog {
    pub fn new(limits: Limits) -> Self {
        let deadline = Duration::from_millis(limits.timeout_ms);
        Self { limits, doing: Doing::Generating, heard_at: Duration::ZERO, deadline, extensions: 0 }
    }

    pub fn hear(&mut self, now: Duration, doing: Doing) {
        if self.doing == Doing::Asking {
            self.deadline += now - self.heard_at;
        }
        (self.heard_at, self.doing) = (now, doing);
    }

    /// When to call [`Self::ring`], unless something is heard first.
    pub fn alarm(&self) -> Option<Duration> {
        match self.doing {
            Doing::Asking => None,
            Doing::Occupied => Some(self.deadline),
            Doing::Generating => Some(self.deadline.min(self.stalls_at())),
        }
    }

    /// Why the turn must be stopped, or `None` if it was given more time.
    pub fn ring(&mut self, now: Duration) -> Option<TimeoutReason> {
        if self.doing == Doing::Generating && self.stalls_at() <= self.deadline {
            return Some(TimeoutReason::IdleStall);
        }
        let is_at_work = self.doing == Doing::Occupied || now - self.heard_at <= STILL_AT_WORK;
        if !is_at_work || self.extensions == self.limits.max_adaptive_extensions {
            return Some(TimeoutReason::MaxTimeReached);
        }
        self.deadline += Duration::from_millis(self.limits.adaptive_extension_ms);
        self.extensions += 1;
        None
    }

    /// Whether to let the host ask a provider again after `pause`. Left alone, it goes on for up to an hour.
    pub fn waits_out(
        &self,
        cause: Cause,
        refusals: u32,
        pause: Duration,
        has_fallback: bool,
    ) -> bool {
        let is_worth_a_try = refusals < self.limits.retries_per_model && pause <= LONGEST_PAUSE;
        match cause {
            Cause::SpentQuota => false,
            Cause::RateLimit if !has_fallback => self.heard_at + pause < self.deadline,
            Cause::RateLimit | Cause::Outage => is_worth_a_try,
        }
    }

    fn stalls_at(&self) -> Duration {
        self.heard_at + Duration::from_millis(self.limits.idle_timeout_ms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        retries_per_model: 3,
        max_heal_retries: 0,
        timeout_ms: 300_000,
        idle_timeout_ms: 90_000,
        adaptive_extension_ms: 60_000,
        max_adaptive_extensions: 2,
        model_cache_ttl_seconds: 0,
    };

    #[test]
    fn a_turn_is_stopped_only_when_it_is_silent_for_no_reason_or_out_of_time() {
        use {Doing::*, TimeoutReason::*};
        for (heard, stopped_at, reason) in [
            (&[][..], 90, IdleStall),
            (&[(10, Occupied), (110, Generating)], 200, IdleStall),
            (&[(10, Occupied)], 420, MaxTimeReached),
            (&[(10, Occupied), (290, Generating)], 360, MaxTimeReached),
            (&[(10, Asking), (1010, Occupied)], 1420, MaxTimeReached),
        ] {
            let mut watchdog = Watchdog::new(LIMITS);
            for &(second, doing) in heard {
                let now = Duration::from_secs(second);
                assert!(watchdog.alarm().is_none_or(|alarm| alarm > now), "{heard:?}");
                watchdog.hear(now, doing);
            }
            let stop = std::iter::repeat_with(|| {
                let now = watchdog.alarm().unwrap();
                watchdog.ring(now).map(|reason| (now.as_secs(), reason))
            });
            assert_eq!(stop.flatten().next(), Some((stopped_at, reason)), "{heard:?}");
        }
    }

    #[test]
    fn a_refusal_is_waited_out_while_that_is_the_best_to_be_had() {
        use Cause::*;
        for (cause, refusals, pause, has_fallback, waits) in [
            (RateLimit, 1, 8, true, true),
            (RateLimit, 3, 8, true, false),
            (RateLimit, 1, 120, true, false),
            (RateLimit, 9, 120, false, true),
            (RateLimit, 1, 400, false, false),
            (SpentQuota, 1, 1, false, false),
            (Outage, 2, 4, false, true),
            (Outage, 3, 4, false, false),
            (Outage, 1, 3600, false, false),
        ] {
            let pause = Duration::from_secs(pause);
            let decided = Watchdog::new(LIMITS).waits_out(cause, refusals, pause, has_fallback);
            assert_eq!(decided, waits, "{cause:?} {refusals} {pause:?} {has_fallback}");
        }
    }
}
