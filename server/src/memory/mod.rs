//! Project memory as the server uses it: the store, and what is built on its answers.

mod brief;
mod context7;
mod excerpts;
mod manifests;
mod prose;
mod refine;
mod rewrite;
mod setup;
mod technologies;

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
    time::Duration,
};

pub use context7::{Context7, LookupRules};
use ocmcp_memory::{Indexing, Project};
pub use refine::Refinement;
use rewrite::Rewriter;
use tokio::{sync::OnceCell, time::timeout};

use crate::{
    error::{Code, Result},
    private,
    settings::{Settings, expand_home},
};

/// After this, calls go on by keyword while the download continues.
const FIRST_WAIT_FOR_MODEL: Duration = Duration::from_secs(15);
const FIRST_WAIT_FOR_VECTORS: Duration = Duration::from_secs(2);
/// Clients kill a server about two seconds after asking it to end.
const TIME_TO_CLOSE: Duration = Duration::from_secs(1);

pub struct Memory {
    /// Notes and code. A remote store can take minutes to fail, so call it through `in_time`.
    pub store: ocmcp_memory::Memory,
    pub context7: Context7,
    rewriter: Rewriter,
    data_folder: PathBuf,
    time_limit: Duration,
    warmed_up: OnceCell<()>,
}

#[derive(Default)]
pub struct OnFirstUse(OnceLock<Result<Memory>>);

impl OnFirstUse {
    /// Checks memory's settings. It touches neither disk nor network.
    pub fn get(&self, settings: &Settings) -> Result<&Memory> {
        self.0.get_or_init(|| Memory::new(settings)).as_ref().map_err(Clone::clone)
    }

    pub async fn close(&self) {
        if let Some(Ok(memory)) = self.0.get() {
            _ = timeout(TIME_TO_CLOSE, memory.store.close()).await;
        }
    }
}

impl Memory {
    /// The project that `folder` lies in, with the user's data folder ready for it.
    pub async fn project(&self, folder: &Path) -> Result<Project> {
        let project = self.store.project(folder).await.map_err(|error| match error {
            ocmcp_memory::Error::Path { path, cause } => {
                Code::CwdNotExists.error(format!("Cannot use {}: {cause}.", path.display()))
            }
            other => other.into(),
        })?;
        private::create_folder(&self.data_folder).map_err(|error| {
            Code::StoreUnavailable
                .error(format!("Cannot create {}: {error}.", self.data_folder.display()))
                .next("Set OCMCP_DATA_DIR to a folder that you may write to.")
        })?;
        Ok(project)
    }

    /// The project to index for a `path` given from `folder`. Without git, a part of a project would count as another.
    pub async fn project_at(&self, folder: &Path, path: Option<&str>) -> Result<Project> {
        let named = self.project(&folder.join(expand_home(path.unwrap_or_default()))).await?;
        let is_part_of = |outer: &Project| {
            !outer.is_home_or_root()
                && named.root().starts_with(outer.root())
                && !named.root().join(".git").exists()
        };
        Ok(self.project(folder).await.ok().filter(is_part_of).unwrap_or(named))
    }

    /// Once in a process, gives the model and missing vectors a while, so that the first answer is
    /// as good as later ones. The call that follows reports whatever fails here.
    pub async fn warm_up(&self, project: &Project) {
        let warm_up = async || {
            // The second also imports what open-code-as-mcp left.
            let loaded = tokio::join!(
                timeout(FIRST_WAIT_FOR_MODEL, self.store.load_embedder()),
                timeout(FIRST_WAIT_FOR_VECTORS, self.store.has_notes(project.root()))
            );
            if let (Ok(Ok(())), Ok(Ok(true))) = loaded {
                _ = timeout(FIRST_WAIT_FOR_VECTORS, self.store.embed_notes()).await;
            }
        };
        self.warmed_up.get_or_init(warm_up).await;
    }

    /// Starts to index the project, or joins the run that is under way.
    pub async fn index(&self, project: &Project) -> Result<Indexing> {
        require_project(project)?;
        self.in_time(self.store.index(project)).await
    }

    pub async fn in_time<T>(
        &self,
        work: impl Future<Output = ocmcp_memory::Result<T>>,
    ) -> Result<T> {
        self.within(self.time_limit, work).await
    }

    async fn within<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = ocmcp_memory::Result<T>>,
    ) -> Result<T> {
        let too_slow = |_| {
            let place = self.store.store_place();
            Code::StoreUnavailable
                .error(format!("The memory store at {place} did not answer within {limit:?}."))
                .next("Check that it is reachable, or raise OCMCP_MEMORY_TIMEOUT_MS. It is safe to call again.")
        };
        Ok(timeout(limit, work).await.map_err(too_slow)??)
    }
}

pub fn require_project(project: &Project) -> Result<()> {
    if project.is_home_or_root() {
        let why =
            format!("{} is the home or root folder, not a project.", project.root().display());
        return Err(Code::InvalidArgument.error(why).next(
            "Give the project's path as `directory`; for a note, `scope: global` also works.",
        ));
    }
    Ok(())
}

pub fn in_words(embedder: &ocmcp_memory::EmbedderStatus) -> String {
    use ocmcp_memory::EmbedderStatus::*;
    match embedder {
        NotLoaded => "not loaded yet".into(),
        Downloading { bytes, total } => {
            format!("downloading, {} of {} MB", bytes >> 20, total >> 20)
        }
        Ready { name } => name.clone(),
        Unavailable { reason } => reason.clone(),
    }
}
