//! A point at which the model or the proxy waits for the test.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::watch;

use crate::eventually;

/// Starts closed, and stays open once opened. Clones are the same gate.
#[derive(Clone, Default)]
pub struct Gate {
    is_open: watch::Sender<bool>,
    arrivals: Arc<AtomicUsize>,
}

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn open(&self) {
        self.is_open.send_replace(true);
    }

    /// How many requests have reached the gate.
    pub fn arrivals(&self) -> usize {
        self.arrivals.load(Ordering::SeqCst)
    }

    #[track_caller]
    pub fn wait_until_reached(&self) {
        self.wait_for_arrivals(1);
    }

    #[track_caller]
    pub fn wait_for_arrivals(&self, count: usize) {
        eventually(&format!("{count} request(s) at the gate"), || self.arrivals() >= count);
    }

    pub(crate) async fn pass(&self) {
        self.arrivals.fetch_add(1, Ordering::SeqCst);
        self.is_open.subscribe().wait_for(|is_open| *is_open).await.expect("we hold the sender");
    }
}
