//! The handle to all of memory, and what it opens on first use.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use ocmcp_lance::Database;
use tokio::sync::{Mutex, OnceCell};

use crate::{
    EmbedderStatus, Error, Project, Result, Settings,
    background::Background,
    blocking,
    code::Codebase,
    collection::{Collection, NOTES_TABLE, Place},
    embed::Embedder,
};

/// Where open-code-as-mcp keeps its table in a project, and the table's name.
pub(crate) const LEGACY_PLACE: &str = ".data/vectors";
pub(crate) const LEGACY_TABLE: &str = "memories.lance";
/// Spares a burst of calls from running git each time.
const PROJECT_CACHE_TIME: Duration = Duration::from_secs(10);

/// Notes and indexed code. Making one touches neither disk nor network.
pub struct Memory {
    pub(crate) settings: Settings,
    pub(crate) embedder: Arc<Embedder>,
    pub(crate) background: Background,
    pub(crate) codebases: Mutex<HashMap<PathBuf, Arc<Codebase>>>,
    /// The projects for which this process has looked for a store of open-code-as-mcp.
    pub(crate) legacy_checked: Mutex<HashSet<PathBuf>>,
    notes: OnceCell<Arc<Collection>>,
    projects: parking_lot::Mutex<HashMap<PathBuf, (Instant, Project)>>,
}

impl Memory {
    pub fn new(settings: Settings) -> Self {
        Self {
            embedder: Arc::new(Embedder::new(settings.clone())),
            settings,
            background: Background::default(),
            codebases: Mutex::default(),
            legacy_checked: Mutex::default(),
            notes: OnceCell::new(),
            projects: parking_lot::Mutex::default(),
        }
    }

    /// The project that `folder` lies in.
    pub async fn project(&self, folder: &Path) -> Result<Project> {
        {
            let mut projects = self.projects.lock();
            projects.retain(|_, (located, _)| located.elapsed() < PROJECT_CACHE_TIME);
            if let Some((_, project)) = projects.get(folder) {
                return Ok(project.clone());
            }
        }
        let owned = folder.to_owned();
        let project = blocking(move || Project::locate(&owned)).await?;
        self.projects.lock().insert(folder.to_owned(), (Instant::now(), project.clone()));
        Ok(project)
    }

    /// Where the notes are kept.
    pub fn store_place(&self) -> String {
        self.settings
            .store
            .clone()
            .unwrap_or_else(|| self.settings.data_folder.join("notes").display().to_string())
    }

    /// Starts nothing. Poll it to show the progress of a download.
    pub fn embedder_status(&self) -> EmbedderStatus {
        self.embedder.status()
    }

    /// Loads the embedder, waiting for a download if one is needed. Other calls never wait for a download.
    pub async fn load_embedder(&self) -> Result<()> {
        self.embedder.when_ready().await.map(drop)
    }

    /// Returns when every note has a vector. That happens by itself in a process that keeps running.
    pub async fn embed_notes(&self) -> Result<()> {
        self.note_store(None).await?.fill_vectors().await
    }

    /// How many passages of notes have no vector. `None` until the embedder is loaded.
    pub async fn pending_note_vectors(&self) -> Result<Option<usize>> {
        self.pending_vectors(self.note_store(None).await?).await
    }

    /// Stops background work at its next step and waits for that. Call it before the runtime is dropped.
    pub async fn close(&self) {
        self.background.close().await;
    }

    /// Whether there is a store, or a table of open-code-as-mcp that `folder` may get notes from.
    pub(crate) async fn has_note_store(&self, folder: &Path) -> Result<bool> {
        let place = self.store_place();
        let is_local = !place.contains("://");
        let old_stores = folder.ancestors().map(|above| above.join(LEGACY_PLACE));
        let mut tables: Vec<_> = old_stores.map(|store| store.join(LEGACY_TABLE)).collect();
        if is_local {
            let names = [&format!("{NOTES_TABLE}.lance"), LEGACY_TABLE];
            tables.extend(names.map(|name| Path::new(&place).join(name)));
        }
        if self.notes.initialized()
            || blocking(move || tables.iter().any(|table| table.exists())).await
        {
            return Ok(true);
        }
        // Connecting to a folder would create it.
        if is_local {
            return Ok(false);
        }
        let database = self.connect(&place).await?;
        database.has_table(NOTES_TABLE).await.map_err(|error| Error::store(&place, error))
    }

    /// The notes of all projects, up to date, with any that open-code-as-mcp left for `project`.
    pub(crate) async fn note_store(&self, project: Option<&Project>) -> Result<&Arc<Collection>> {
        let open = || async {
            let place = self.store_place();
            Collection::open(
                &self.connect(&place).await?,
                Place::Notes(place),
                self.embedder.clone(),
                self.background.clone(),
            )
            .await
        };
        let notes = self.notes.get_or_try_init(open).await?;
        notes.catch_up().await?;
        if let Some(project) = project {
            self.import_legacy(notes, project).await?;
        }
        Ok(notes)
    }

    pub(crate) async fn connect(&self, place: &str) -> Result<Database> {
        let scheme = place.split_once("://").map(|(scheme, _)| scheme);
        if scheme.is_some_and(|scheme| scheme != "s3" || !cfg!(feature = "s3")) {
            return Err(Error::UnsupportedStore(place.to_owned()));
        }
        Database::connect(place).await.map_err(|error| Error::store(place, error))
    }
}
