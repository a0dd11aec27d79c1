//! A table of immutable keyed rows, and how a reader keeps a copy of it in step.

use std::collections::{HashMap, HashSet};

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_schema::{Field, Schema, SchemaRef};
use futures::{FutureExt, TryStreamExt};
use lance::dataset::{CommitBuilder, InsertBuilder};
use lancedb::{
    query::{ExecutableQuery, QueryBase, Select},
    table::{CompactionOptions, Duration, OptimizeAction},
};

use crate::{Chunk, Error, Pending, Vector, records::column};

/// The version of the stored format. Each table carries it in its schema.
pub const FORMAT: u32 = 1;
const FORMAT_KEY: &str = "ocmcp.format";
/// Full fragments are left alone, which bounds the work of one compaction.
const FRAGMENT_ROWS: usize = 4096;
/// Long enough for any other process to finish reading an old version.
const KEEP_VERSIONS_SECONDS: i64 = 60;
/// Past this many new rows, reading the whole table is cheaper than a filter.
const MOST_KEYS_IN_FILTER: usize = 512;

/// What a table has gained and lost since its handle last looked.
#[derive(Debug)]
pub struct Changes<Row> {
    pub added: Vec<Row>,
    pub removed: Vec<i64>,
}

/// A handle that remembers which rows its owner has seen. The owner applies its own writes itself.
pub struct Table {
    table: lancedb::Table,
    schema: SchemaRef,
    seen_version: u64,
    seen_keys: HashSet<i64>,
}

impl Table {
    pub(crate) async fn open(
        database: &lancedb::Connection,
        name: &str,
        fields: Vec<Field>,
    ) -> Result<Self, Error> {
        let table = match unless_garbled(database.open_table(name).execute()).await? {
            Err(lancedb::Error::TableNotFound { .. }) => create(database, name, fields).await?,
            opened => opened?,
        };
        let schema = table.schema().await?;
        check_format(&schema)?;
        Ok(Self { table, schema, seen_version: 0, seen_keys: HashSet::new() })
    }

    pub fn chunk_changes(&mut self) -> Pending<'_, Changes<Chunk>> {
        self.changes(None, Chunk::decode, |row| row.key).boxed()
    }

    /// Only the vectors of `embedder` are ever seen.
    pub fn vector_changes<'a>(&'a mut self, embedder: &str) -> Pending<'a, Changes<Vector>> {
        let filter = format!("embedder = '{}'", embedder.replace('\'', "''"));
        self.changes(Some(filter), Vector::decode, |row| row.key).boxed()
    }

    pub fn add_chunks<'a>(&'a mut self, rows: &[Chunk]) -> Pending<'a, ()> {
        self.add(Chunk::encode(rows), rows.iter().map(|row| row.key).collect()).boxed()
    }

    pub fn add_vectors<'a>(&'a mut self, rows: &[Vector]) -> Pending<'a, ()> {
        self.add(Vector::encode(rows), rows.iter().map(|row| row.key).collect()).boxed()
    }

    pub fn delete<'a>(&'a mut self, keys: &'a [i64]) -> Pending<'a, ()> {
        async move {
            if !keys.is_empty() {
                let version = self.table.delete(key_filter(keys).as_str()).await?.version;
                for key in keys {
                    self.seen_keys.remove(key);
                }
                self.saw_own_write(version);
            }
            Ok(())
        }
        .boxed()
    }

    /// How many fragments the table has beyond those that its rows need. Each write adds one.
    pub fn loose_fragments(&self) -> Pending<'_, usize> {
        async move {
            let Some(native) = self.table.as_native() else { return Ok(0) };
            let needed = self.table.count_rows(None).await? / FRAGMENT_ROWS;
            Ok(native.count_fragments().await?.saturating_sub(2 * needed))
        }
        .boxed()
    }

    /// Merges small fragments and drops old versions. The handle stays usable meanwhile.
    pub fn compact(&self) -> Pending<'static, ()> {
        let table = self.table.clone();
        async move {
            // First, so that the files which this compaction replaces stay for whoever is reading them.
            let prune = OptimizeAction::Prune {
                older_than: Some(Duration::seconds(KEEP_VERSIONS_SECONDS)),
                delete_unverified: Some(false),
                error_if_tagged_old_versions: Some(false),
            };
            table.optimize(prune).await?;
            let options =
                CompactionOptions { target_rows_per_fragment: FRAGMENT_ROWS, ..Default::default() };
            table.optimize(OptimizeAction::Compact { options, remap_options: None }).await?;
            Ok(())
        }
        .boxed()
    }

    async fn add(&mut self, columns: Vec<ArrayRef>, keys: Vec<i64>) -> Result<(), Error> {
        if !keys.is_empty() {
            let batch =
                RecordBatch::try_new(self.schema.clone(), columns).map_err(lancedb::Error::from)?;
            let version = self.table.add(batch).execute().await?.version;
            self.seen_keys.extend(keys);
            self.saw_own_write(version);
        }
        Ok(())
    }

    /// A gap means that someone else wrote in between, and the next look has to compare keys.
    fn saw_own_write(&mut self, version: u64) {
        if version == self.seen_version + 1 {
            self.seen_version = version;
        }
    }

    async fn changes<Row>(
        &mut self,
        filter: Option<String>,
        decode: fn(&[RecordBatch]) -> Result<Vec<Row>, Error>,
        key_of: fn(&Row) -> i64,
    ) -> Result<Changes<Row>, Error> {
        unless_garbled(self.table.checkout_latest()).await??;
        let version = self.table.version().await?;
        if version == self.seen_version {
            return Ok(Changes { added: Vec::new(), removed: Vec::new() });
        }
        check_format(&*self.table.schema().await?)?;
        let mut stored = HashSet::with_capacity(self.seen_keys.len());
        for batch in scan(&self.table, Some(&["key"]), filter.clone()).await? {
            stored.extend(column::<Int64Array>(&batch, "key")?.values().iter().copied());
        }
        let removed: Vec<i64> = self.seen_keys.difference(&stored).copied().collect();
        let new: Vec<i64> = stored.difference(&self.seen_keys).copied().collect();
        let mut added = match new.len() {
            0 => Vec::new(),
            1..=MOST_KEYS_IN_FILTER => {
                decode(&scan(&self.table, None, Some(key_filter(&new))).await?)?
            }
            _ => decode(&scan(&self.table, None, filter).await?)?,
        };
        // Nothing is marked as seen before the last await, so a cancelled look misses nothing.
        added.retain(|row| self.seen_keys.insert(key_of(row)));
        for key in &removed {
            self.seen_keys.remove(key);
        }
        self.seen_version = version;
        Ok(Changes { added, removed })
    }
}

/// Lance panics at some damaged manifests.
async fn unless_garbled<T>(reading: impl Future<Output = T>) -> Result<T, Error> {
    let garbled = |_| Error::Foreign("a table's manifest is damaged".to_owned());
    std::panic::AssertUnwindSafe(reading).catch_unwind().await.map_err(garbled)
}

async fn create(
    database: &lancedb::Connection,
    name: &str,
    fields: Vec<Field>,
) -> Result<lancedb::Table, Error> {
    // LanceDB also says "not found" of a table that has lost its manifests. A new one would bury its rows.
    let place = format!("{}/{name}.lance", database.uri().trim_end_matches('/'));
    if matches!(tokio::fs::try_exists(format!("{place}/data")).await, Ok(true)) {
        let damaged = |_| Error::Foreign(format!("its table `{name}` has rows but no manifest"));
        return database.open_table(name).execute().await.map_err(damaged);
    }
    let schema = Schema::new_with_metadata(
        fields,
        HashMap::from([(FORMAT_KEY.to_owned(), FORMAT.to_string())]),
    );
    let created = async {
        let empty = vec![RecordBatch::new_empty(schema.into())];
        let creation = InsertBuilder::new(place.as_str()).execute_uncommitted(empty).await?;
        // With retries, as LanceDB has them, a creation that loses a race overwrites the winner's rows.
        CommitBuilder::new(place.as_str()).with_max_retries(0).execute(creation).await
    };
    match (created.await, database.open_table(name).execute().await) {
        // Another process may have been first.
        (_, Ok(table)) => Ok(table),
        (Err(cause), _) => Err(lancedb::Error::from(cause).into()),
        (_, Err(error)) => Err(error.into()),
    }
}

fn check_format(schema: &Schema) -> Result<(), Error> {
    match schema.metadata().get(FORMAT_KEY).and_then(|format| format.parse().ok()) {
        Some(FORMAT) => Ok(()),
        Some(format) if format > FORMAT => Err(Error::Newer(format)),
        _ => Err(Error::Foreign("it holds a table that ocmcp did not write".to_owned())),
    }
}

fn key_filter(keys: &[i64]) -> String {
    format!("`key` IN ({})", keys.iter().map(i64::to_string).collect::<Vec<_>>().join(","))
}

pub(crate) async fn scan(
    table: &lancedb::Table,
    columns: Option<&[&str]>,
    filter: Option<String>,
) -> Result<Vec<RecordBatch>, Error> {
    let mut query = table.query().select(columns.map_or(Select::All, Select::columns));
    if let Some(filter) = filter {
        query = query.only_if(filter);
    }
    Ok(query.execute().await?.try_collect().await?)
}
