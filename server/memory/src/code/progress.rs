//! How far a run of indexing has come.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Reading,
    /// Keyword search covers every file, and vectors are being filled in.
    Embedding,
    Completed,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct IndexProgress {
    pub phase: Phase,
    /// The files of the project, less the ignored and secret ones.
    pub files: usize,
    /// How many of them are new or changed, and how many of those have been read.
    pub files_changed: usize,
    pub files_read: usize,
    pub files_removed: usize,
    /// Binary, empty or too large, or holding a private key.
    pub files_skipped: usize,
    pub chunks: usize,
    pub chunks_embedded: usize,
    /// Why the run completed without vectors, if so.
    pub keyword_only: Option<String>,
}

impl IndexProgress {
    /// What is being done, how much of it is done, and how much there is.
    pub fn step(&self) -> (&'static str, usize, usize) {
        match self.phase {
            Phase::Reading => ("reading files", self.files_read, self.files_changed),
            _ => ("embedding chunks", self.chunks_embedded, self.chunks),
        }
    }
}
