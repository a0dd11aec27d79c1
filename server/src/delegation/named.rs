//! Sessions under names that the caller chose, with running totals.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use rusqlite::{OptionalExtension, TransactionBehavior, params};
use serde::{Deserialize, Serialize};

use crate::{
    error::{Code, Result, excerpt},
    files,
    jobs::Jobs,
    opencode::{
        records::{Session, Tokens},
        turn::Work,
    },
    store::Json,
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
    jobs: Arc<Jobs>,
    name: String,
    pub entry: Entry,
}

impl Name {
    pub fn take(jobs: &Arc<Jobs>, name: &str) -> Result<Self> {
        let owner = &jobs.store.owner;
        let entry = jobs.store.with(|db| {
            let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let sql = "SELECT entry, user FROM named_sessions WHERE name = ?";
            let found: Option<(Json<Entry>, Option<String>)> =
                transaction.query_row(sql, [name], |row| row.try_into()).optional()?;
            let (Json(entry), user) = found.unwrap_or((Json(Entry::default()), None));
            if user.is_some_and(|user| owner.is_alive(&user)) {
                return Ok(None);
            }
            transaction.execute(
                "INSERT OR REPLACE INTO named_sessions VALUES (?, ?, ?)",
                params![name, Json(&entry), owner.id],
            )?;
            transaction.commit().map(|()| Some(entry))
        })?;
        let busy = || {
            Code::SessionBusy
                .error(format!("The session `{}` is in use by another call.", excerpt(name)))
                .next("Wait for it, or use another name.")
        };
        Ok(Self { entry: entry.ok_or_else(busy)?, jobs: jobs.clone(), name: name.into() })
    }

    /// Stored at once, so that the name leads to the session whatever becomes of the call.
    pub(super) fn bind(mut self, session: &Session, read_only: bool) -> Result<Self> {
        (self.entry.id, self.entry.dir) = (Some(session.id.clone()), session.directory.clone());
        self.entry.mode = if read_only { "read" } else { "write" }.into();
        self.save().map(|()| self)
    }

    pub(super) fn count(mut self, work: &Work) -> Result<()> {
        self.entry.turns += 1;
        self.entry.tokens_total += work.tokens;
        self.entry.cost_total += work.cost;
        self.entry.model = work.model.clone().or(self.entry.model.take());
        self.save()
    }

    /// Returns whether the name was known.
    pub fn forget(mut self) -> Result<bool> {
        let was_known = std::mem::take(&mut self.entry).id.is_some();
        self.save().map(|()| was_known)
    }

    fn save(&mut self) -> Result<()> {
        self.entry.updated = jiff::Zoned::now().strftime(TIME_FORMAT).to_string();
        self.jobs.store.with(|db| {
            db.execute(
                "UPDATE named_sessions SET entry = ? WHERE name = ?",
                params![Json(&self.entry), self.name],
            )
            .map(drop)
        })
    }
}

impl Drop for Name {
    fn drop(&mut self) {
        let sql = if self.entry.id.is_some() {
            "UPDATE named_sessions SET user = NULL WHERE name = ?"
        } else {
            "DELETE FROM named_sessions WHERE name = ?"
        };
        if let Err(error) = self.jobs.store.with(|db| db.execute(sql, [&self.name])) {
            tracing::warn!("{}", error.message);
        }
    }
}

/// Newest first.
pub fn list(jobs: &Jobs) -> Result<Vec<(String, Entry)>> {
    let mut all: Vec<(String, Entry)> = jobs.store.with(|db| {
        db.prepare("SELECT name, entry FROM named_sessions ORDER BY rowid DESC")?
            .query_map([], |row| Ok((row.get(0)?, row.get::<_, Json<Entry>>(1)?.0)))?
            .collect()
    })?;
    all.retain(|(_, entry)| entry.id.is_some());
    all.sort_by_cached_key(|(_, entry)| {
        std::cmp::Reverse(jiff::Timestamp::strptime(TIME_FORMAT, &entry.updated).ok())
    });
    Ok(all)
}

/// Takes over agent-mcp's names, once, so that a forgotten one stays forgotten. The file is only read.
pub fn import(jobs: &Jobs, file: &Path) -> Result<()> {
    let path = file.to_string_lossy();
    if !file.exists()
        || jobs
            .store
            .with(|db| db.prepare("SELECT 1 FROM imports WHERE path = ?")?.exists([&path]))?
    {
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
    jobs.store.with(|db| {
        let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for (name, entry) in entries.unwrap_or_default() {
            transaction.execute(
                "INSERT OR IGNORE INTO named_sessions VALUES (?, ?, NULL)",
                params![name, Json(entry)],
            )?;
        }
        transaction.execute("INSERT OR IGNORE INTO imports VALUES (?)", [&path])?;
        transaction.commit()
    })
}
