//! Opens tables.

use futures::FutureExt;

use crate::{Chunk, LegacyNote, Pending, Table, Vector, table};

/// Readers keep their own copy of the rows. LanceDB's default caches would grow to gigabytes of old manifests.
const CACHE_BYTES: usize = 4 << 20;

/// A folder or an object-store prefix that holds tables.
pub struct Database(lancedb::Connection);

impl Database {
    pub fn connect(uri: &str) -> Pending<'_, Self> {
        let session = lancedb::Session::new(CACHE_BYTES, CACHE_BYTES, Default::default());
        let connect = lancedb::connect(uri).session(session.into());
        async move { Ok(Self(connect.execute().await?)) }.boxed()
    }

    pub fn has_table<'a>(&'a self, name: &'a str) -> Pending<'a, bool> {
        async move {
            match self.0.open_table(name).execute().await {
                Err(lancedb::Error::TableNotFound { .. }) => Ok(false),
                opened => Ok(opened.map(|_| true)?),
            }
        }
        .boxed()
    }

    /// Opens a table of [`Chunk`]s, creating it if there is none.
    pub fn chunks<'a>(&'a self, name: &'a str) -> Pending<'a, Table> {
        Table::open(&self.0, name, Chunk::fields()).boxed()
    }

    /// Opens a table of [`Vector`]s, creating it if there is none.
    pub fn vectors<'a>(&'a self, name: &'a str) -> Pending<'a, Table> {
        Table::open(&self.0, name, Vector::fields()).boxed()
    }

    /// Reads the table that open-code-as-mcp writes, without changing it.
    pub fn legacy_notes(&self) -> Pending<'_, Vec<LegacyNote>> {
        async move {
            let table = match self.0.open_table("memories").execute().await {
                Err(lancedb::Error::TableNotFound { .. }) => return Ok(Vec::new()),
                opened => opened?,
            };
            LegacyNote::decode(
                &table::scan(&table, Some(&["text", "category", "timestamp"]), None).await?,
            )
        }
        .boxed()
    }
}
