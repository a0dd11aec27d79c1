//! Checks a store and brings it to the current version.

use rusqlite::{Connection, TransactionBehavior};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"ocmc");

/// Step N takes a store from version N to N + 1. A released step never changes.
const MIGRATIONS: [&str; 2] = [include_str!("1.sql"), include_str!("2.sql")];

pub enum Unfit {
    Newer,
    Damaged(String),
}

impl From<rusqlite::Error> for Unfit {
    fn from(error: rusqlite::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// Writes nothing until the file is known to be whole, and ours.
pub fn prepare(connection: &mut Connection, is_on_network: bool) -> Result<(), Unfit> {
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
    // With a write-ahead log, a commit survives our death without waiting for the disk. But that log
    // needs shared memory, which the machines that mount a network file system do not have.
    connection.pragma_update(None, "journal_mode", if is_on_network { "DELETE" } else { "WAL" })?;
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
