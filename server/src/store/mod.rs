//! The one SQLite file, shared by the user's `ocmcp` processes.

mod owner;

use std::path::{Path, PathBuf};

use owner::Owner;
use parking_lot::Mutex;
use rusqlite::{Connection, TransactionBehavior};

use crate::{
    error::{Code, Error, Result},
    private,
};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"ocmc");

/// Step N takes a store from version N to N + 1. A released step never changes.
const MIGRATIONS: [&str; 1] = [include_str!("1.sql")];

pub struct Store {
    connection: Mutex<Connection>,
    path: PathBuf,
    pub owner: Owner,
}

impl Store {
    /// An empty path keeps everything in memory.
    pub fn open(folder: &Path) -> Result<Self> {
        let in_memory = folder.as_os_str().is_empty();
        let path = if in_memory { ":memory:".into() } else { folder.join("ocmcp.db") };
        if !in_memory {
            // SQLite gives its side files the mode of this one.
            private::create_folder(folder)
                .and_then(|()| private::file().append(true).open(&path))
                .map_err(|error| unusable(&path, error))?;
        }
        let owner = Owner::claim((!in_memory).then(|| folder.join("owners")))
            .map_err(|error| unusable(&path, error))?;
        let mut connection = Connection::open(&path).map_err(|error| unusable(&path, error))?;
        match owner.alone(|| prepare(&mut connection)).map_err(|error| unusable(&path, error))? {
            Ok(()) => Ok(Self { connection: connection.into(), path, owner }),
            Err(Unfit::Newer) => Err(unusable(&path, "a newer ocmcp wrote it")
                .next("Upgrade ocmcp, or set OPENCODE_MCP_STORE_ROOT to another folder.")),
            Err(Unfit::Damaged(why)) => Err(unusable(&path, why)),
        }
    }

    pub fn place(&self) -> String {
        self.path.display().to_string()
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&mut self.connection.lock()).map_err(|error| unusable(&self.path, error))
    }
}

enum Unfit {
    Newer,
    Damaged(String),
}

impl From<rusqlite::Error> for Unfit {
    fn from(error: rusqlite::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// Writes nothing until the file is known to be whole, and ours.
fn prepare(connection: &mut Connection) -> Result<(), Unfit> {
    let number = |pragma| connection.pragma_query_value(None, pragma, |row| row.get::<_, i32>(0));
    let version = number("user_version")? as usize;
    let tables: i32 =
        connection.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0))?;
    if number("application_id")? != APPLICATION_ID && tables > 0 {
        return Err(Unfit::Damaged("it belongs to another program".into()));
    }
    if version > MIGRATIONS.len() {
        return Err(Unfit::Newer);
    }
    let health: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if health != "ok" {
        return Err(Unfit::Damaged("it is damaged".into()));
    }
    // With a write-ahead log, a commit survives our death without waiting for the disk.
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    connection.pragma_update(None, "foreign_keys", true)?;
    for (from, step) in MIGRATIONS.iter().enumerate().skip(version) {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        transaction.execute_batch(step)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", from as i32 + 1)?;
        transaction.commit()?;
        // So that the file itself, copied without its log, still says what it is.
        connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
    }
    Ok(())
}

fn unusable(path: &Path, why: impl std::fmt::Display) -> Error {
    Code::StoreUnavailable.error(format!(
        "The job store {} cannot be used: {why}. It was left as it is.",
        path.display()
    ))
}

/// A column that holds a value as JSON.
pub struct Json<T>(pub T);

impl<T: serde::Serialize> rusqlite::ToSql for Json<T> {
    fn to_sql(&self, column: rusqlite::types::Assign) -> rusqlite::Result<()> {
        serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .into_sql(column)
    }
}

impl<T: serde::de::DeserializeOwned> rusqlite::types::FromSql for Json<T> {
    fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?)
            .map(Self)
            .map_err(rusqlite::types::FromSqlError::other)
    }
}
