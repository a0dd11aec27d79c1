//! Guarded delegation: a job whose worker is restricted beforehand and checked afterwards.

mod attempt;
mod authorship;
mod brief;
mod check;
pub mod choice;
mod contract;
mod in_place;
mod isolated;
pub mod models_file;
pub mod named;
mod report;
mod session;
mod worker;

use std::{path::PathBuf, sync::Arc, time::Duration};

pub use brief::{Brief, Briefing, Policy};
pub use contract::Contract;
use ocmcp_tree::{Guard, Scope, Store as Trees, Undone};
pub use report::{Report, Status};
use tokio::sync::OnceCell;

use crate::{
    blocking,
    error::{Code, Result},
    jobs::{Job, Jobs, tasks::title_for},
    opencode::{Site, records::Agent, turn::Attachment},
    routing::models::find_agent,
    settings::Settings,
};

const UNDO_KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Delegator {
    pub jobs: Arc<Jobs>,
    guard: Guard,
    verify_timeout: Duration,
    state_folder: PathBuf,
    trees: OnceCell<Trees>,
}

/// A brief that has passed the guards.
struct Plan {
    brief: Brief,
    site: Site,
    agent: Agent,
    attachments: Vec<Attachment>,
    contract: Contract,
    verify_timeout: Duration,
    /// Absent for a task that only reads.
    writing: Option<Writing>,
}

struct Writing {
    root: PathBuf,
    scope: Scope,
    trees: Trees,
}

impl Delegator {
    pub fn new(jobs: Arc<Jobs>, settings: &Settings) -> Result<Self> {
        Ok(Self {
            jobs,
            guard: Guard::new(settings.allowed_dirs.clone().unwrap_or_default()),
            verify_timeout: Duration::from_secs(settings.verify_timeout_seconds),
            state_folder: settings.state_folder()?.join("trees"),
            trees: OnceCell::new(),
        })
    }

    /// Returns the job's id.
    pub async fn start(&self, site: Site, brief: Brief) -> Result<String> {
        let title = brief.title.clone().unwrap_or_else(|| title_for(&brief.text).into());
        let mut plan = self.plan(site, Brief { title: Some(title.clone()), ..brief }).await?;
        let job = Job { is_delegation: true, ..Job::new(&plan.site, Some(title)) };
        let run = if plan.contract.isolated || plan.brief.races {
            self.jobs.start(job, |run| isolated::run(run, plan.into()))?
        } else {
            let session = plan.open_session(&self.jobs, &plan.site).await?;
            let tally = plan
                .brief
                .name
                .take()
                .map(|name| name.bind(&session.record, plan.contract.read_only))
                .transpose()?;
            let job = Job { session_id: Some(session.record.id.clone()), ..job };
            self.jobs.start(job, |run| async move {
                let outcome = in_place::run(&run, &plan, session).await?;
                tally.map(|tally| tally.count(&outcome.work)).transpose()?;
                Ok(outcome)
            })?
        };
        Ok(run.id.clone())
    }

    async fn plan(&self, site: Site, mut brief: Brief) -> Result<Plan> {
        let contract = Contract::for_brief(&self.jobs, &site, &mut brief).await?;
        let writing = if contract.read_only {
            None
        } else {
            let root = self.guard.write_root(local_folder(&site)?)?;
            Some(Writing {
                scope: Scope::new(&root, &contract.allowed_paths)?,
                trees: self.trees().await?.clone(),
                root,
            })
        };
        let mut agent = find_agent(&site, None).await?;
        agent.rules.extend(contract.inherited_rules.iter().cloned());
        let attachments = self.attachments(&site, &agent, &brief.files).await?;
        Ok(Plan {
            brief,
            site,
            agent,
            attachments,
            contract,
            verify_timeout: self.verify_timeout,
            writing,
        })
    }

    /// OpenCode applies no rule to an attachment, so we do.
    async fn attachments(
        &self,
        site: &Site,
        agent: &Agent,
        files: &[String],
    ) -> Result<Vec<Attachment>> {
        let mut attachments = Vec::new();
        for file in files {
            let path =
                self.guard.attachment(local_folder(site)?, &crate::settings::expand_home(file))?;
            if !site.lets_read(agent, &path).await? {
                return Err(Code::GuardRefused
                    .error(format!("OpenCode's settings restrict reading {}.", path.display()))
                    .next("Leave it out."));
            }
            attachments.push(Attachment::of(&path));
        }
        Ok(attachments)
    }

    /// On first use, also clears away old records and the worktrees of crashed processes.
    async fn trees(&self) -> Result<&Trees> {
        let open = async || {
            let trees = Trees::open(&self.state_folder)?;
            let collector = trees.clone();
            tokio::task::spawn_blocking(move || {
                if let Err(error) = collector.collect_garbage(UNDO_KEPT_FOR) {
                    tracing::warn!("{error}");
                }
            });
            Ok(trees)
        };
        self.trees.get_or_try_init(open).await
    }

    pub async fn snapshot_place(&self) -> Result<String> {
        self.trees().await.map(|_| self.state_folder.display().to_string())
    }

    pub async fn undo(&self, id: &str) -> Result<Undone> {
        let job = self.jobs.get(id).await.ok();
        match &job {
            Some(job) if !job.is_delegation => {
                return Err(Code::NotFound
                    .error("That job was no delegation, so its changes were not recorded.")
                    .next("Use opencode_session_revert, or git."));
            }
            Some(job) if !job.has_ended() => {
                return Err(Code::Conflict
                    .error("That job has not ended.")
                    .next("Wait for it, or cancel it."));
            }
            _ => {}
        }
        let (trees, id) = (self.trees().await?.clone(), id.to_owned());
        let lock = trees.lock(&self.guard.write_root(&trees.undo_root(&id)?)?).await?;
        // The lock goes with the work, which cannot be cancelled.
        let undone = blocking(move || (trees.undo(&id), lock)).await.0;
        if matches!(undone, Ok(_) | Err(ocmcp_tree::Error::AlreadyUndone { .. }))
            && let Some(Err(error)) = job.map(|job| self.jobs.mark_undone(job))
        {
            tracing::warn!("{error}");
        }
        Ok(undone?)
    }

    /// The project that a session worked for, if it did so in a worktree that is now gone.
    pub fn isolated_project(&self, session: &str) -> Result<Option<String>> {
        Ok(Contract::stored(&self.jobs.store, session)?
            .filter(|contract| contract.recap.is_some())
            .map(|contract| contract.directory))
    }
}

fn local_folder(site: &Site) -> Result<&std::path::Path> {
    site.local_folder().ok_or_else(|| {
        let why = "Changes and attachments can be guarded only in a project on this machine.";
        Code::UnsupportedCapability
            .error(why)
            .next("Delegate read-only without attachments, or use opencode_run.")
    })
}
