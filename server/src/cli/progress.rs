//! A spinner for a call that takes a while.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::tools::Call;

/// Shows what the call is doing, on a terminal only.
pub async fn with_progress<T>(call: &Call, work: impl Future<Output = T>) -> T {
    let spinner = ProgressBar::new_spinner().with_style(
        ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("a valid template"),
    );
    let mut ticks = tokio::time::interval_at(
        tokio::time::Instant::now() + Duration::from_millis(200),
        Duration::from_millis(100),
    );
    tokio::pin!(work);
    loop {
        tokio::select! {
            done = &mut work => {
                spinner.finish_and_clear();
                return done;
            }
            _ = ticks.tick() => {
                spinner.set_message(call.progress.borrow().clone());
                spinner.tick();
            }
        }
    }
}
