//! Work that outlives the call that started it.

use tokio::{sync::watch, task::JoinHandle};

use crate::{Error, Result};

/// Tasks are asked to stop, never aborted: LanceDB panics if its runtime goes away in the middle of a read.
#[derive(Clone, Default)]
pub struct Background {
    /// Each running task holds a receiver.
    closing: watch::Sender<bool>,
}

impl Background {
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
        let running = self.closing.subscribe();
        tokio::spawn(async move {
            work.await;
            drop(running);
        })
    }

    /// For the slow steps between two uses of the store, which are safe to abandon.
    pub async fn unless_closing<T>(&self, step: impl Future<Output = Result<T>>) -> Result<T> {
        let mut closing = self.closing.subscribe();
        tokio::select! {
            biased;
            _ = closing.wait_for(|&closing| closing) => Err(Error::Closing),
            outcome = step => outcome,
        }
    }

    pub async fn close(&self) {
        self.closing.send_replace(true);
        self.closing.closed().await;
    }
}
