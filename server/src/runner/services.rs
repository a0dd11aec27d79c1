//! What all tasks of a process share. Each part opens on first use.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use ocmcp_tree::{Guard, Lease, Store as Trees, TreeLock};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, RwLock};

use super::confinement::Confinement;
use crate::{
    blocking,
    error::{Code, Result},
    jobs::Jobs,
    opencode::Site,
    routing::Routing,
    settings::Settings,
    spec::routes,
    task::Task,
};

const RECORDS_KEPT_FOR: Duration = Duration::from_hours(7 * 24);
const COLLECTION_INTERVAL: Duration = Duration::from_hours(1);
/// How often a task that waits for a project looks at who has it.
const HOLDER_INTERVAL: Duration = Duration::from_millis(250);

type OnFirstUse<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

pub(super) struct Services {
    pub routing: Arc<Routing>,
    pub guard: Guard,
    pub state_folder: PathBuf,
    confinement: Arc<OnFirstUse<Arc<Confinement>>>,
    trees: OnceCell<Trees>,
    collected_at: Mutex<Option<Instant>>,
    /// Each copy that is being cleaned holds this shared.
    cleaning: Arc<RwLock<()>>,
}

impl Services {
    pub fn new(settings: &Settings, routing: Arc<Routing>) -> Result<Self> {
        let confinement = Confinement::prepare(settings, &routing.secrets)?;
        Ok(Self {
            routing,
            guard: Guard::new(settings.allowed_dirs.clone().unwrap_or_default()),
            state_folder: settings.state_folder()?,
            confinement: Arc::new(LazyLock::new(Box::new(|| confinement().into()))),
            trees: OnceCell::new(),
            collected_at: None.into(),
            cleaning: Arc::default(),
        })
    }

    pub async fn confinement(&self) -> Arc<Confinement> {
        if let Some(known) = LazyLock::get(&self.confinement) {
            return known.clone();
        }
        let confinement = self.confinement.clone();
        blocking(move || LazyLock::force(&confinement).clone()).await
    }

    /// Using it also clears away old records and copies, once an hour.
    pub async fn trees(&self) -> Result<Trees> {
        let open = async || Trees::open(&self.state_folder.join("trees"));
        let trees = self.trees.get_or_try_init(open).await?.clone();
        let mut collected_at = self.collected_at.lock();
        if collected_at.is_none_or(|time| time.elapsed() > COLLECTION_INTERVAL) {
            *collected_at = Some(Instant::now());
            let trees = trees.clone();
            tokio::task::spawn_blocking(move || {
                trees
                    .collect_garbage(RECORDS_KEPT_FOR)
                    .inspect_err(|error| tracing::warn!("{error}"))
            });
        }
        Ok(trees)
    }

    pub fn is_copy(&self, folder: &str) -> bool {
        dunce::canonicalize(self.state_folder.join("trees"))
            .is_ok_and(|trees| Path::new(folder).starts_with(trees))
    }

    /// Waits for the project's lock. `meanwhile` is shown the task that has it, and can give up.
    pub async fn lock(
        &self,
        jobs: &Arc<Jobs>,
        root: &Path,
        holder: &str,
        meanwhile: impl Fn(&Task) -> Result<()>,
    ) -> Result<TreeLock> {
        let trees = self.trees().await?;
        let lock = loop {
            if let Ok(lock) =
                tokio::time::timeout(HOLDER_INTERVAL, trees.lock_as(root, holder)).await
            {
                break lock?;
            }
            if let Some(id) = trees.lock_holder(root)?
                && let Ok(task) = jobs.peek(&id).await
            {
                meanwhile(&task)?;
            }
        };
        // A process that died has let go of the project, but its worker may still be writing there.
        jobs.recover_all().await.map(|()| lock)
    }

    /// Cleans the copy for its next task, without holding up the reply.
    pub async fn release(&self, mut lease: Lease, site: Option<Site>) {
        lease.announce_release();
        let cleaning = self.cleaning.clone().read_owned().await;
        tokio::spawn(async move {
            let top = lease.top().to_owned();
            let is_evicted = blocking(move || lease.release()).await.contains(&top);
            if let Some(site) = site.filter(|_| is_evicted) {
                _ = site.call(routes::DirectoryRelease).await;
            }
            drop(cleaning);
        });
    }

    /// A process that ended sooner would leave the cleaning to the next task.
    pub async fn wait_for_cleaning(&self) {
        drop(self.cleaning.write().await);
    }
}

/// The error for one who cannot wait for a task that waits for an answer.
pub(super) fn refuse_if_asking(holder: &Task) -> Result<()> {
    let Some(blocker) = holder.as_blocker() else { return Ok(()) };
    Err(Code::Conflict
        .error(format!(
            "The job {} is at work in this project, and waits for an answer to: {}",
            blocker.job_id, blocker.question
        ))
        .next(crate::advice::ANSWER_OR_CANCEL))
}
