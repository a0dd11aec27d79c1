//! Counts and health, for a dashboard or a doctor.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Serialize;

use crate::{EmbedderStatus, Memory, Project, Result, blocking, index::Index, notes};

#[derive(Clone, Debug, Serialize)]
pub struct NoteStats {
    pub place: String,
    /// `None` for an S3 store.
    pub bytes: Option<u64>,
    pub embedder: EmbedderStatus,
    pub notes: usize,
    pub by_category: BTreeMap<String, usize>,
    pub by_project: Vec<ProjectCount>,
    /// `None` until the embedder is loaded.
    pub pending_vectors: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ProjectCount {
    /// `global`, or a [`Project::scope`].
    pub scope: String,
    pub name: String,
    pub notes: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct CodeStats {
    pub bytes: u64,
    pub files: usize,
    pub chunks: usize,
    /// Files that are new, changed or gone since the last search or run of indexing.
    pub stale_files: usize,
    /// `None` until the embedder is loaded.
    pub pending_vectors: Option<usize>,
}

impl Memory {
    /// Covers the notes of all projects. It loads no model.
    pub async fn note_stats(&self) -> Result<NoteStats> {
        let notes = self.note_store(None).await?;
        let (by_category, by_project) = notes.read(count_notes).await;
        let place = self.store_place();
        Ok(NoteStats {
            bytes: if place.contains("://") {
                None
            } else {
                Some(folder_bytes(place.clone().into()).await)
            },
            place,
            embedder: self.embedder_status(),
            notes: by_category.values().sum(),
            by_category,
            by_project,
            pending_vectors: self.pending_vectors(notes).await?,
        })
    }

    /// `None` if the project was never indexed.
    pub async fn code_stats(&self, project: &Project) -> Result<Option<CodeStats>> {
        let Some(codebase) = self.codebase(project).await? else { return Ok(None) };
        let (files, chunks) = codebase
            .chunks()
            .read(|index| (crate::code::file_count(index), index.chunk_count()))
            .await;
        Ok(Some(CodeStats {
            bytes: folder_bytes(self.code_folder(project)).await,
            files,
            chunks,
            stale_files: codebase.stale_files().await?,
            pending_vectors: self.pending_vectors(codebase.chunks()).await?,
        }))
    }

    pub(crate) async fn pending_vectors(
        &self,
        chunks: &std::sync::Arc<crate::collection::Collection>,
    ) -> Result<Option<usize>> {
        let Some(model) = self.embedder.loaded() else { return Ok(None) };
        chunks.catch_up_vectors(&model).await?;
        Ok(Some(chunks.read(Index::unembedded_count).await))
    }
}

fn count_notes(index: &Index) -> (BTreeMap<String, usize>, Vec<ProjectCount>) {
    let (mut categories, mut projects) = (BTreeMap::new(), BTreeMap::new());
    for head in notes::heads(index, None) {
        *categories.entry(head.category.clone()).or_default() += 1;
        let first =
            || ProjectCount { scope: head.scope.clone(), name: head.project.clone(), notes: 0 };
        projects.entry(&head.scope).or_insert_with(first).notes += 1;
    }
    (categories, projects.into_values().collect())
}

async fn folder_bytes(folder: PathBuf) -> u64 {
    blocking(move || {
        let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
        entries
            .filter_map(|entry| entry.metadata().ok())
            .filter(|found| found.is_file())
            .map(|file| file.len())
            .sum()
    })
    .await
}
