//! A request that has passed the guards, with all that its task needs to run.

use std::sync::Arc;

use ocmcp_tree::{Project, Scope};
use tokio_util::sync::CancellationToken;

use super::{confinement::Confinement, warden::ProtectedFiles};
use crate::{
    jobs::Terms,
    opencode::{
        Site,
        records::{Agent, Session},
        turn::Prompt,
    },
    task::{Briefing, Contract, Report, Task, course::Origin},
};

#[derive(Clone)]
pub(super) struct Plan {
    pub contract: Contract,
    pub origin: Origin,
    /// The project itself, also when the work is done in a copy.
    pub site: Site,
    pub title: Option<String>,
    pub prompt: Prompt,
    pub message_id: Option<String>,
    /// A task in a copy gets a new one later, unless the copy lies where this one works.
    pub session: Option<Session>,
    /// Whether the session belongs to an earlier delegation.
    pub is_session_guarded: bool,
    pub guards: Option<Guards>,
    /// Cancels the other tasks of a race, once this one has landed.
    pub rivals: Option<CancellationToken>,
}

#[derive(Clone)]
pub(super) struct Guards {
    pub agent: Agent,
    pub confinement: Arc<Confinement>,
    pub protected_files: ProtectedFiles,
    pub servers: Vec<String>,
    pub notes: Briefing,
    /// What the session will keep, with what it was told of earlier tasks.
    pub terms: Terms,
    /// Absent for a task that only reads.
    pub writing: Option<Writing>,
}

#[derive(Clone)]
pub(super) struct Writing {
    pub project: Project,
    pub scope: Scope,
    /// The project's command for readying a copy that lacks its ignored folders.
    pub setup: Option<String>,
    /// The task that this one follows up or lands.
    pub earlier: Option<Arc<Task>>,
    /// Nobody asked for a copy, so a project that is too large for one is worked on in place.
    pub may_fall_back: bool,
}

impl Plan {
    pub fn writing(&self) -> Option<(&Guards, &Writing)> {
        self.guards.as_ref().and_then(|guards| Some((guards, guards.writing.as_ref()?)))
    }

    pub fn new_task(&self) -> Task {
        let (host, directory) = (self.site.host.key(), self.site.directory());
        let session = self.session.as_ref().filter(|_| !self.contract.in_copy);
        Task {
            session_id: session.map(|session| session.id.clone()),
            ..Task::new(host, directory, self.title.clone(), self.contract.clone())
        }
    }
}

impl Writing {
    /// The report of held work to start from.
    pub fn held_report(&self) -> Option<&Report> {
        self.earlier.as_ref().map(|task| &task.report).filter(|report| report.is_held)
    }

    /// The id of that work.
    pub fn held_work(&self) -> Option<&str> {
        self.earlier.as_ref().filter(|task| task.report.is_held).map(|task| task.work_id())
    }
}
