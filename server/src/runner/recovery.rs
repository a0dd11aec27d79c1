//! Picks up turns that this process did not send: those of a process that has gone, and those
//! that someone started without a job. Nothing here ever sends a prompt.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{FutureExt, future::BoxFuture};
use tokio::task::block_in_place;

use super::{
    changes, race,
    services::Services,
    warden::{ProtectedFiles, View},
    worker::Watch,
    workplace::{InPlace, hold, save_undo},
};
use crate::{
    advice,
    error::{Code, Result},
    jobs::{Jobs, Outcome, Resume, Run, abandoned},
    opencode::{
        Site,
        records::Message,
        turn::{End, Ending, TIME_TO_RETURN, TIME_TO_START, Turn},
    },
    routing::{Purpose, lists::find_agent},
    stamps,
    task::{Baseline, Delivery, Phase, Report, Task},
};

impl Resume for Services {
    fn reaches(&self, host: &str) -> bool {
        self.routing.hosts.with_key(host).is_some()
    }

    fn resume(
        self: Arc<Self>,
        jobs: Arc<Jobs>,
        run: Arc<Run>,
    ) -> BoxFuture<'static, Result<Outcome>> {
        async move {
            let task = run.task();
            if task.contract.races {
                let children = jobs.children(&task.id).await?.into_iter().map(|child| child.id);
                let have_ended = |tasks: &[Task]| tasks.iter().all(Task::has_ended);
                let children =
                    jobs.wait(&children.collect::<Vec<_>>(), Duration::MAX, have_ended).await?;
                return race::conclude(&jobs, &run, children).await;
            }
            if task.contract.is_guarded() {
                return Ok(self.wind_up(&jobs, &run).await);
            }
            let site = self.reopen(&run, Purpose::Plain).await?;
            // A host of the dead process's own has gone with it.
            follow(&run, &site, !site.is_ours() && is_recent(task.updated_at)).await
        }
        .boxed()
    }
}

impl Services {
    /// Nothing guards the worker any more, so it is stopped, and what it changed is kept unchecked.
    async fn wind_up(&self, jobs: &Jobs, run: &Arc<Run>) -> Outcome {
        let (task, mut report) = (run.task(), Report::default());
        let stop = async {
            let site = self.reopen(run, Purpose::Guarded).await?;
            Result::<_>::Ok(
                catch_up(run, &site, !site.is_ours() && is_recent(task.updated_at))
                    .await?
                    .stop()
                    .await,
            )
        };
        if task.message_id.is_some() {
            match stop.await {
                Ok(Ending { work, .. }) => report.work = work,
                Err(error) => report.warn(error.message),
            }
        }
        if let Err(error) = self.keep_work(jobs, run, &mut report).await {
            report.warn(format!("What the worker changed is unknown. {}", error.message));
        }
        let next = match report.applied {
            Some(true) => "Its work had already landed in the project.",
            Some(false) => advice::AFTER_CRASH_IN_COPY,
            None => advice::AFTER_CRASH_IN_PLACE,
        };
        Outcome { end: End::Failed(abandoned().next(next)), report }
    }

    async fn keep_work(&self, jobs: &Jobs, run: &Arc<Run>, report: &mut Report) -> Result<()> {
        let task = run.task();
        let Some(baseline) = task.baseline else { return Ok(()) };
        let (trees, id) = (self.trees().await?, &task.id);
        let work = block_in_place(|| -> Result<_> {
            // Whoever takes the lock finishes or rolls back a landing that was killed.
            let _lock = trees.try_lock_as(task.directory.as_ref(), id)?;
            if baseline == Baseline::OfProject {
                InPlace::recover(&trees, id)?;
            }
            // Once a check has run, the copy may hold its files too, or lack some of the work.
            let work = trees
                .held(id)
                .map(|held| held.changes)
                .or_else(|_| trees.changes_since_baseline(id))?;
            (report.touched, report.diff_stat) = (work.paths(), work.diff_stat());
            match baseline {
                Baseline::OfProject => save_undo(&trees, id, &work, report),
                Baseline::OfCopy if trees.can_undo(task.work_id())? => {
                    (report.applied, report.can_undo) = (Some(true), true);
                    report.recorded_as.clone_from(&task.report.recorded_as);
                }
                Baseline::OfCopy => hold(&trees, id, &work, report)?,
            }
            trees.drop_baseline(id)?;
            Ok(work)
        })?;
        // In place, the changes include the check's, and that could read the protected files.
        let mut view = None;
        if baseline == Baseline::OfProject && task.contract.check.is_some() {
            view = Some(self.view_of(run, work.project().top()).await?);
        }
        let diff = block_in_place(|| changes::diff(report, &work, view.as_ref().map(View::masks)))?;
        jobs.table.save_diff(id, diff).await
    }

    async fn view_of(&self, run: &Arc<Run>, top: &Path) -> Result<View> {
        let site = self.reopen(run, Purpose::Guarded).await?;
        let protected = ProtectedFiles::of(&site, &find_agent(&site, None).await?).await?;
        Ok(View::for_reading(&self.confinement().await, &protected, top, false))
    }

    async fn reopen(&self, run: &Arc<Run>, purpose: Purpose) -> Result<Site> {
        let lost = |why: &str| Code::HostLost.error(format!("The job's OpenCode was lost. {why}"));
        let (task, first_try, hosts) = (run.task(), Instant::now(), &self.routing.hosts);
        let host = hosts
            .with_key(&task.host)
            .ok_or_else(|| lost("No ocmcp that is set up for it has run since."))?;
        let host = hosts.for_purpose(host, purpose);
        loop {
            let error = match Site::open(&host, &task.directory).await {
                Ok(site) => return Ok(site),
                Err(error) => error,
            };
            // A wrong password says nothing about the job, and a host may be out of reach for a moment.
            let may_return = host.attach.is_some() && first_try.elapsed() < TIME_TO_RETURN;
            if error.code != Code::HostAuthFailed && !may_return || run.cancelled.is_cancelled() {
                return Err(lost(&error.message));
            }
            run.note(|progress| {
                (progress.delivery, progress.is_stale) = (Delivery::InDoubt, false);
                (progress.activity, progress.inputs) = (Some(error.to_string()), Vec::new());
            });
            let pause = if may_return { TIME_TO_RETURN / 15 } else { Duration::MAX };
            run.cancelled.run_until_cancelled(tokio::time::sleep(pause)).await;
        }
    }
}

/// The id of the task for a session's prompt, by default its latest. One is made if there is none.
pub(super) async fn task_of_turn(
    jobs: &Arc<Jobs>,
    site: &Site,
    session: &str,
    prompt: Option<&str>,
) -> Result<String> {
    let mut known = jobs.of_session(session).await?;
    // A host that was only out of reach may have finished the turn after all.
    known.retain(|task| {
        site.is_ours()
            || task.contract.is_guarded()
            || task.error().is_none_or(|error| error.code != Code::HostLost)
    });
    if let Some(unfinished) =
        known.iter().find(|task| !task.has_ended()).filter(|_| prompt.is_none())
    {
        return Ok(unfinished.id.clone());
    }
    let task_for = |prompt: &str| {
        known
            .iter()
            .find(|task| task.message_id.as_deref() == Some(prompt))
            .map(|task| task.id.clone())
    };
    if let Some(id) = prompt.and_then(task_for) {
        return Ok(id);
    }
    let is_wanted =
        |message: &Message| message.role == "user" && prompt.is_none_or(|id| id == message.id);
    let message = site.messages_from(session, is_wanted).await?.into_iter().next();
    let stored = message.as_ref().and_then(|message| task_for(&message.id));
    // A later task may have failed before its prompt was stored.
    let newest =
        known.first().filter(|_| prompt.is_none() && (stored.is_some() || message.is_none()));
    if let Some(id) = newest.map(|task| task.id.clone()).or(stored) {
        return Ok(id);
    }
    let message = message.ok_or_else(|| {
        Code::NotFound
            .error(format!("The session {session} has no such prompt."))
            .next("Send one first.")
    })?;
    let mut task = Task::new(site.host.key(), site.directory(), None, Default::default());
    (task.session_id, task.message_id, task.phase) =
        (Some(session.into()), Some(message.id), Phase::Working);
    (task.progress.delivery, task.progress.is_stale) = (Delivery::Sent, true);
    let site = site.clone();
    let work = async move |run| follow(&run, &site, is_recent(message.created)).await;
    Ok(jobs.start(task, work).await?.id.clone())
}

async fn catch_up(run: &Run, site: &Site, may_yet_start: bool) -> Result<Turn> {
    let task = run.task();
    let (Some(session), Some(prompt)) = (&task.session_id, &task.message_id) else {
        return Err(Code::TurnIncomplete
            .error("ocmcp ended before it had sent this job's prompt.")
            .next("Start the task again."));
    };
    run.attend(site);
    let mut turn = Turn::open(site, session, prompt, false).await?;
    turn.catch_up(may_yet_start);
    Ok(turn)
}

async fn follow(run: &Arc<Run>, site: &Site, may_yet_start: bool) -> Result<Outcome> {
    let watch =
        Watch { run, site, contract: &Default::default(), vetting: None, has_fallback: false };
    let Ending { end, work, .. } =
        watch.follow(catch_up(run, site, may_yet_start).await?).await.ending;
    Ok(Outcome { end, report: Report { work, ..Report::default() } })
}

/// An older prompt has started, or never will.
fn is_recent(sent_at: i64) -> bool {
    stamps::now() - sent_at < TIME_TO_START.as_millis() as i64
}
