//! The steps before the first prompt: the session's queue, the workplace, and the worker's rules.

use std::{path::Path, sync::Arc};

use ocmcp_tree::{CopyOptions, IgnoredFolders};
use tokio::task::block_in_place;

use super::driver::Driver;
use crate::{
    error::Result,
    jobs::Terms,
    opencode::{Site, turn::End},
    runner::{
        check::preflight,
        prompts::recap,
        sessions::{Post, fit_to_agent},
        warden::View,
        worker::Worker,
        workplace::{InCopy, InPlace, Workplace},
    },
    task::{
        Baseline,
        course::{Event, Origin},
    },
};

impl Driver {
    pub(super) async fn queue(&mut self) -> Result<Event> {
        let worker = self.worker.as_mut().expect("only a task with a session is queued");
        let waiting = self.jobs.wait_for_session(&self.run, &worker.session.id);
        let Some(had_to_wait) =
            self.run.cancelled.run_until_cancelled(waiting).await.transpose()?
        else {
            return Ok(Event::Ended(End::Cancelled));
        };
        // The tasks ahead may have changed the session's model or agent.
        if had_to_wait {
            worker.site = worker.site.reopened().await?;
            worker.session = worker.site.session(&worker.session.id).await?;
        }
        Ok(Event::Done)
    }

    pub(super) async fn prepare(&mut self) -> Result<Event> {
        let Some(guards) = &self.plan.guards else {
            let Worker { site, session, .. } =
                self.worker.as_ref().expect("a plain task has its session");
            return fit_to_agent(&self.plan, site, session).await.map(|()| Event::Done);
        };
        let wants_copy = self.plan.contract.in_copy;
        self.report.notes_used = guards.notes.note_ids.clone();
        self.report.confinement = Some(guards.confinement.describe(&self.plan.site));
        match &guards.writing {
            None => {
                let top = self.services.trees().await.ok().zip(self.plan.site.local_folder());
                let project = top.and_then(|(trees, folder)| trees.project(folder).ok());
                let top = project
                    .as_ref()
                    .map_or(Path::new(self.plan.site.directory()), |project| project.top());
                self.view = Some(View::for_reading(
                    &guards.confinement,
                    &guards.protected_files,
                    top,
                    self.plan.contract.network,
                ));
            }
            Some(writing) => {
                // Held work includes the lock files that its check updated, whatever its scope.
                if let Some(held) = writing.held_report() {
                    self.report.changed_by_check.clone_from(&held.changed_by_check);
                }
                if let Some(check) = self
                    .plan
                    .contract
                    .check
                    .as_ref()
                    .filter(|_| writing.setup.is_none() && writing.earlier.is_none())
                {
                    preflight(check, writing.project.root(), &self.plan.prompt.text)?;
                }
                if !self.open_workplace().await? {
                    return Ok(Event::Ended(End::Cancelled));
                }
                self.set_up_copy().await?;
            }
        }
        if self.plan.origin != Origin::HeldWork {
            self.open_session().await?;
        }
        Ok(if wants_copy && !self.plan.contract.in_copy {
            Event::PreparedInPlace
        } else {
            Event::Done
        })
    }

    /// Returns false if the task was cancelled first.
    async fn open_workplace(&mut self) -> Result<bool> {
        let (guards, writing) = self.plan.writing().expect("only a writing task has a workplace");
        let (trees, id, root) =
            (self.services.trees().await?, &self.run.id, writing.project.root());
        let Some(lock) = self.lock_project(root).await? else { return Ok(false) };
        let mut lease = None;
        if self.plan.contract.in_copy {
            self.run.doing("copying the project");
            let (protected, top) =
                (guards.protected_files.clone(), writing.project.top().to_owned());
            let is_confined = !guards.confinement.is_off();
            let options = CopyOptions {
                ignored: if guards.confinement.layers_copies() {
                    IgnoredFolders::Layered
                } else {
                    IgnoredFolders::Cloned
                },
                withhold: Arc::new(move |file| is_confined && protected.contains(&top.join(file))),
            };
            match block_in_place(|| trees.lease(root, options)) {
                Err(error) if error.rules_out_copy() && writing.may_fall_back => {
                    self.report.warn(format!("The work was done in place. {error}"));
                }
                leased => lease = Some(leased?),
            }
        }
        let workplace = block_in_place(|| -> Result<_> {
            Ok(match lease {
                Some(lease) => {
                    drop(lock);
                    Workplace::InCopy(InCopy::open(trees, id, lease, writing.held_work())?.into())
                }
                None => {
                    let before = trees.snapshot(root)?;
                    Workplace::InPlace(InPlace::open(trees, id, lock, before)?.into())
                }
            })
        })?;
        let in_copy = matches!(workplace, Workplace::InCopy(_));
        (self.workplace, self.plan.contract.in_copy) = (Some(workplace), in_copy);
        self.refresh_view();
        let baseline = if in_copy { Baseline::OfCopy } else { Baseline::OfProject };
        self.run
            .commit(|task| (task.baseline, task.contract.in_copy) = (Some(baseline), in_copy))
            .await?;
        Ok(true)
    }

    /// A follow-up keeps its session, unless it works in a copy that lies elsewhere than the last.
    async fn open_session(&mut self) -> Result<()> {
        let (plan, view) = (&self.plan, self.view.as_ref().expect("a guarded task has a view"));
        let guards = plan.guards.as_ref().expect("and guards");
        let folder =
            self.workplace.as_ref().filter(|_| plan.contract.in_copy).map(Workplace::folder);
        let folder = folder.map_or(plan.site.directory().into(), Path::to_string_lossy);
        let site = Site::open(&plan.site.host, &folder).await?;
        let post = Post { plan, guards, site: &site, top: view.tree() };
        let earlier = plan
            .session
            .clone()
            .filter(|session| !plan.contract.in_copy || session.directory == folder);
        let worker = match (self.worker.take(), earlier) {
            (Some(worker), _) if worker.is_new => worker,
            (known, Some(session)) => {
                post.restrict(&session.id).await?;
                Worker {
                    session: known.map_or(session, |known| known.session),
                    site,
                    is_new: false,
                }
            }
            (_, None) => Worker { session: post.create_session().await?, site, is_new: true },
        };
        self.worker = Some(worker);
        self.save_terms(None).await
    }

    /// `answer` is the worker's, once it has one.
    pub(super) async fn save_terms(&self, answer: Option<&str>) -> Result<()> {
        let (Some(guards), Some(worker)) = (&self.plan.guards, &self.worker) else { return Ok(()) };
        let (in_copy, session) = (self.plan.contract.in_copy, &worker.session.id);
        let terms = Terms {
            isolated: in_copy,
            recap: in_copy.then(|| recap(&self.plan, guards, answer)),
            latest_task: in_copy.then(|| self.run.id.clone()),
            latest_session: in_copy.then(|| session.clone()),
            ..guards.terms.clone()
        };
        let earlier = guards
            .terms
            .latest_task
            .clone()
            .map(|earlier| if answer.is_some() { self.run.id.clone() } else { earlier });
        terms.save(&self.jobs.table.store, session, earlier).await
    }
}
