//! Jobs in the store.

use rusqlite::{OptionalExtension, Params, params};

use super::{Job, Jobs};
use crate::{error::Result, stamps, store::Json};

pub(super) struct Row {
    pub job: Job,
    /// The process that drives it, until it has ended.
    pub owner: Option<String>,
}

impl Jobs {
    pub(super) fn insert(&self, job: &Job) -> Result<()> {
        self.store.with(|db| {
            db.prepare_cached("DELETE FROM jobs WHERE expires < ?")?.execute([stamps::now()])?;
            db.prepare_cached(
                "INSERT INTO jobs (id, scope, session, owner, job) VALUES (?, ?, ?, ?, ?)",
            )?
            .execute(params![job.id, self.scope, job.session_id, self.store.owner.id, Json(job)])
            .map(drop)
        })
    }

    pub(super) fn save(&self, job: &Job) -> Result<()> {
        let owner = (!job.has_ended()).then_some(&self.store.owner.id);
        self.store.with(|db| {
            db.prepare_cached(
                "UPDATE jobs SET session = ?, owner = ?, expires = ?, job = ? WHERE id = ?",
            )?
            .execute(params![job.session_id, owner, job.expires_at, Json(job), job.id])
            .map(drop)
        })
    }

    pub fn mark_undone(&self, mut job: Job) -> Result<()> {
        if let Some(report) = &mut job.report {
            (report["canUndo"], report["undone"]) = (false.into(), true.into());
        }
        self.save(&job)
    }

    pub fn save_diff(&self, id: &str, diff: &str) -> Result<()> {
        self.store.with(|db| {
            db.execute("INSERT OR REPLACE INTO diffs VALUES (?, ?)", [id, diff]).map(drop)
        })
    }

    pub fn diff(&self, id: &str) -> Result<Option<String>> {
        self.store.with(|db| {
            db.query_row("SELECT diff FROM diffs WHERE job = ?", [id], |row| row.get(0)).optional()
        })
    }

    /// Of several processes that try, one succeeds.
    pub(super) fn take_over(&self, id: &str, from: &str) -> Result<bool> {
        self.store.with(|db| {
            db.execute("DELETE FROM orders WHERE owner = ?", [from])?;
            Ok(db.execute(
                "UPDATE jobs SET owner = ? WHERE id = ? AND owner = ?",
                [&self.store.owner.id, id, from],
            )? == 1)
        })
    }

    pub(super) fn row(&self, id: &str) -> Result<Option<Row>> {
        Ok(self.rows("id = ?3", params![self.scope, stamps::now(), id])?.pop())
    }

    pub(super) fn newest_rows(&self, limit: usize) -> Result<Vec<Row>> {
        self.rows(
            "true ORDER BY position DESC LIMIT ?3",
            params![self.scope, stamps::now(), limit as i64],
        )
    }

    pub(super) fn unfinished_rows(&self) -> Result<Vec<Row>> {
        self.rows("owner IS NOT NULL ORDER BY position", params![self.scope, stamps::now()])
    }

    /// Newest first.
    pub(super) fn rows_of_session(&self, session: &str) -> Result<Vec<Row>> {
        self.rows(
            "session = ?3 ORDER BY position DESC LIMIT 200",
            params![self.scope, stamps::now(), session],
        )
    }

    /// The job that waits for this input, or that got an answer to it.
    pub(super) fn row_with_input(&self, input: &str) -> Result<Option<Row>> {
        let as_stored = format!("\"id\":{}", serde_json::json!(input));
        Ok(self
            .rows(
                "instr(job, ?3) ORDER BY position DESC LIMIT 1",
                params![self.scope, stamps::now(), as_stored],
            )?
            .pop())
    }

    /// An unfinished job of the session that was recorded before this one.
    pub(super) fn ahead_of(&self, id: &str, session: &str) -> Result<Option<String>> {
        let sql = "SELECT id FROM jobs WHERE session = ?2 AND scope = ?3 AND owner IS NOT NULL
                   AND position < (SELECT position FROM jobs WHERE id = ?1) ORDER BY position DESC";
        self.store.with(|db| {
            db.prepare_cached(sql)?
                .query_row([id, session, &self.scope], |row| row.get(0))
                .optional()
        })
    }

    fn rows(&self, condition: &str, params: impl Params) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT job, owner FROM jobs WHERE scope = ?1 AND coalesce(expires >= ?2, true) AND {condition}"
        );
        self.store.with(|db| {
            let read = |row: &rusqlite::Row| {
                Ok(Row { job: row.get::<_, Json<Job>>(0)?.0, owner: row.get(1)? })
            };
            db.prepare_cached(&sql)?.query_map(params, read)?.collect()
        })
    }
}
