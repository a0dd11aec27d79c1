//! Fair timings of several contenders.

use std::time::{Duration, Instant};

pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let result = work();
    let time = start.elapsed();
    drop(result);
    time
}

/// The median time of each contender. They take turns in changing order, so that a drifting
/// machine treats all alike, and a first round is not counted.
pub fn medians<const N: usize>(
    rounds: usize,
    contenders: [&dyn Fn() -> Duration; N],
) -> [Duration; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for round in 0..=rounds {
        for turn in (0..N).map(|offset| (round + offset) % N) {
            let time = contenders[turn]();
            times[turn].extend((round > 0).then_some(time));
        }
    }
    times.map(median)
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
