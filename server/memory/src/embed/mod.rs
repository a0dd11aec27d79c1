//! Turns text into vectors, with a model that is loaded on first use and may be missing.

mod download;
mod minilm;
mod model;
mod ollama;
mod urgency;
mod vector;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

pub use model::Model;
pub use ollama::{Ollama, OllamaModel, OllamaStatus};
use serde::Serialize;
use tokio::sync::watch;
pub use urgency::Urgency;
pub use vector::Embedding;

use crate::{Error, Result, Settings};

const RETRY_AFTER: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum EmbedderStatus {
    NotLoaded,
    Downloading { bytes: u64, total: u64 },
    Ready { name: String },
    Unavailable { reason: String },
}

pub struct Embedder {
    settings: Settings,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    model: Option<Arc<Model>>,
    loading: bool,
    downloaded: Option<u64>,
    /// Kept during the next attempt, so that callers need not wait for that to fail too.
    failure: Option<(Instant, Error)>,
}

impl State {
    /// `None` while the outcome is a moment away.
    fn outcome(&self) -> Option<Result<Arc<Model>>> {
        match (&self.model, self.downloaded, &self.failure) {
            (Some(model), ..) => Some(Ok(model.clone())),
            (_, Some(0) | None, Some((_, error))) => Some(Err(error.clone())),
            (_, Some(bytes), _) => {
                Some(Err(Error::ModelDownloading { percent: bytes * 100 / download::TOTAL_BYTES }))
            }
            (None, None, None) => None,
        }
    }
}

impl Embedder {
    pub fn new(settings: Settings) -> Self {
        Self { settings, state: watch::Sender::default() }
    }

    pub fn status(&self) -> EmbedderStatus {
        let state = self.state.borrow();
        match state.outcome() {
            None => EmbedderStatus::NotLoaded,
            Some(Ok(model)) => EmbedderStatus::Ready { name: model.name().to_owned() },
            Some(Err(Error::ModelDownloading { .. })) => EmbedderStatus::Downloading {
                bytes: state.downloaded.unwrap_or(0),
                total: download::TOTAL_BYTES,
            },
            Some(Err(error)) => EmbedderStatus::Unavailable { reason: error.in_full() },
        }
    }

    pub fn loaded(&self) -> Option<Arc<Model>> {
        self.state.borrow().model.clone()
    }

    /// Waits for the model to load, but not to download.
    pub async fn if_at_hand(self: &Arc<Self>) -> Result<Arc<Model>> {
        self.outcome_when(|_| true).await
    }

    pub async fn when_ready(self: &Arc<Self>) -> Result<Arc<Model>> {
        self.outcome_when(|state| !state.loading).await
    }

    async fn outcome_when(self: &Arc<Self>, settled: fn(&State) -> bool) -> Result<Arc<Model>> {
        self.start_loading();
        let mut states = self.state.subscribe();
        loop {
            if let Some(outcome) = Some(states.borrow_and_update())
                .filter(|state| settled(state))
                .and_then(|state| state.outcome())
            {
                return outcome;
            }
            states.changed().await.expect("self holds the sender");
        }
    }

    fn start_loading(self: &Arc<Self>) {
        let start = self.state.send_if_modified(|state| {
            let resting = state.failure.as_ref().is_some_and(|(at, _)| at.elapsed() < RETRY_AFTER);
            let start = state.model.is_none() && !state.loading && !resting;
            state.loading |= start;
            start
        });
        if start {
            let this = self.clone();
            tokio::spawn(async move {
                let progress =
                    |bytes| this.state.send_modify(|state| state.downloaded = Some(bytes));
                let state = match Model::load(&this.settings, &progress).await {
                    Ok(model) => State { model: Some(Arc::new(model)), ..State::default() },
                    Err(error) => {
                        State { failure: Some((Instant::now(), error)), ..State::default() }
                    }
                };
                this.state.send_replace(state);
            });
        }
    }
}
