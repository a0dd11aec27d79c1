//! The step that gives the worker a prompt.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use tokio::task::block_in_place;

use super::driver::Driver;
use crate::{
    error::Result,
    opencode::{
        Supervisor,
        turn::{End, Ending, Prompt},
    },
    runner::{prompts, sessions::Post, warden::Warden, worker::Watch, workplace::Workplace},
    task::{
        FailedModel, ModelFailure,
        course::{Ask, Event, has_run_its_course},
    },
};

impl Driver {
    /// Whatever goes wrong counts as the turn's end, since its changes must still be looked at.
    pub(super) async fn prompt(&mut self, ask: Ask) -> Event {
        let (end, retry_after) = match self.turn(ask).await {
            Ok(Some(Ending { end, retry_after, .. })) => (end, retry_after),
            Ok(None) => (End::Cancelled, None),
            Err(error) => (End::Failed(error), None),
        };
        // A turn that broke off may have made calls that were never recorded.
        if !has_run_its_course(&end) && ModelFailure::of(&end).is_none() {
            self.first_new_call = None;
        }
        Event::TurnEnded { end, retry_after }
    }

    /// `None` if the task was cancelled before the prompt was sent.
    async fn turn(&mut self, ask: Ask) -> Result<Option<Ending>> {
        if let Ask::Resume(pause) = ask {
            self.run.doing("waiting for the provider's limit to pass");
            self.report.failed_models.pop();
            self.run.cancelled.run_until_cancelled(tokio::time::sleep(pause)).await;
        }
        if self.run.cancelled.is_cancelled() {
            return Ok(None);
        }
        let prompt = self.next_prompt(ask);
        if let Some(workplace) = &mut self.workplace {
            block_in_place(|| workplace.begin_turn())?;
        }
        if ask == Ask::Heal {
            self.set_up_copy().await?;
        }
        let edited_earlier = self.take_edited();
        let (plan, worker) =
            (&self.plan, self.worker.as_mut().expect("a session is opened before its prompt"));
        worker.site = worker.site.reopened().await?;

        let view = self.view.clone().filter(|view| !view.confinement.is_off());
        let warden =
            view.clone().map(|view| Arc::new(Warden::new(view, self.report.check.is_some())));
        let (mut vetting, mut supervision) = (None, None);
        if let (Some(guards), Some(view), Some(warden)) = (&plan.guards, &view, &warden) {
            let post = Post { plan, guards, site: &worker.site, top: view.tree() };
            let (limits, supervisor) = (post.limits(), warden.clone() as Arc<dyn Supervisor>);
            // The end of a reviewer's turn takes its shell out of the session's rules.
            if ask != Ask::Task && !plan.contract.writes() {
                post.restrict(&worker.session.id).await?;
            }
            if worker.site.is_supervised() {
                supervision = Some(
                    worker.site.supervise(&worker.session.id, &limits, supervisor.clone()).await?,
                );
            }
            vetting = Some((limits, supervisor));
        }

        let turn = worker.submit(&self.run, &prompt, plan.message_id.clone()).await?;
        let has_fallback = self.model + 1 < plan.contract.models.len();
        let watch = Watch {
            run: &self.run,
            site: &worker.site,
            contract: &plan.contract,
            vetting,
            has_fallback,
        };
        let mut watched = watch.follow(turn).await;
        let work = std::mem::take(&mut watched.ending.work);
        let left_work = plan.contract.is_guarded() && work.tools.iter().any(|call| call.background);
        let stopped =
            if left_work { worker.site.stop_session(&worker.session.id).await } else { Ok(()) };
        if let Some(supervision) = supervision
            && let Err(error) = supervision.end().await
        {
            tracing::warn!("{error}");
        }
        if let (Some(Workplace::InCopy(copy)), Some(warden)) = (&mut self.workplace, &warden) {
            let edited = warden.edited().filter(|_| worker.site.is_supervised());
            copy.edited = edited_earlier.zip(edited).map(|(earlier, now)| &earlier | &now);
        }
        self.refusal =
            warden.and_then(|warden| block_in_place(|| warden.close())).or(self.refusal.take());

        self.unseen = work.model.is_none().then(|| prompt.clone());
        self.report.add_turn(work, prompt.model.as_ref());
        self.report.extensions += watched.extensions;
        self.report.timeout_reason =
            watched.timeout_reason.filter(|_| watched.ending.end != End::Completed);
        if left_work {
            self.report.warn("The worker had left work in the background, which was stopped.");
        }
        if let Some(reason) = ModelFailure::of(&watched.ending.end) {
            let model = self.report.work.model.clone();
            self.report.failed_models.push(FailedModel {
                model,
                attempts: watched.attempts,
                reason,
            });
        }
        stopped.map(|()| Some(watched.ending))
    }

    /// The files written in the copy so far. What another MCP server writes cannot be known.
    fn take_edited(&mut self) -> Option<BTreeSet<PathBuf>> {
        let Some(Workplace::InCopy(copy)) = &mut self.workplace else { return None };
        let has_servers =
            self.plan.guards.as_ref().is_some_and(|guards| !guards.servers.is_empty());
        copy.edited.take().filter(|_| !has_servers)
    }

    fn next_prompt(&mut self, ask: Ask) -> Prompt {
        let saying = |text: String| Prompt {
            text,
            agent: self.plan.prompt.agent.clone(),
            ..Prompt::default()
        };
        let mut prompt = match ask {
            Ask::Task => {
                let worker = self.worker.as_ref().expect("a session is opened before its prompt");
                Prompt {
                    text: prompts::for_task(&self.plan, &worker.site, worker.is_new),
                    ..self.plan.prompt.clone()
                }
            }
            Ask::Resume(_) => self.unseen.take().unwrap_or_else(|| saying(prompts::RESUME.into())),
            Ask::Handover => {
                self.model += 1;
                self.unseen.take().unwrap_or_else(|| saying(prompts::HANDOVER.into()))
            }
            Ask::Heal => {
                self.report.heal_rounds += 1;
                let dropped = match &self.workplace {
                    Some(Workplace::InCopy(copy)) => &copy.dropped[..],
                    _ => &[],
                };
                saying(prompts::for_healing(
                    self.report.check.as_ref().expect("a check has failed"),
                    dropped,
                ))
            }
        };
        prompt.model = self.plan.contract.models.get(self.model).cloned().or(prompt.model);
        prompt
    }
}
