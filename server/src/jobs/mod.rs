//! Durable jobs. One process drives each; any can read it, wait for it or give it an order.

mod job;
mod orders;
mod recovery;
mod run;
mod table;
pub mod tasks;

use std::{collections::HashMap, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures::FutureExt;
pub use job::{Job, Outcome, Status};
use parking_lot::Mutex;
pub use run::Run;
use table::Row;
use tokio::sync::watch;

use crate::{
    error::{Code, Result, excerpt},
    opencode::turn::End,
    routing::Routing,
    settings::Settings,
    store::Store,
};

/// SQLite cannot announce another process's writes, so while we wait for one we look this often.
const GLANCE: Duration = Duration::from_millis(50);
/// How long a reader waits for the true state of a job that was just taken over.
const TIME_TO_REFRESH: Duration = Duration::from_secs(25);
const MAX_RUNNING: usize = 1000;

pub struct Jobs {
    pub store: Store,
    routing: Arc<Routing>,
    scope: String,
    keep_for: i64,
    /// The jobs that this process drives.
    runs: Mutex<HashMap<String, Arc<Run>>>,
    changes: watch::Sender<()>,
}

impl Jobs {
    pub fn open(store: Store, settings: &Settings, routing: Arc<Routing>) -> Result<Arc<Self>> {
        let (scope, keep_for) = (settings.scope.clone(), settings.job_ttl_ms as i64);
        let jobs = Arc::new(Self {
            store,
            routing,
            scope,
            keep_for,
            runs: Mutex::default(),
            changes: watch::Sender::default(),
        });
        tokio::spawn(jobs.clone().carry_out_orders());
        Ok(jobs)
    }

    /// Records the job, and only then starts its work, which outlives the caller.
    pub fn start<F>(
        self: &Arc<Self>,
        job: Job,
        work: impl FnOnce(Arc<Run>) -> F,
    ) -> Result<Arc<Run>>
    where
        F: Future<Output = Result<Outcome>> + Send + 'static,
    {
        let mut runs = self.runs.lock();
        if runs.len() >= MAX_RUNNING {
            return Err(Code::LimitExceeded
                .error(format!("{MAX_RUNNING} jobs are under way."))
                .next("Wait for some, or cancel them."));
        }
        self.insert(&job)?;
        Ok(self.drive(&mut runs, job, work))
    }

    fn drive<F>(
        self: &Arc<Self>,
        runs: &mut HashMap<String, Arc<Run>>,
        job: Job,
        work: impl FnOnce(Arc<Run>) -> F,
    ) -> Arc<Run>
    where
        F: Future<Output = Result<Outcome>> + Send + 'static,
    {
        let run = Arc::new(Run::new(self.clone(), job));
        runs.insert(run.id.clone(), run.clone());
        let (work, finishing) = (AssertUnwindSafe(work(run.clone())).catch_unwind(), run.clone());
        tokio::spawn(async move {
            let outcome =
                work.await.unwrap_or_else(|_| Err(Code::Internal.error("The job's work crashed.")));
            finishing.finish(outcome.unwrap_or_else(|error| End::Failed(error).into())).await;
        });
        self.changes.send_replace(());
        run
    }

    fn run(&self, id: &str) -> Option<Arc<Run>> {
        self.runs.lock().get(id).cloned()
    }

    /// The job as last known, and whether this process would hear of a change to it.
    fn peek(self: &Arc<Self>, id: &str) -> Result<(Job, bool)> {
        if let Some(run) = self.run(id) {
            return Ok((run.job(), true));
        }
        let row = self.row(id)?.ok_or_else(|| {
            Code::JobNotFound
                .error(format!("There is no job `{}`, or it has expired.", excerpt(id)))
        })?;
        let job = self.current(row)?;
        let is_heard = job.has_ended() || self.run(id).is_some();
        Ok((job, is_heard))
    }

    /// A row's job, taken over first if the process that drove it has gone.
    fn current(self: &Arc<Self>, Row { job, owner }: Row) -> Result<Job> {
        match (self.run(&job.id), owner) {
            (Some(run), _) => Ok(run.job()),
            (None, Some(owner)) if !self.store.owner.is_alive(&owner) => self.recover(job, &owner),
            (None, _) => Ok(job),
        }
    }

    pub async fn get(self: &Arc<Self>, id: &str) -> Result<Job> {
        Ok(self.wait(&[id.into()], TIME_TO_REFRESH, |_| true).await?.remove(0))
    }

    /// The jobs once `is_enough` accepts them, or as they stand when the time is up.
    pub async fn wait(
        self: &Arc<Self>,
        ids: &[String],
        limit: Duration,
        is_enough: impl Fn(&[Job]) -> bool,
    ) -> Result<Vec<Job>> {
        let look = || {
            let (jobs, heard): (Vec<Job>, Vec<bool>) =
                ids.iter().map(|id| self.peek(id)).collect::<Result<_>>()?;
            Ok((jobs, heard.iter().all(|heard| *heard)))
        };
        self.watch(limit, look, is_enough).await
    }

    /// Every unfinished job, once `is_enough` accepts them or the time is up.
    pub async fn wait_among_unfinished(
        self: &Arc<Self>,
        limit: Duration,
        is_enough: impl Fn(&[Job]) -> bool,
    ) -> Result<Vec<Job>> {
        let look = || {
            Ok((
                self.unfinished_rows()?
                    .into_iter()
                    .map(|row| self.current(row))
                    .collect::<Result<_>>()?,
                false,
            ))
        };
        self.watch(limit, look, is_enough).await
    }

    async fn watch(
        &self,
        limit: Duration,
        look: impl Fn() -> Result<(Vec<Job>, bool)>,
        is_enough: impl Fn(&[Job]) -> bool,
    ) -> Result<Vec<Job>> {
        let mut changes = self.changes.subscribe();
        let start = tokio::time::Instant::now();
        loop {
            let (jobs, all_heard) = look()?;
            let left = limit.saturating_sub(start.elapsed());
            if left.is_zero() || (jobs.iter().all(|job| !job.is_stale) && is_enough(&jobs)) {
                return Ok(jobs);
            }
            _ = tokio::time::timeout(
                if all_heard { left } else { left.min(GLANCE) },
                changes.changed(),
            )
            .await;
        }
    }

    /// Takes over every job whose process has gone, and learns how each stands.
    pub async fn recover_all(self: &Arc<Self>) -> Result<()> {
        self.wait_among_unfinished(TIME_TO_REFRESH, |_| true).await.map(drop)
    }

    /// Newest first.
    pub async fn list(self: &Arc<Self>, limit: usize) -> Result<Vec<Job>> {
        self.recover_all().await?;
        self.newest_rows(limit)?.into_iter().map(|row| self.current(row)).collect()
    }

    /// Newest first, as stored.
    pub fn of_session(&self, session: &str) -> Result<Vec<Job>> {
        Ok(self.rows_of_session(session)?.into_iter().map(|row| row.job).collect())
    }

    /// The jobs that would break off if this process ended now.
    pub fn dependent(&self) -> Vec<String> {
        self.runs
            .lock()
            .values()
            .filter(|run| run.depends_on_us())
            .map(|run| run.id.clone())
            .collect()
    }

    /// Ends those jobs in good order.
    pub async fn stop_dependent(self: &Arc<Self>) {
        let ids = self.dependent();
        ids.iter().filter_map(|id| self.run(id)).for_each(|run| run.abandon());
        _ = self.wait(&ids, Duration::MAX, |jobs| jobs.iter().all(Job::has_ended)).await;
    }
}
