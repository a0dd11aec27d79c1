//! Sessions under names that the caller chose, with running totals.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use ocmcp_base::lock::{Access, FileLock};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::table::Table;
use crate::{
    error::{Code, Result, excerpt},
    files,
    opencode::{
        records::{Session, Tokens},
        turn::Work,
    },
    store::{Json, Store},
};

/// As agent-mcp keeps it in `sessions.json`.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Entry {
    pub id: Option<String>,
    pub dir: String,
    pub mode: String,
    pub model: Option<String>,
    pub turns: u64,
    pub tokens_total: Tokens,
    pub cost_total: f64,
    pub updated: String,
}

const TIME_FORMAT: &str = "%Y-%m-%dT%H:%M:%S%z";

/// The sole use of a name, among all processes, until dropped.
pub struct Name {
    table: Arc<Table>,
    name: String,
    pub entry: Entry,
    _lock: FileLock,
}

impl Name {
    pub async fn take(table: &Arc<Table>, state_folder: &Path, name: &str) -> Result<Self> {
        let key = Sha256::new().chain_update(table.store.place()).chain_update(name).finalize();
        let path = state_folder.join("names").join(format!("{key:x}"));
        let lock = FileLock::attempt(&path, Access::Exclusive).map_err(|error| {
            Code::StoreUnavailable.error(format!("{} cannot be locked: {error}.", path.display()))
        })?;
        let lock = lock.ok_or_else(|| {
            Code::SessionBusy
                .error(format!("The session `{}` is in use by another call.", excerpt(name)))
                .next("Wait for it, or use another name.")
        })?;
        let (sql, wanted) = ("SELECT entry FROM named_sessions WHERE name = ?", name.to_owned());
        let read = move |db: &Connection| db.query_row(sql, [wanted], |row| row.get(0)).optional();
        let entry = table.store.read(read).await?.map(|Json(entry)| entry).unwrap_or_default();
        Ok(Self { table: table.clone(), name: name.into(), entry, _lock: lock })
    }

    /// Stored at once, so that the name leads to the session whatever becomes of the call.
    pub async fn bind(&mut self, session: &Session, writes: bool) -> Result<()> {
        (self.entry.id, self.entry.dir) = (Some(session.id.clone()), session.directory.clone());
        self.entry.mode = if writes { "write" } else { "read" }.into();
        self.save().await
    }

    pub async fn count(mut self, work: &Work) -> Result<()> {
        self.entry.turns += 1;
        self.entry.tokens_total += work.tokens;
        self.entry.cost_total += work.cost;
        self.entry.model = work.model.clone().or(self.entry.model.take());
        self.save().await
    }

    /// Returns whether the name was known.
    pub async fn forget(self) -> Result<bool> {
        let (sql, name) = ("DELETE FROM named_sessions WHERE name = ?", self.name.clone());
        self.table.store.write(move |db| db.execute(sql, [name])).await?;
        Ok(self.entry.id.is_some())
    }

    async fn save(&mut self) -> Result<()> {
        self.entry.updated = jiff::Zoned::now().strftime(TIME_FORMAT).to_string();
        let values = (self.name.clone(), Json(self.entry.clone()));
        let sql = "INSERT OR REPLACE INTO named_sessions VALUES (?, ?)";
        self.table.store.write(move |db| db.execute(sql, values)).await.map(drop)
    }
}

/// Newest first.
pub async fn list(store: &Store) -> Result<Vec<(String, Entry)>> {
    let read = |db: &Connection| {
        db.prepare("SELECT name, entry FROM named_sessions ORDER BY rowid DESC")?
            .query_map([], |row| Ok((row.get(0)?, row.get::<_, Json<Entry>>(1)?.0)))?
            .collect()
    };
    let mut all: Vec<(String, Entry)> = store.read(read).await?;
    all.retain(|(_, entry)| entry.id.is_some());
    all.sort_by_cached_key(|(_, entry)| {
        std::cmp::Reverse(jiff::Timestamp::strptime(TIME_FORMAT, &entry.updated).ok())
    });
    Ok(all)
}

/// Takes over agent-mcp's names, once, so that a forgotten one stays forgotten. The file is only read.
pub async fn import(store: &Store, file: &Path) -> Result<()> {
    let path = file.to_string_lossy().into_owned();
    let (sql, wanted) = ("SELECT 1 FROM imports WHERE path = ?", path.clone());
    if !file.exists() || store.read(move |db| db.prepare(sql)?.exists([wanted])).await? {
        return Ok(());
    }
    let read = std::fs::read_to_string(file)
        .map_err(|error| error.to_string())
        .and_then(|text| files::parse_json(&text));
    let entries: Option<BTreeMap<String, Entry>> = read.map_err(|why| {
        Code::StoreUnavailable
            .error(format!("{path} cannot be imported: {why}."))
            .next("Correct that file, or move it away.")
    })?;
    let import = move |db: &mut Connection| {
        let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for (name, entry) in entries.unwrap_or_default() {
            let sql = "INSERT OR IGNORE INTO named_sessions VALUES (?, ?)";
            transaction.execute(sql, params![name, Json(entry)])?;
        }
        transaction.execute("INSERT OR IGNORE INTO imports VALUES (?)", [&path])?;
        transaction.commit()
    };
    store.write(import).await
}
