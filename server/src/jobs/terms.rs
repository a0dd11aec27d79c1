//! What a delegation's session keeps from one task to the next.

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::{
    error::Result,
    opencode::rules::Rule,
    stamps,
    store::{Json, Store},
};

/// Afterwards the session counts as anyone's, and so keeps only the rules that OpenCode has for it.
const KEPT_FOR_MS: i64 = 180 * 24 * 3600 * 1000;

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Terms {
    /// The project, also for a session that works in a copy of it.
    pub directory: String,
    pub read_only: bool,
    pub allowed_paths: Vec<String>,
    pub protected_paths: Vec<String>,
    pub verify: Option<String>,
    pub verify_seconds: Option<u64>,
    /// The scripts that the check runs and that a brief named as the thing to work on.
    pub programs: Vec<String>,
    pub isolated: bool,
    pub holds: bool,
    pub network: bool,
    /// The rules that the session had before its first delegation.
    pub inherited_rules: Vec<Rule>,
    /// For work in a copy: what a new session must know to go on, should the next copy lie elsewhere.
    pub recap: Option<String>,
    /// For work in a copy: the newest task of this line of follow-ups, whose work may be held.
    pub latest_task: Option<String>,
    /// The session of that task.
    pub latest_session: Option<String>,
}

impl Terms {
    pub async fn of(store: &Store, session: &str) -> Result<Option<Self>> {
        let (sql, session) =
            ("SELECT contract FROM contracts WHERE session = ?", session.to_owned());
        let read = move |db: &Connection| db.query_row(sql, [session], |row| row.get(0)).optional();
        Ok(store.read(read).await?.map(|Json(terms)| terms))
    }

    /// Every session that led to the same earlier task gets the terms too, so that a follow-up to
    /// any of them goes on from the newest work.
    pub async fn save(
        self,
        store: &Store,
        session: &str,
        earlier_task: Option<String>,
    ) -> Result<()> {
        let (session, now) = (session.to_owned(), stamps::now());
        let save = move |db: &mut Connection| {
            db.prepare_cached("DELETE FROM contracts WHERE used < ?")?
                .execute([now - KEPT_FOR_MS])?;
            if earlier_task.is_some() {
                let sql = "UPDATE contracts SET contract = ?, used = ? WHERE contract ->> 'latest_task' = ?";
                db.execute(sql, params![Json(&self), now, earlier_task])?;
            }
            db.execute(
                "INSERT OR REPLACE INTO contracts VALUES (?, ?, ?)",
                params![session, Json(&self), now],
            )
        };
        store.write(save).await.map(drop)
    }

    pub async fn forget(store: &Store, session: &str) -> Result<()> {
        let (sql, session) = ("DELETE FROM contracts WHERE session = ?", session.to_owned());
        store.write(move |db| db.execute(sql, [session])).await.map(drop)
    }
}
