//! The index of a project's code. It belongs to one checkout, so it always stays in the local data folder.

mod codebase;
mod files;
mod plan;
mod progress;

use std::{path::PathBuf, sync::Arc, time::Duration};

pub(crate) use codebase::Codebase;
pub(crate) use plan::{file_count, is_current};
pub use progress::{IndexProgress, Phase};
use tokio::sync::watch;

use crate::{
    Memory, Project, Result,
    collection::{Collection, Place},
    hash,
};

/// A run of indexing. Dropping this does not stop it.
pub struct Indexing {
    chunks: Arc<Collection>,
    states: watch::Receiver<Result<IndexProgress>>,
}

impl Indexing {
    /// The progress once `phase` is reached or `limit` has passed, whichever is first.
    pub async fn wait(&mut self, phase: Phase, limit: Duration) -> Result<IndexProgress> {
        let reached = self
            .states
            .wait_for(|state| state.as_ref().map_or(true, |progress| progress.phase >= phase));
        drop(tokio::time::timeout(limit, reached).await);
        let progress = self.states.borrow().clone()?;
        let (chunks, unembedded) =
            self.chunks.read(|index| (index.chunk_count(), index.unembedded_count())).await;
        Ok(IndexProgress { chunks, chunks_embedded: chunks - unembedded, ..progress })
    }
}

impl Memory {
    /// Starts to bring the project's index up to date, or joins the run that is under way.
    pub async fn index(&self, project: &Project) -> Result<Indexing> {
        let codebase = self.open_codebase(project).await?;
        Ok(Indexing { chunks: codebase.chunks().clone(), states: codebase.run() })
    }

    /// `None` if the project was never indexed.
    pub(crate) async fn codebase(&self, project: &Project) -> Result<Option<Arc<Codebase>>> {
        if !matches!(tokio::fs::try_exists(self.code_folder(project)).await, Ok(true)) {
            return Ok(None);
        }
        let codebase = self.open_codebase(project).await?;
        codebase.chunks().catch_up().await?;
        Ok(Some(codebase))
    }

    pub(crate) async fn fresh_codebase(&self, project: &Project) -> Result<Option<Arc<Codebase>>> {
        let codebase = self.codebase(project).await?;
        if let Some(codebase) = &codebase {
            codebase.refresh_if_due().await;
        }
        Ok(codebase)
    }

    pub(crate) fn code_folder(&self, project: &Project) -> PathBuf {
        self.settings.data_folder.join("code").join(hash::id(&[&project.root().to_string_lossy()]))
    }

    async fn open_codebase(&self, project: &Project) -> Result<Arc<Codebase>> {
        let mut codebases = self.codebases.lock().await;
        if let Some(codebase) = codebases.get(project.root()) {
            return Ok(codebase.clone());
        }
        let place = self.code_folder(project).display().to_string();
        let chunks = Collection::open(
            &self.connect(&place).await?,
            Place::Code(place),
            self.embedder.clone(),
            self.background.clone(),
        )
        .await?;
        let codebase = Arc::new(Codebase::new(
            project.root().to_owned(),
            self.settings.data_folder.clone(),
            chunks,
            self.background.clone(),
        ));
        codebases.insert(project.root().to_owned(), codebase.clone());
        Ok(codebase)
    }
}
