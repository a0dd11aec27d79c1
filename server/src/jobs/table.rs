//! Tasks and their diffs in the store.

use rusqlite::{Connection, OptionalExtension, ToSql, params};

use crate::{
    error::Result,
    stamps,
    store::{Json, Store},
    task::Task,
};

pub struct Table {
    pub store: Store,
    /// Processes see each other's tasks only within one scope.
    scope: String,
}

pub(super) struct Row {
    pub task: Task,
    /// The process that drives it, until it has ended.
    pub owner: Option<String>,
}

impl Table {
    pub fn new(store: Store, scope: String) -> Self {
        Self { store, scope }
    }

    pub(super) async fn insert(&self, task: Task) -> Result<()> {
        let (scope, owner) = (self.scope.clone(), self.store.owner.id.clone());
        let insert = move |db: &mut Connection| {
            db.prepare_cached("DELETE FROM tasks WHERE expires < ?")?.execute([stamps::now()])?;
            let sql = "INSERT INTO tasks (id, scope, session, parent, owner, task) VALUES (?, ?, ?, ?, ?, ?)";
            db.prepare_cached(sql)?.execute(params![
                task.id,
                scope,
                task.session_id,
                task.parent,
                owner,
                Json(&task)
            ])
        };
        self.store.write(insert).await.map(drop)
    }

    /// Stores what `latest` gives once it is this write's turn. A task that has ended stays so.
    pub(super) async fn save(&self, latest: impl FnOnce() -> Task + Send + 'static) -> Result<()> {
        let save = |db: &mut Connection| {
            let task = latest();
            let sql =
                "UPDATE tasks SET session = ?, owner = iif(?, NULL, owner), expires = ?, task = ?
                       WHERE id = ? AND owner IS NOT NULL";
            db.prepare_cached(sql)?.execute(params![
                task.session_id,
                task.has_ended(),
                task.expires_at,
                Json(&task),
                task.id
            ])
        };
        self.store.write(save).await.map(drop)
    }

    /// Changes every ended task whose work the tree store has under this id.
    pub async fn amend(&self, work_id: &str, change: fn(&mut Task)) -> Result<()> {
        let condition = "owner IS NULL AND (id = ?3 OR task ->> '$.report.recorded_as' = ?3)";
        let rows = self.rows(condition, work_id.to_owned()).await?;
        let amend = move |db: &mut Connection| {
            rows.into_iter().try_for_each(|Row { mut task, .. }| {
                change(&mut task);
                db.execute("UPDATE tasks SET task = ? WHERE id = ?", params![Json(&task), task.id])
                    .map(drop)
            })
        };
        self.store.write(amend).await
    }

    pub async fn save_diff(&self, id: &str, diff: String) -> Result<()> {
        let id = id.to_owned();
        let sql = "INSERT OR REPLACE INTO diffs VALUES (?, ?)";
        self.store.write(move |db| db.execute(sql, [id, diff])).await.map(drop)
    }

    pub async fn diff(&self, id: &str) -> Result<Option<String>> {
        let (id, sql) = (id.to_owned(), "SELECT diff FROM diffs WHERE job = ?");
        self.store.read(move |db| db.query_row(sql, [id], |row| row.get(0)).optional()).await
    }

    /// Of several processes that try, one succeeds.
    pub(super) async fn take_over(&self, id: &str, from: &str) -> Result<bool> {
        let (id, from, owner) = (id.to_owned(), from.to_owned(), self.store.owner.id.clone());
        let take_over = move |db: &mut Connection| {
            db.execute("DELETE FROM orders WHERE owner = ?", [&from])?;
            db.execute("UPDATE tasks SET owner = ? WHERE id = ? AND owner = ?", [owner, id, from])
        };
        Ok(self.store.write(take_over).await? == 1)
    }

    pub(super) async fn row(&self, id: &str) -> Result<Option<Row>> {
        Ok(self.rows("id = ?3", id.to_owned()).await?.pop())
    }

    pub(super) async fn newest(&self, limit: usize) -> Result<Vec<Row>> {
        self.rows("true ORDER BY position DESC LIMIT ?3", limit as i64).await
    }

    pub(super) async fn unfinished(&self) -> Result<Vec<Row>> {
        self.rows("owner IS NOT NULL AND ?3 ORDER BY position", true).await
    }

    /// Newest first.
    pub(super) async fn of_session(&self, session: &str) -> Result<Vec<Row>> {
        self.rows("session = ?3 ORDER BY position DESC", session.to_owned()).await
    }

    pub(super) async fn children(&self, parent: &str) -> Result<Vec<Row>> {
        self.rows("parent = ?3 ORDER BY position", parent.to_owned()).await
    }

    /// The task that waits for this input, or that got an answer to it.
    pub(super) async fn with_input(&self, input: &str) -> Result<Option<Row>> {
        let as_stored = format!("\"id\":{}", serde_json::json!(input));
        Ok(self.rows("instr(task, ?3) ORDER BY position DESC LIMIT 1", as_stored).await?.pop())
    }

    /// The unfinished tasks of the session that were recorded before this one, the newest first.
    pub(super) async fn ahead_of(&self, id: &str, session: &str) -> Result<Vec<String>> {
        let sql = "SELECT id FROM tasks WHERE session = ?2 AND scope = ?3 AND owner IS NOT NULL
                   AND position < (SELECT position FROM tasks WHERE id = ?1) ORDER BY position DESC";
        let values = [id, session, &self.scope].map(String::from);
        self.store
            .read(move |db| db.prepare_cached(sql)?.query_map(values, |row| row.get(0))?.collect())
            .await
    }

    /// `condition` knows `value` as `?3`.
    async fn rows(&self, condition: &str, value: impl ToSql + Send + 'static) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT task, owner FROM tasks WHERE scope = ?1 AND coalesce(expires >= ?2, true) AND {condition}"
        );
        let scope = self.scope.clone();
        let read = |row: &rusqlite::Row| {
            Ok(Row { task: row.get::<_, Json<Task>>(0)?.0, owner: row.get(1)? })
        };
        let rows = move |db: &Connection| {
            db.prepare_cached(&sql)?
                .query_map(params![scope, stamps::now(), value], read)?
                .collect()
        };
        self.store.read(rows).await
    }
}
