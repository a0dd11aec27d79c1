//! The way into the runner: starting a task, and landing or undoing the work of one that has ended.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use ocmcp_tree::{TreeLock, Undone};
use tokio::task::block_in_place;

use super::{
    admission::Admission,
    confinement::Confinement,
    drive::drive,
    recovery::task_of_turn,
    request::Request,
    services::{Services, refuse_if_asking},
    workplace::{already_applied, land},
};
use crate::{
    advice, blocking,
    error::{Code, Result},
    jobs::{Jobs, Outcome, Run, Table, Terms},
    opencode::{Site, turn::End},
    routing::Routing,
    settings::Settings,
    store::Store,
    task::{Contract, Phase, Report, Task},
};

/// Landing and copying take moments. A task that keeps the project for longer may do so for an hour.
const TIME_TO_GET_PROJECT: Duration = Duration::from_secs(20);

pub struct Engine {
    pub jobs: Arc<Jobs>,
    services: Arc<Services>,
}

impl Engine {
    pub async fn open(settings: &Settings, routing: Arc<Routing>) -> Result<Self> {
        let services = Arc::new(Services::new(settings, routing)?);
        let store =
            Store::open(settings.store_root.clone().unwrap_or(services.state_folder.clone()))
                .await?;
        let jobs = Jobs::new(
            Table::new(store, settings.scope.clone()),
            settings.job_ttl_ms as i64,
            services.clone(),
        );
        tokio::spawn(jobs.clone().carry_out_orders());
        Ok(Self { jobs, services })
    }

    /// Every prompt comes through here. Returns the job's id.
    pub async fn start(
        &self,
        site: Site,
        settings: &Settings,
        mut request: Request<'_>,
    ) -> Result<String> {
        let admission = Admission { jobs: &self.jobs, services: &self.services, settings, site };
        let (plan, mut name) = match request.delegation.take() {
            Some(asked) => (admission.delegation(request, &asked).await?, asked.name),
            None => (admission.plain(request).await?, None),
        };
        if let (Some(name), Some(session)) = (&mut name, &plan.session) {
            name.bind(session, plan.contract.writes()).await?;
        }
        let (task, jobs, services) = (plan.new_task(), self.jobs.clone(), self.services.clone());
        let work = async move |run| {
            let outcome = drive(jobs, services, run, plan).await?;
            if let Some(name) = name {
                name.count(&outcome.report.work).await?;
            }
            Ok(outcome)
        };
        Ok(self.jobs.start(task, work).await?.id.clone())
    }

    pub async fn task_of_turn(
        &self,
        site: &Site,
        session: &str,
        prompt: Option<&str>,
    ) -> Result<String> {
        task_of_turn(&self.jobs, site, session, prompt).await
    }

    /// The task, if its work is held.
    pub async fn held(&self, id: &str) -> Result<Task> {
        let task = self.ended_delegation(self.jobs.get(id).await?)?;
        if let Some(later) = self.landed_follow_up(&task).await? {
            return Err(Code::NotFound
                .error(format!("That job's work has landed as part of its follow-up, {later}."))
                .next("There is nothing left to do."));
        }
        match &task.report {
            report if report.is_held || report.undone => Ok(task),
            report if report.can_undo => Err(already_applied()),
            _ => Err(Code::NotFound
                .error("That job has no work that is held.")
                .next(advice::LIST_JOBS)),
        }
    }

    /// The newest task that went on from this one's held work, if it is in the project.
    async fn landed_follow_up(&self, task: &Task) -> Result<Option<String>> {
        let Some(session) = task.session_id.as_ref().filter(|_| task.report.is_held) else {
            return Ok(None);
        };
        let terms = Terms::of(&self.jobs.table.store, session).await?;
        let Some(latest) = terms.and_then(|terms| terms.latest_task) else { return Ok(None) };
        Ok(self.jobs.get(&latest).await.ok().filter(|it| it.report.can_undo).map(|it| it.id))
    }

    /// Starts a task that runs the check on the project as it will be, and lands the work if it passes.
    pub async fn check_and_land(
        &self,
        site: Site,
        settings: &Settings,
        held: Task,
    ) -> Result<String> {
        let work_id = held.work_id().to_owned();
        let admission = Admission { jobs: &self.jobs, services: &self.services, settings, site };
        let plan = admission.held_work(held).await?;
        let mut task = plan.new_task();
        // So that the id which the caller already has undoes it too.
        task.report.recorded_as = Some(work_id.clone());
        let (jobs, services) = (self.jobs.clone(), self.services.clone());
        let work = async move |run: Arc<Run>| {
            let mut outcome = drive(jobs, services, run, plan).await?;
            // A try that failed must not count as more work to land.
            outcome.report.recorded_as = Some(work_id);
            Ok(outcome)
        };
        Ok(self.jobs.start(task, work).await?.id.clone())
    }

    /// Lands held work as it is. Returns the id of a job that has the report of that.
    pub async fn land_unchecked(&self, held: Task) -> Result<String> {
        let (trees, work_id) = (self.services.trees().await?, held.work_id().to_owned());
        let lock = self.lock(held.directory.as_ref(), &held.id).await?;
        // Another caller may have landed it while this one waited for the lock.
        let held = self.held(&held.id).await?;
        let contract = Contract { check: None, races: false, ..held.contract };
        let mut task = Task::new(&held.host, &held.directory, held.title, contract);
        (task.phase, task.report.recorded_as) = (Phase::Landing, Some(work_id.clone()));
        let table = self.jobs.table.clone();
        let work = async move |run: Arc<Run>| {
            let Report { touched, packages, diff_stat, .. } = held.report;
            let mut report = Report { touched, packages, diff_stat, ..run.task().report };
            block_in_place(|| land(&trees, &work_id, &trees.held(&work_id)?.changes, &mut report))?;
            table.amend(&work_id, Task::note_applied).await?;
            drop(lock);
            table.save_diff(&run.id, table.diff(&held.id).await?.unwrap_or_default()).await?;
            Ok(Outcome { end: End::Completed, report })
        };
        let id = self.jobs.start(task, work).await?.id.clone();
        Ok(self.jobs.wait_for(&id, Duration::MAX, Task::has_ended).await?.id)
    }

    pub async fn undo(&self, id: &str) -> Result<Undone> {
        // An undo record outlasts its job.
        let task =
            self.jobs.get(id).await.ok().map(|task| self.ended_delegation(task)).transpose()?;
        if task.as_ref().is_some_and(|task| task.report.is_held) {
            return Err(Code::NotFound
                .error("That job's work is held and is not in the project.")
                .next("There is nothing to undo."));
        }
        let (trees, work_id) =
            (self.services.trees().await?, task.as_ref().map_or(id, Task::work_id).to_owned());
        let lock = self.lock(&trees.undo_root(&work_id)?, id).await?;
        let record = work_id.clone();
        // The lock goes with the work, which cannot be cancelled.
        let undone = blocking(move || {
            let _lock = lock;
            trees.undo(&record)
        })
        .await;
        if matches!(undone, Ok(_) | Err(ocmcp_tree::Error::AlreadyUndone { .. }))
            && let Err(error) = self.jobs.table.amend(&work_id, Task::note_undone).await
        {
            tracing::warn!("{error}");
        }
        Ok(undone?)
    }

    /// Whether the folder is a copy, which serves one task after another.
    pub fn is_copy(&self, folder: &str) -> bool {
        self.services.is_copy(folder)
    }

    pub async fn confinement(&self) -> Arc<Confinement> {
        self.services.confinement().await
    }

    pub async fn snapshot_place(&self) -> Result<String> {
        self.services
            .trees()
            .await
            .map(|_| self.services.state_folder.join("trees").display().to_string())
    }

    /// Returns once the copies of ended tasks are ready for the next.
    pub async fn wait_for_cleaning(&self) {
        self.services.wait_for_cleaning().await;
    }

    fn ended_delegation(&self, task: Task) -> Result<Task> {
        if !task.contract.is_guarded() {
            return Err(Code::NotFound
                .error("That job was no delegation, so its changes were not recorded.")
                .next(advice::REVERT_SESSION));
        }
        if !task.has_ended() {
            return Err(Code::Conflict
                .error("That job has not ended.")
                .next("Wait for it, or cancel it."));
        }
        Ok(task)
    }

    async fn lock(&self, root: &Path, holder: &str) -> Result<TreeLock> {
        let (root, begun) = (self.services.guard.write_root(root)?, Instant::now());
        let meanwhile = |other: &Task| {
            refuse_if_asking(other)?;
            if begun.elapsed() < TIME_TO_GET_PROJECT {
                return Ok(());
            }
            let why = format!("The job {} is at work in this project.", other.id);
            Err(Code::Conflict.error(why).next("Wait for it, or cancel it."))
        };
        self.services.lock(&self.jobs, &root, holder, meanwhile).await
    }
}
