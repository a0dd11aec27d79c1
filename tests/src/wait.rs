//! Waiting with a time limit.

use std::thread;
use std::time::{Duration, Instant};

/// The limit of every wait. Generous, because it only has to turn a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Waits until the condition holds, and fails naming `what` if it never does.
#[track_caller]
pub fn eventually(what: &str, condition: impl FnMut() -> bool) {
    assert!(holds_within(PATIENCE, condition), "waited {PATIENCE:?} in vain for: {what}");
}

pub(crate) fn holds_within(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > limit {
            return false;
        }
        // Quick at first, then gentle: a condition may be a request to a host.
        thread::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(50)),
        );
    }
    true
}
