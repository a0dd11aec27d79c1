//! Keeps work that did not land, independently of the copy that it was done in.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::changes::{Changes, Heads};
use crate::delta::{Delta, Package};
use crate::disk::{fill_atomically, write_atomically};
use crate::error::{Error, IoContext, Result};
use crate::format::Format;
use crate::git::Repo;
use crate::platform::remove_any;
use crate::project::Project;
use crate::rel_path::RelPath;
use crate::store::{HELD, PATCHES, Store};

const FORMAT: Format = Format { kind: "ocmcp-held-work", version: 1 };
const FILE: &str = "work";
const LANDED: &str = "landed";

#[derive(Serialize, Deserialize)]
struct Work {
    project: Project,
    delta: Delta,
    ignored: BTreeSet<RelPath>,
    packages: Arc<Vec<Package>>,
    heads: Arc<Heads>,
}

#[derive(Clone, Debug)]
pub struct Held {
    pub changes: Changes,
    pub patch: Patch,
    pub landed: bool,
}

/// A patch with every changed file, binary and ignored ones too. Packages are not in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    pub path: PathBuf,
    /// The shell command that applies it, from any folder. In a subfolder, a plain `git apply` silently skips files.
    pub command: String,
}

impl Store {
    /// Keeps `changes` whole until they are old. Replaces earlier work of that id.
    pub fn hold(&self, id: &str, changes: &Changes) -> Result<Patch> {
        let folder = self.folder_of(HELD, id);
        let objects = self.lease_objects(&folder)?;
        // Work that is newer or damaged is not ours to replace.
        load(&folder)?;
        changes.versions().try_for_each(|version| objects.adopt(&changes.objects, &version))?;
        let work = Work {
            project: changes.project.clone(),
            delta: changes.delta(),
            ignored: changes
                .files
                .iter()
                .filter(|it| it.ignored)
                .flat_map(|it| it.paths().cloned())
                .collect(),
            packages: changes.packages.clone(),
            heads: changes.heads.clone(),
        };
        FORMAT.save(&folder.join(FILE), &work)?;
        self.mark_landed(id, false)?;
        self.save_patch(id, changes)
    }

    pub fn held(&self, id: &str) -> Result<Held> {
        let _gate = self.pause_collection()?;
        let folder = self.folder_of(HELD, id);
        let Work { project, delta, ignored, packages, heads } =
            load(&folder)?.ok_or_else(|| Error::NotHeld { id: id.into() })?;
        let changes = Changes::describe(project, delta, self.lease_objects(&folder)?, |it| {
            ignored.contains(it)
        })?;
        let changes = Changes { packages, heads, ..changes };
        let patch = self.patch_of(id, &changes.project);
        let patch = if patch.path.exists() { patch } else { self.save_patch(id, &changes)? };
        Ok(Held { changes, patch, landed: folder.join(LANDED).exists() })
    }

    /// Sets [`Held::landed`].
    pub fn mark_landed(&self, id: &str, landed: bool) -> Result<()> {
        let _gate = self.pause_collection()?;
        let folder = self.folder_of(HELD, id);
        if !folder.join(FILE).exists() {
            return Err(Error::NotHeld { id: id.into() });
        }
        let mark = folder.join(LANDED);
        if landed {
            write_atomically(&mark, io::empty())
        } else {
            remove_any(&mark).cannot("remove", &mark)
        }
    }

    /// Writes `changes` to a file for `git apply`, which is kept until it is old.
    pub fn save_patch(&self, id: &str, changes: &Changes) -> Result<Patch> {
        let patch = self.patch_of(id, &changes.project);
        let _gate = self.pause_collection()?;
        fill_atomically(&patch.path, |file| {
            let mut out = BufWriter::new(file);
            changes.write_full_patch(&mut out)?;
            out.flush().cannot("write", &patch.path)
        })?;
        Ok(patch)
    }

    fn patch_of(&self, id: &str, project: &Project) -> Patch {
        let quote = |path: &Path| {
            shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
        };
        let path = self.folder_of(PATCHES, id).with_extension("patch");
        // Git reads a patch's paths from the top of the repository around it, even if that does not track the project.
        let start =
            Repo::enclosing(project.top()).map_or(project.top().to_owned(), |repo| repo.top);
        let way = RelPath::between(&start, project.top()).filter(|way| !way.is_root());
        let directory =
            way.map(|way| format!(" --directory {}", quote(&way.to_path()))).unwrap_or_default();
        Patch {
            command: format!("git -C {} apply{directory} {}", quote(&start), quote(&path)),
            path,
        }
    }
}

fn load(folder: &Path) -> Result<Option<Work>> {
    Ok(FORMAT.load(&folder.join(FILE))?.map(|(work, _)| work))
}

/// Fails for work that is newer or damaged, which garbage collection then leaves alone.
pub(crate) fn check_held(folder: &Path) -> Result<()> {
    load(folder).map(drop)
}
