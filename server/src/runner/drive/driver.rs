//! What a task has in hand between its steps.

use std::{path::Path, sync::Arc};

use ocmcp_tree::TreeLock;

use crate::{
    error::Result,
    jobs::{Jobs, Run},
    opencode::turn::Prompt,
    runner::{
        check::Tampering,
        plan::Plan,
        services::{Services, refuse_if_asking},
        warden::View,
        worker::Worker,
        workplace::Workplace,
    },
    task::{Report, Task},
};

pub(super) struct Driver {
    pub jobs: Arc<Jobs>,
    pub services: Arc<Services>,
    pub run: Arc<Run>,
    pub plan: Plan,
    pub report: Report,
    pub worker: Option<Worker>,
    pub workplace: Option<Workplace>,
    /// Absent for a plain prompt.
    pub view: Option<View>,
    /// The position of the current model in the contract's.
    pub model: usize,
    /// The last prompt, if no model has seen it yet.
    pub unseen: Option<Prompt>,
    /// Where the tool calls begin that were made since the last inspection, if all of them are known.
    pub first_new_call: Option<usize>,
    pub tampering: Tampering,
    /// What the sandbox seemed to refuse a command of the worker.
    pub refusal: Option<ocmcp_sandbox::Refusal>,
}

impl Driver {
    /// `None` if the task was cancelled first.
    pub async fn lock_project(&self, root: &Path) -> Result<Option<TreeLock>> {
        let meanwhile = |holder: &Task| {
            if self.plan.contract.unattended {
                refuse_if_asking(holder)?;
            }
            self.run.note(|progress| {
                progress.activity =
                    Some(format!("waiting for {}, which works in this project", holder.id));
                progress.blocked_by = holder.as_blocker();
            });
            Ok(())
        };
        let lock = self.services.lock(&self.jobs, root, &self.run.id, meanwhile);
        let lock = self.run.cancelled.run_until_cancelled(lock).await.transpose()?;
        self.run.note(|progress| (progress.activity, progress.blocked_by) = (None, None));
        Ok(lock.filter(|_| !self.run.cancelled.is_cancelled()))
    }

    /// Takes a new look, after the workplace was opened or brought up to date.
    pub fn refresh_view(&mut self) {
        if let (Some((guards, writing)), Some(workplace)) = (self.plan.writing(), &self.workplace) {
            self.view = Some(workplace.view(guards, writing, self.plan.contract.network));
        }
    }
}
