//! Starts tasks, finds them, waits for them, and takes over those whose process has gone.

use std::{collections::HashMap, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use tokio::sync::watch;
use tracing::Instrument;

use super::{
    run::{Outcome, Run},
    table::{Row, Table},
};
use crate::{
    error::{Code, Result, excerpt},
    opencode::turn::End,
    stamps,
    task::{Delivery, Task},
};

/// SQLite cannot announce another process's writes, so while we wait for one we look this often.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long a reader waits for the true state of a task that was just taken over.
const TIME_TO_REFRESH: Duration = Duration::from_secs(25);
const MAX_RUNNING: usize = 1000;

/// Goes on with the tasks of a process that has gone. It never sends a prompt.
pub trait Resume: Send + Sync {
    /// Whether this process is set up for the host with that key.
    fn reaches(&self, host: &str) -> bool;
    fn resume(
        self: Arc<Self>,
        jobs: Arc<Jobs>,
        run: Arc<Run>,
    ) -> BoxFuture<'static, Result<Outcome>>;
}

pub struct Jobs {
    pub table: Arc<Table>,
    keep_for: i64,
    resumer: Arc<dyn Resume>,
    /// The tasks that this process drives.
    pub(super) runs: Mutex<HashMap<String, Arc<Run>>>,
    pub(super) changes: watch::Sender<()>,
}

impl Jobs {
    pub fn new(table: Table, keep_for: i64, resumer: Arc<dyn Resume>) -> Arc<Self> {
        let (runs, changes) = (Mutex::default(), watch::Sender::default());
        Arc::new(Self { table: table.into(), keep_for, resumer, runs, changes })
    }

    /// Stores the task, and only then starts its work, which outlives the caller.
    pub async fn start<F>(
        self: &Arc<Self>,
        task: Task,
        work: impl FnOnce(Arc<Run>) -> F + Send + 'static,
    ) -> Result<Arc<Run>>
    where
        F: Future<Output = Result<Outcome>> + Send + 'static,
    {
        if self.runs.lock().len() >= MAX_RUNNING {
            return Err(Code::LimitExceeded
                .error(format!("{MAX_RUNNING} jobs are under way."))
                .next("Wait for some, or cancel them."));
        }
        let jobs = self.clone();
        uninterrupted(async move {
            // It is listed before it is stored, so that whoever finds its row also finds its run.
            let run = jobs.list_run(task.clone());
            jobs.table
                .insert(task)
                .await
                .inspect_err(|_| drop(jobs.runs.lock().remove(&run.id)))?;
            jobs.drive(&run, work(run.clone()));
            Ok(run)
        })
        .await
    }

    fn list_run(&self, task: Task) -> Arc<Run> {
        let run = Run::new(task, self.table.clone(), self.changes.clone());
        self.runs.lock().insert(run.id.clone(), run.clone());
        run
    }

    fn drive(
        self: &Arc<Self>,
        run: &Arc<Run>,
        work: impl Future<Output = Result<Outcome>> + Send + 'static,
    ) {
        // At the level of errors, the span names the task in every line that is logged.
        let span =
            tracing::error_span!(parent: None, "task", id = run.id, parent = run.task().parent);
        let (jobs, run) = (self.clone(), run.clone());
        let driving = async move {
            let outcome = AssertUnwindSafe(work).catch_unwind().await;
            let outcome =
                outcome.unwrap_or_else(|_| Err(Code::Internal.error("The job's work crashed.")));
            run.finish(outcome.unwrap_or_else(|error| End::Failed(error).into()), jobs.keep_for)
                .await;
            jobs.runs.lock().remove(&run.id);
        };
        tokio::spawn(driving.instrument(span));
        self.changes.send_replace(());
    }

    pub(super) fn run(&self, id: &str) -> Option<Arc<Run>> {
        self.runs.lock().get(id).cloned()
    }

    /// The task as last known.
    pub async fn peek(self: &Arc<Self>, id: &str) -> Result<Task> {
        if let Some(run) = self.run(id) {
            return Ok(run.task());
        }
        let missing = || {
            Code::JobNotFound
                .error(format!("There is no job `{}`, or it has expired.", excerpt(id)))
        };
        self.current(self.table.row(id).await?.ok_or_else(missing)?).await
    }

    /// A row's task, taken over first if the process that drove it has gone.
    async fn current(self: &Arc<Self>, Row { task, owner }: Row) -> Result<Task> {
        match (self.run(&task.id), owner) {
            (Some(run), _) => Ok(run.task()),
            (None, Some(owner)) if !self.table.store.owner.is_alive(&owner) => {
                self.take_over(task, owner).await
            }
            (None, _) => Ok(task),
        }
    }

    pub(super) async fn all_current(self: &Arc<Self>, rows: Vec<Row>) -> Result<Vec<Task>> {
        let mut tasks = Vec::with_capacity(rows.len());
        for row in rows {
            tasks.push(self.current(row).await?);
        }
        Ok(tasks)
    }

    async fn take_over(self: &Arc<Self>, mut task: Task, dead_owner: String) -> Result<Task> {
        // It is left to a process that is set up for its host, unless none comes.
        if !self.resumer.reaches(&task.host) && stamps::now() - task.updated_at < self.keep_for {
            (task.progress.delivery, task.progress.inputs) = (Delivery::InDoubt, Vec::new());
            task.progress.activity = Some(format!("left running on {}", task.host));
            return Ok(task);
        }
        task.progress.is_stale = true;
        let jobs = self.clone();
        uninterrupted(async move {
            if jobs.table.take_over(&task.id, &dead_owner).await? {
                let run = jobs.list_run(task.clone());
                jobs.drive(&run, jobs.resumer.clone().resume(jobs.clone(), run.clone()));
            }
            Ok(task)
        })
        .await
    }

    pub async fn get(self: &Arc<Self>, id: &str) -> Result<Task> {
        self.wait_for(id, TIME_TO_REFRESH, |_| true).await
    }

    pub async fn wait_for(
        self: &Arc<Self>,
        id: &str,
        limit: Duration,
        is_enough: impl Fn(&Task) -> bool,
    ) -> Result<Task> {
        Ok(self.wait(&[id.into()], limit, |tasks| is_enough(&tasks[0])).await?.remove(0))
    }

    /// The tasks once `is_enough` accepts them, or as they stand when the time is up.
    pub async fn wait(
        self: &Arc<Self>,
        ids: &[String],
        limit: Duration,
        is_enough: impl Fn(&[Task]) -> bool,
    ) -> Result<Vec<Task>> {
        self.watch(Some(ids), limit, is_enough).await
    }

    /// Every unfinished task, once `is_enough` accepts them or the time is up.
    pub async fn wait_among_unfinished(
        self: &Arc<Self>,
        limit: Duration,
        is_enough: impl Fn(&[Task]) -> bool,
    ) -> Result<Vec<Task>> {
        self.watch(None, limit, is_enough).await
    }

    async fn watch(
        self: &Arc<Self>,
        ids: Option<&[String]>,
        limit: Duration,
        is_enough: impl Fn(&[Task]) -> bool,
    ) -> Result<Vec<Task>> {
        let (mut changes, start) = (self.changes.subscribe(), tokio::time::Instant::now());
        loop {
            let mut tasks = Vec::new();
            for id in ids.unwrap_or_default() {
                tasks.push(self.peek(id).await?);
            }
            if ids.is_none() {
                tasks = self.all_current(self.table.unfinished().await?).await?;
            }
            let left = limit.saturating_sub(start.elapsed());
            let is_fresh = tasks.iter().all(|task| !task.progress.is_stale);
            if left.is_zero() || (is_fresh && is_enough(&tasks)) {
                return Ok(tasks);
            }
            let is_announced = |task: &Task| task.has_ended() || self.run(&task.id).is_some();
            let is_all_announced = ids.is_some() && tasks.iter().all(is_announced);
            let pause = if is_all_announced { left } else { left.min(POLL_INTERVAL) };
            _ = tokio::time::timeout(pause, changes.changed()).await;
        }
    }

    /// Takes over every task whose process has gone, and learns how each stands.
    pub async fn recover_all(self: &Arc<Self>) -> Result<()> {
        self.wait_among_unfinished(TIME_TO_REFRESH, |_| true).await.map(drop)
    }

    /// Newest first.
    pub async fn list(self: &Arc<Self>, limit: usize) -> Result<Vec<Task>> {
        self.recover_all().await?;
        self.all_current(self.table.newest(limit).await?).await
    }

    pub async fn children(self: &Arc<Self>, parent: &str) -> Result<Vec<Task>> {
        self.all_current(self.table.children(parent).await?).await
    }

    /// The tasks that would break off if this process ended now.
    pub fn dependent(&self) -> Vec<String> {
        let runs = self.runs.lock();
        runs.values().filter(|run| run.depends_on_us()).map(|run| run.id.clone()).collect()
    }

    /// Ends those tasks in good order.
    pub async fn stop_dependent(self: &Arc<Self>) {
        let ids = self.dependent();
        ids.iter().filter_map(|id| self.run(id)).for_each(|run| run.abandon());
        _ = self.wait(&ids, Duration::MAX, |tasks| tasks.iter().all(Task::has_ended)).await;
    }
}

/// A caller may be dropped at any moment, and a row that is ours must never be left without its run.
async fn uninterrupted<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    tokio::spawn(work).await.map_err(|error| Code::Internal.error(error))?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{store::Store, task::Status};

    struct Completing;

    impl Resume for Completing {
        fn reaches(&self, host: &str) -> bool {
            host == "known"
        }

        fn resume(
            self: Arc<Self>,
            _: Arc<Jobs>,
            _: Arc<Run>,
        ) -> BoxFuture<'static, Result<Outcome>> {
            async { Ok(End::Completed.into()) }.boxed()
        }
    }

    async fn open(folder: &tempfile::TempDir) -> Arc<Jobs> {
        let table = Table::new(Store::open(folder.path().into()).await.unwrap(), String::new());
        Jobs::new(table, 60_000, Arc::new(Completing))
    }

    fn task(host: &str) -> Task {
        Task::new(host, "/project", None, Default::default())
    }

    #[tokio::test]
    async fn a_task_is_stored_before_its_work_starts_and_a_crash_of_the_work_ends_it() {
        let folder = tempfile::tempdir().unwrap();
        let (jobs, other) = (open(&folder).await, open(&folder).await);
        let (seen, was_seen) = tokio::sync::oneshot::channel();

        let reader = other.clone();
        let work = async move |run: Arc<Run>| -> Result<Outcome> {
            seen.send(reader.peek(&run.id).await.is_ok()).unwrap();
            panic!("a fault in the work")
        };
        let id = jobs.start(task("known"), work).await.unwrap().id.clone();

        let ended = other.wait_for(&id, Duration::MAX, Task::has_ended).await.unwrap();
        assert_eq!((was_seen.await, ended.error().unwrap().code), (Ok(true), Code::Internal));
    }

    #[tokio::test]
    async fn a_dead_processs_task_is_taken_over_only_by_one_that_reaches_its_host() {
        let folder = tempfile::tempdir().unwrap();
        let (dying, heir) = (open(&folder).await, open(&folder).await);
        let (near, far) = (task("known"), task("other"));
        let child = Task { parent: Some(near.id.clone()), ..task("known") };
        for task in [&near, &far, &child] {
            dying.table.insert(task.clone()).await.unwrap();
        }
        let status = async |task: &Task| heir.get(&task.id).await.unwrap().status();
        assert_eq!(status(&near).await, Status::Accepted);

        drop(dying);

        assert_eq!((status(&near).await, status(&far).await), (Status::Completed, Status::Unknown));
        assert_eq!(heir.children(&near.id).await.unwrap()[0].id, child.id);
    }
}
