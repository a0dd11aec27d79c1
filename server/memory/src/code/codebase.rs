//! Keeps one project's index in step with its files.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use ocmcp_lance::Chunk;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::{
    IndexProgress, Phase,
    files::{self, File},
    plan::{self, Plan},
};
use crate::{Error, Result, background::Background, blocking, collection::Collection};

/// A search looks for new files if the last look is older than this.
const RESCAN_AFTER: Duration = Duration::from_secs(2);
/// How long a search waits for that look before it answers from what is indexed.
const RESCAN_WAIT: Duration = Duration::from_millis(300);
/// The same, when a file that it wanted to show has changed.
const STALE_HIT_WAIT: Duration = Duration::from_secs(2);
/// Files are written in batches of about this much work, so searches find them early and the process can exit.
const BATCH_TIME: Duration = Duration::from_millis(300);

type Report<'a> = &'a (dyn Fn(&IndexProgress) + Sync);

pub struct Codebase {
    root: PathBuf,
    own_data: PathBuf,
    chunks: Arc<Collection>,
    background: Background,
    scanning: Arc<tokio::sync::Mutex<()>>,
    last_scan: Mutex<Option<Instant>>,
    /// The stamps of files that gave no chunk, so that they are not read again.
    without_chunks: Mutex<HashMap<String, String>>,
    latest_run: Mutex<Option<watch::Receiver<Result<IndexProgress>>>>,
}

impl Codebase {
    pub fn new(
        root: PathBuf,
        own_data: PathBuf,
        chunks: Arc<Collection>,
        background: Background,
    ) -> Self {
        let (scanning, last_scan, without_chunks, latest_run) = Default::default();
        Self { root, own_data, chunks, background, scanning, last_scan, without_chunks, latest_run }
    }

    pub fn chunks(&self) -> &Arc<Collection> {
        &self.chunks
    }

    /// Joins a run that is still reading. Any other may have missed a change, so a new one starts; they share the
    /// work of embedding.
    pub fn run(self: &Arc<Self>) -> watch::Receiver<Result<IndexProgress>> {
        let mut latest = self.latest_run.lock();
        let is_reading = |run: &&watch::Receiver<Result<IndexProgress>>| {
            run.borrow().as_ref().is_ok_and(|progress| progress.phase == Phase::Reading)
                && run.has_changed().is_ok()
        };
        if let Some(run) = latest.as_ref().filter(is_reading) {
            return run.clone();
        }
        let (states, run) = watch::channel(Ok(IndexProgress::default()));
        let this = self.clone();
        self.background.spawn(async move {
            let outcome = this
                .scan_and_embed(&|progress| drop(states.send_replace(Ok(progress.clone()))))
                .await;
            drop(states.send_replace(outcome));
        });
        latest.insert(run).clone()
    }

    pub async fn refresh_if_due(self: &Arc<Self>) {
        let due = self.last_scan.lock().is_none_or(|last| last.elapsed() > RESCAN_AFTER);
        if due && let Ok(turn) = self.scanning.clone().try_lock_owned() {
            self.refresh(turn, RESCAN_WAIT).await;
        }
    }

    pub async fn refresh_now(self: &Arc<Self>) {
        if let Ok(turn) =
            tokio::time::timeout(RESCAN_WAIT, self.scanning.clone().lock_owned()).await
        {
            self.refresh(turn, STALE_HIT_WAIT).await;
        }
    }

    /// How many files are new, changed or gone since they were indexed.
    pub async fn stale_files(self: &Arc<Self>) -> Result<usize> {
        let (plan, root) = (self.plan().await?, self.root.clone());
        let has_text = move |file: &&File| {
            files::read_text(&root.join(&file.path)).is_some_and(|text| !text.trim().is_empty())
        };
        Ok(blocking(move || plan.removed_files + plan.to_read.iter().filter(has_text).count())
            .await)
    }

    async fn refresh(self: &Arc<Self>, turn: tokio::sync::OwnedMutexGuard<()>, wait: Duration) {
        let this = self.clone();
        let scan = self.background.spawn(async move {
            match this.scan(&|_| ()).await {
                Ok(progress) if progress.files_changed > 0 => this.chunks.fill_vectors_soon(),
                Ok(_) | Err(Error::Closing) => {}
                Err(error) => tracing::warn!("the code index was not refreshed: {error}"),
            }
            drop(turn);
        });
        drop(tokio::time::timeout(wait, scan).await);
    }

    async fn scan_and_embed(self: &Arc<Self>, report: Report<'_>) -> Result<IndexProgress> {
        let turn = self.scanning.lock().await;
        let progress = IndexProgress { phase: Phase::Embedding, ..self.scan(report).await? };
        drop(turn);
        report(&progress);
        let keyword_only = match self.chunks.fill_vectors().await {
            Ok(()) => None,
            Err(error @ (Error::Store { .. } | Error::NewerStore { .. } | Error::Closing)) => {
                return Err(error);
            }
            Err(no_embedder) => Some(no_embedder.in_full()),
        };
        Ok(IndexProgress { phase: Phase::Completed, keyword_only, ..progress })
    }

    /// The caller holds `scanning`.
    async fn scan(self: &Arc<Self>, report: Report<'_>) -> Result<IndexProgress> {
        *self.last_scan.lock() = Some(Instant::now());
        self.chunks.catch_up().await?;
        let Plan { files, mut to_read, map, outdated, removed_files } = self.plan().await?;
        let mut progress = IndexProgress {
            files,
            files_changed: to_read.len(),
            files_removed: removed_files,
            ..Default::default()
        };
        report(&progress);
        let mut map = Some(map).filter(|map| !map.is_empty());
        while !to_read.is_empty() || map.is_some() {
            let (this, mut batch) = (self.clone(), map.take().unwrap_or_default());
            let read = blocking(move || {
                this.read_batch(&mut to_read, &mut batch);
                Ok((to_read, batch))
            });
            (to_read, batch) = self.background.unless_closing(read).await?;
            self.chunks.add(batch).await?;
            progress.files_read = progress.files_changed - to_read.len();
            report(&progress);
        }
        // After the new chunks are in, or a compaction would drop the vectors that they can reuse.
        if !outdated.is_empty() {
            self.chunks.remove(outdated).await?;
        }
        *self.last_scan.lock() = Some(Instant::now());
        let indexed = self.chunks.read(plan::file_count).await;
        Ok(IndexProgress { files_skipped: files.saturating_sub(indexed), ..progress })
    }

    async fn plan(self: &Arc<Self>) -> Result<Plan> {
        let this = self.clone();
        blocking(move || {
            let tree = files::walk(&this.root, &this.own_data)?;
            Ok(plan::plan(tree, &this.chunks.index(), &this.without_chunks.lock()))
        })
        .await
    }

    /// All chunks of a file go into one batch, so a file is indexed wholly or not at all.
    fn read_batch(&self, to_read: &mut Vec<File>, batch: &mut Vec<Chunk>) {
        let started = Instant::now();
        while started.elapsed() < BATCH_TIME
            && let Some(file) = to_read.pop()
        {
            let chunks = plan::read_chunks(&self.root, &file);
            if chunks.is_empty() {
                self.without_chunks.lock().insert(file.path, file.stamp);
            }
            batch.extend(chunks);
        }
    }
}
