//! A snapshot on disk, from which another process can tell what a killed task had changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ocmcp_base::private;
use serde::{Deserialize, Serialize};

use crate::changes::Changes;
use crate::copy::{Lease, changes_in_abandoned_copy};
use crate::error::{Error, IoContext, Result};
use crate::format::{Format, path_bytes};
use crate::git::Index;
use crate::platform::remove_any;
use crate::project::Project;
use crate::rel_path::RelPath;
use crate::scan::{Difference, Layout, Saved};
use crate::snapshot::{RepoStates, Snapshot};
use crate::store::{BASELINES, Store};

const FORMAT: Format = Format { kind: "ocmcp-baseline", version: 1 };
const FILE: &str = "baseline";

#[derive(Serialize, Deserialize)]
struct Baseline {
    project: Project,
    /// The folder with the snapshot's content.
    #[serde(with = "path_bytes")]
    home: PathBuf,
    /// A new name each time, so that replacing a baseline is one rename.
    table: String,
    difference: Difference,
    layout: Arc<Layout>,
    repo_states: Arc<RepoStates>,
    /// `None` for a task in the project itself.
    copy: Option<InCopy>,
}

#[derive(Serialize, Deserialize)]
struct InCopy {
    #[serde(with = "path_bytes")]
    slot: PathBuf,
    absent: BTreeSet<RelPath>,
}

impl Lease {
    /// Like [`Store::keep_baseline`], for the work in this copy. While the baseline stands, the copy is not cleaned, reused
    /// or collected. Call it again after [`Lease::catch_up`] or [`Lease::start_from`].
    pub fn keep_baseline(&self, id: &str) -> Result<()> {
        let (slot, absent) = self.reserve(&self.store.folder_of(BASELINES, id).join(FILE))?;
        self.store.save_baseline(id, self.snapshot(), Some(InCopy { slot, absent }))
    }
}

impl Store {
    /// Keeps `snapshot` and its content until [`Store::drop_baseline`], or until it is old. Replaces an earlier one.
    pub fn keep_baseline(&self, id: &str, snapshot: &Snapshot) -> Result<()> {
        self.save_baseline(id, snapshot, None)
    }

    fn save_baseline(&self, id: &str, snapshot: &Snapshot, copy: Option<InCopy>) -> Result<()> {
        let _gate = self.pause_collection()?;
        let (folder, table) = (self.folder_of(BASELINES, id), ocmcp_base::stamps::random());
        private::create_folder(&folder).cannot("create", &folder)?;
        let file = folder.join(&table);
        let linked = snapshot.saved.as_ref().and_then(|saved| saved.link(&file));
        let baseline = Baseline {
            project: snapshot.project.clone(),
            home: snapshot.objects.home().to_owned(),
            table,
            difference: Saved::refresh(linked, &file, &snapshot.folders)?
                .difference(&snapshot.folders),
            layout: snapshot.layout.clone(),
            repo_states: snapshot.repo_states.clone(),
            copy,
        };
        FORMAT.save(&folder.join(FILE), &baseline).map(drop)
    }

    /// All that changed since the baseline of `id`, which any process may have kept. Staging alone is not noticed.
    pub fn changes_since_baseline(&self, id: &str) -> Result<Changes> {
        let folder = self.folder_of(BASELINES, id);
        let baseline = load(&folder)?.ok_or_else(|| Error::NoBaseline { id: id.into() })?;
        let file = folder.join(&baseline.table);
        let folders = Saved::load(&file)?.and_then(|saved| saved.with(baseline.difference));
        let mut layout = Arc::unwrap_or_clone(baseline.layout);
        for (path, repo) in &layout.repos {
            let index = Index::read(repo, &path.under(baseline.project.top()), path);
            layout.indexes.insert(path.clone(), Arc::new(index));
        }
        let snapshot = Snapshot {
            project: baseline.project,
            folders: Arc::new(folders.ok_or(Error::Damaged { path: file })?),
            layout: Arc::new(layout),
            repo_states: baseline.repo_states,
            objects: self.lease_objects(&baseline.home)?,
            limits: self.limits,
            saved: None,
        };
        match baseline.copy {
            Some(InCopy { slot, absent }) => {
                changes_in_abandoned_copy(self, &slot, &snapshot, &absent)
            }
            None => snapshot.changes(),
        }
    }

    /// Having no baseline is no error.
    pub fn drop_baseline(&self, id: &str) -> Result<()> {
        let folder = self.folder_of(BASELINES, id);
        remove_any(&folder.join(FILE)).and_then(|()| remove_any(&folder)).cannot("remove", &folder)
    }
}

fn load(folder: &Path) -> Result<Option<Baseline>> {
    Ok(FORMAT.load(&folder.join(FILE))?.map(|(baseline, _)| baseline))
}

/// The folder whose content the baseline in `folder` needs.
pub(crate) fn baseline_home(folder: &Path) -> Result<Option<PathBuf>> {
    Ok(load(folder)?.map(|baseline| baseline.home))
}
