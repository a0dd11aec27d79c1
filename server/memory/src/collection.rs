//! A table of chunks, a table of their vectors, and the in-memory index that follows both.
//!
//! Vectors are kept apart and keyed by embedder and text. So filling one in never rewrites a note, an edited file
//! keeps the vectors of its unchanged chunks, and processes with different embedders can share a store.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use ocmcp_lance::{Chunk, Database, Table, Vector};
use parking_lot::RwLock;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::{
    Error, Result,
    background::Background,
    blocking,
    embed::{Embedder, Embedding, Model, Urgency},
    index::{Index, Unembedded},
};

pub const NOTES_TABLE: &str = "notes";
/// At this many loose fragments a table is compacted in the background.
const COMPACT_AT: usize = 32;
/// At this many the writer waits for it, since processes may keep being killed before background work ends.
const COMPACT_NOW_AT: usize = 96;
const VECTORS_PER_WRITE: usize = 64;

/// Where a collection is kept, and so what to say when it cannot be used.
pub enum Place {
    Notes(String),
    Code(String),
}

impl Place {
    fn table(&self) -> &'static str {
        match self {
            Self::Notes(_) => NOTES_TABLE,
            Self::Code(_) => "code",
        }
    }

    fn vector_table(&self) -> String {
        format!("{}_vectors", self.table())
    }

    fn failed(&self, error: ocmcp_lance::Error) -> Error {
        match self {
            Self::Notes(store) => Error::store(store, error),
            Self::Code(folder) => Error::derived(folder, error),
        }
    }

    fn vectors_failed(&self, error: ocmcp_lance::Error) -> Error {
        let (Self::Notes(store) | Self::Code(store)) = self;
        Error::derived(&format!("{store}/{}.lance", self.vector_table()), error)
    }
}

pub struct Collection {
    place: Place,
    embedder: Arc<Embedder>,
    background: Background,
    chunks: Arc<Mutex<Table>>,
    vectors: Arc<Mutex<Table>>,
    index: RwLock<Index>,
    filling: Mutex<()>,
    fill_queued: AtomicBool,
    compacting: Arc<Mutex<()>>,
}

impl Collection {
    pub async fn open(
        database: &Database,
        place: Place,
        embedder: Arc<Embedder>,
        background: Background,
    ) -> Result<Arc<Self>> {
        let chunks = database.chunks(place.table()).await.map_err(|error| place.failed(error))?;
        let vectors = database.vectors(&place.vector_table()).await;
        let vectors = vectors.map_err(|error| place.vectors_failed(error))?;
        Ok(Arc::new(Self {
            place,
            embedder,
            background,
            chunks: Arc::new(Mutex::new(chunks)),
            vectors: Arc::new(Mutex::new(vectors)),
            index: RwLock::default(),
            filling: Mutex::default(),
            fill_queued: AtomicBool::new(false),
            compacting: Arc::default(),
        }))
    }

    /// For code that is already off the runtime.
    pub fn index(&self) -> parking_lot::RwLockReadGuard<'_, Index> {
        self.index.read()
    }

    /// The same, ready for ranking.
    pub fn searchable_index(&self) -> parking_lot::RwLockReadGuard<'_, Index> {
        if !self.index().has_keywords() {
            self.index.write().build_keywords();
        }
        self.index()
    }

    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        look: impl FnOnce(&Index) -> T + Send + 'static,
    ) -> T {
        let this = self.clone();
        blocking(move || look(&this.index())).await
    }

    /// Takes in the chunks that other processes have written or deleted.
    pub async fn catch_up(self: &Arc<Self>) -> Result<()> {
        let mut table = self.chunks.clone().lock_owned().await;
        let changes = table.chunk_changes().await.map_err(|error| self.place.failed(error))?;
        if !changes.added.is_empty() || !changes.removed.is_empty() {
            self.apply(table, move |index| {
                index.remove(&changes.removed);
                index.add(changes.added);
            })
            .await;
        }
        Ok(())
    }

    pub async fn catch_up_vectors(self: &Arc<Self>, model: &Model) -> Result<()> {
        let mut table = self.vectors.clone().lock_owned().await;
        let changes = table
            .vector_changes(model.name())
            .await
            .map_err(|error| self.place.vectors_failed(error))?;
        if !changes.added.is_empty() || !changes.removed.is_empty() {
            let salt = model.salt();
            self.apply(table, move |index| {
                index.remove_vectors(changes.removed.iter().map(|key| key ^ salt));
                index.add_vectors(
                    changes
                        .added
                        .into_iter()
                        .map(|row| (row.key ^ salt, Embedding::stored(row.values))),
                );
            })
            .await;
        }
        Ok(())
    }

    pub async fn add(self: &Arc<Self>, chunks: Vec<Chunk>) -> Result<()> {
        let mut table = self.chunks.clone().lock_owned().await;
        table.add_chunks(&chunks).await.map_err(|error| self.place.failed(error))?;
        self.apply(table, move |index| index.add(chunks)).await;
        self.tidy(&self.chunks).await
    }

    pub async fn remove(self: &Arc<Self>, keys: Vec<i64>) -> Result<()> {
        let mut table = self.chunks.clone().lock_owned().await;
        table.delete(&keys).await.map_err(|error| self.place.failed(error))?;
        self.apply(table, move |index| index.remove(&keys)).await;
        self.tidy(&self.chunks).await
    }

    /// Each vector comes with the key of its text.
    pub async fn add_vectors(
        self: &Arc<Self>,
        model: &Model,
        vectors: Vec<(i64, Embedding)>,
    ) -> Result<()> {
        let row = |(key, vector): &(i64, Embedding)| Vector {
            key: key ^ model.salt(),
            embedder: model.name().to_owned(),
            values: vector.values().to_vec(),
        };
        let rows: Vec<Vector> = vectors.iter().map(row).collect();
        let mut table = self.vectors.clone().lock_owned().await;
        table.add_vectors(&rows).await.map_err(|error| self.place.vectors_failed(error))?;
        self.apply(table, move |index| index.add_vectors(vectors)).await;
        self.tidy(&self.vectors).await
    }

    /// Embeds every chunk that has no vector from the current embedder.
    pub async fn fill_vectors(self: &Arc<Self>) -> Result<()> {
        let _turn = self.filling.lock().await;
        self.fill_queued.store(false, Ordering::SeqCst);
        let model = self.background.unless_closing(self.embedder.when_ready()).await?;
        loop {
            self.catch_up_vectors(&model).await?;
            let Unembedded { keys, texts } =
                self.read(|index| index.unembedded(VECTORS_PER_WRITE)).await;
            if keys.is_empty() {
                return Ok(());
            }
            let vectors =
                self.background.unless_closing(model.embed(texts, Urgency::Background)).await?;
            self.add_vectors(&model, keys.into_iter().zip(vectors).collect()).await?;
        }
    }

    pub fn fill_vectors_soon(self: &Arc<Self>) {
        if !self.fill_queued.swap(true, Ordering::SeqCst) {
            let this = self.clone();
            self.background.spawn(async move {
                if let Err(error) = this.fill_vectors().await {
                    tracing::debug!("vectors wait for the next use of memory: {error}");
                }
            });
        }
    }

    /// Holds `table` until the index has the change, even if the caller is cancelled, so changes apply in order.
    async fn apply(
        self: &Arc<Self>,
        table: OwnedMutexGuard<Table>,
        change: impl FnOnce(&mut Index) + Send + 'static,
    ) {
        let this = self.clone();
        blocking(move || {
            change(&mut this.index.write());
            drop(table);
        })
        .await;
    }

    async fn tidy(self: &Arc<Self>, table: &Mutex<Table>) -> Result<()> {
        let loose =
            table.lock().await.loose_fragments().await.map_err(|error| self.place.failed(error))?;
        if loose >= COMPACT_AT
            && let Ok(turn) = self.compacting.clone().try_lock_owned()
        {
            let this = self.clone();
            let compaction = self.background.spawn(async move {
                // Losing a race with another process is normal, and the next write tries again.
                if let Err(error) = this.compact().await {
                    tracing::debug!("compaction was put off: {error}");
                }
                drop(turn);
            });
            if loose >= COMPACT_NOW_AT {
                compaction.await.ok();
            }
        }
        Ok(())
    }

    async fn compact(self: &Arc<Self>) -> Result<()> {
        if let Some(model) = self.embedder.loaded() {
            self.catch_up().await?;
            let unused = self.read(Index::unused_vectors).await;
            let keys: Vec<i64> = unused.iter().map(|key| key ^ model.salt()).collect();
            let mut table = self.vectors.clone().lock_owned().await;
            table.delete(&keys).await.map_err(|error| self.place.vectors_failed(error))?;
            self.apply(table, move |index| index.remove_vectors(unused)).await;
        }
        for table in [&self.chunks, &self.vectors] {
            let compaction = table.lock().await.compact();
            compaction.await.map_err(|error| self.place.failed(error))?;
        }
        Ok(())
    }
}
