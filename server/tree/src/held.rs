//! Keeps work that did not land, independently of the copy that it was done in.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::changes::{Change, Changes, Heads};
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
    /// The shell command that applies it, from any folder.
    pub command: String,
    /// Whether a plain `git apply` in the project's folder does so too. If not, it fails and changes nothing.
    pub is_plain: bool,
}

impl Store {
    /// Keeps `changes` whole until they are old. Replaces earlier work of that id.
    pub fn hold(&self, id: &str, changes: &Changes) -> Result<Patch> {
        self.hold_without_patch(id, changes)?;
        self.save_patch(id, changes)
    }

    /// Leaves the patch, which is slow to write for large files, to [`Store::held`].
    pub fn hold_without_patch(&self, id: &str, changes: &Changes) -> Result<()> {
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
        let patch = self.patch_path(id);
        remove_any(&patch).cannot("remove", &patch)?;
        self.mark_landed(id, false)
    }

    /// Forgets held work, if there is any.
    pub fn drop_held(&self, id: &str) -> Result<()> {
        let file = self.folder_of(HELD, id).join(FILE);
        remove_any(&file).cannot("remove", &file)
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
        let (patch, _) = self.patch_of(id, &changes);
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
        let (patch, way) = self.patch_of(id, changes);
        let _gate = self.pause_collection()?;
        fill_atomically(&patch.path, |file| {
            let mut out = BufWriter::new(file);
            changes.write_full_patch(&mut out, &way)?;
            out.flush().cannot("write", &patch.path)
        })?;
        Ok(patch)
    }

    fn patch_path(&self, id: &str) -> PathBuf {
        self.folder_of(PATCHES, id).with_extension("patch")
    }

    /// Also gives what the paths in the patch start with.
    fn patch_of(&self, id: &str, changes: &Changes) -> (Patch, RelPath) {
        let quote = |path: &Path| {
            shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
        };
        let (path, project) = (self.patch_path(id), &changes.project);
        // Git reads a patch's paths from the top of the repository around it, even if that does not track the project.
        let start =
            Repo::enclosing(project.top()).map_or(project.top().to_owned(), |repo| repo.top);
        let mut way = RelPath::between(&start, project.top()).unwrap_or_default();
        let folder = project.folder();
        let is_plain = changes.files.iter().flat_map(Change::paths).all(|it| it.is_within(&folder));
        let mut strip = String::new();
        // Git silently skips the files outside its working folder, but refuses a path that leaves that folder by `..`.
        if !is_plain {
            let down = way.join(folder.bytes());
            let depth = down.folders().count() + 1;
            let detour = (0..depth).fold(down, |path, _| path.join(b".."));
            way = if way.is_root() { detour } else { detour.join(way.bytes()) };
            strip = format!(" -p{}", 1 + 2 * depth);
        }
        let command = format!("git -C {} apply{strip} {}", quote(&start), quote(&path));
        (Patch { path, command, is_plain }, way)
    }
}

fn load(folder: &Path) -> Result<Option<Work>> {
    Ok(FORMAT.load(&folder.join(FILE))?.map(|(work, _)| work))
}

/// Fails for work that is newer or damaged, which garbage collection then leaves alone.
pub(crate) fn check_held(folder: &Path) -> Result<()> {
    load(folder).map(drop)
}
