//! Project memory: notes and code, found by keyword and by meaning. Start at [`Memory`].
//!
//! LanceDB holds the rows. Each process searches its own in-memory index of them, which it brings up to the table's
//! version before every operation.

mod background;
mod chunk;
mod code;
mod collection;
mod embed;
mod error;
mod hash;
mod index;
pub mod limits;
mod memory;
mod notes;
mod project;
mod search;
mod settings;
mod stats;

pub use code::{IndexProgress, Indexing, Phase};
pub use embed::{EmbedderStatus, Ollama, OllamaModel, OllamaStatus};
pub use error::{Error, Result, root_cause};
pub use memory::Memory;
pub use notes::{CloseNote, Imported, Learned, NewNote, Note, Scope};
pub use project::Project;
pub use search::{Found, Hit, Place, Search, Within};
pub use settings::{EmbedderChoice, Settings};
pub use stats::{CodeStats, NoteStats, ProjectCount};

/// Runs disk or processor work off the async runtime.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop this task.
        Err(_) => std::future::pending().await,
    }
}
