//! Lists a tree in parallel: one `stat` for each file, and no reading.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::ignores::Ignores;
use crate::error::{Error, IoContext, Result, is_absent};
use crate::git::{Index, Repo};
use crate::platform::{self, Stamp};
use crate::rel_path::RelPath;

pub(crate) type Indexes = BTreeMap<RelPath, Arc<Index>>;

/// The files and links in one folder, sorted by name.
pub(crate) struct Listing {
    pub path: RelPath,
    pub mode: u32,
    pub files: Vec<(Vec<u8>, Stamp)>,
}

/// What a walk entered and what it left out.
#[derive(Default)]
pub(crate) struct Layout {
    pub entered: BTreeMap<RelPath, Ignores>,
    pub ignored: BTreeSet<RelPath>,
    pub unreadable: BTreeSet<RelPath>,
    /// The repository that holds the project is filed under the project's root.
    pub repos: BTreeMap<RelPath, Repo>,
    pub indexes: Indexes,
}

impl Layout {
    pub fn ignores_file(&self, root: &Path, file: &RelPath) -> bool {
        let mut folder = file.parent();
        while !folder.is_root() && !self.entered.contains_key(&folder) {
            folder = folder.parent();
        }
        self.entered.get(&folder).is_some_and(|rules| rules.ignores_file(root, file))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Rules<'a> {
    /// Read the ignore rules from the tree, and reuse these indexes where they are still current.
    Current(&'a Indexes),
    /// Decide as an earlier walk did, so that editing the rules neither hides nor reveals a file.
    Frozen(&'a Layout),
}

pub(crate) fn walk(root: &Path, rules: Rules, max_files: usize) -> Result<(Vec<Listing>, Layout)> {
    let walker =
        Walker { root, rules, max_files, seen: AtomicUsize::new(0), found: Mutex::default() };
    let top = RelPath::default();
    let ignores = walker.rules_from_outside(&top, root, Repo::enclosing(root));
    walker.visit(top, ignores)?;
    Ok(walker.found.into_inner())
}

struct Walker<'a> {
    root: &'a Path,
    rules: Rules<'a>,
    max_files: usize,
    seen: AtomicUsize,
    found: Mutex<(Vec<Listing>, Layout)>,
}

#[derive(Default)]
struct Entries {
    mode: u32,
    files: Vec<(Vec<u8>, Stamp)>,
    folders: Vec<Vec<u8>>,
    has_git: bool,
}

impl Walker<'_> {
    fn visit(&self, path: RelPath, mut ignores: Ignores) -> Result<()> {
        let folder = path.under(self.root);
        let Entries { mode, files, folders, has_git } = match self.list(&folder) {
            Err(error) if is_absent(&error) => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && !path.is_root() => {
                self.found.lock().1.unreadable.insert(path);
                return Ok(());
            }
            other => other.cannot("list", &folder)?,
        };
        if self.seen.load(Ordering::Relaxed) > self.max_files {
            return Err(Error::TooManyFiles { root: self.root.to_owned(), limit: self.max_files });
        }

        let nested = (has_git && !path.is_root()).then(|| Repo::at(&folder)).flatten();
        let nested = nested.map(|repo| self.rules_from_outside(&path, &folder, Some(repo)));
        match self.rules {
            Rules::Frozen(earlier) => {
                ignores = earlier.entered.get(&path).cloned().unwrap_or(ignores)
            }
            Rules::Current(_) => {
                ignores = nested.unwrap_or(ignores);
                if files.binary_search_by(|(name, _)| name[..].cmp(b".gitignore")).is_ok() {
                    ignores = ignores.with_gitignore(&folder);
                }
            }
        }

        folders.par_iter().try_for_each(|name| {
            let child = path.join(name);
            match self.enter(&child, &ignores) {
                Some(inner) => self.visit(child, inner),
                None => {
                    self.found.lock().1.ignored.insert(child);
                    Ok(())
                }
            }
        })?;
        let (listings, layout) = &mut *self.found.lock();
        layout.entered.insert(path.clone(), ignores);
        listings.push(Listing { path, mode, files });
        Ok(())
    }

    fn enter(&self, folder: &RelPath, outer: &Ignores) -> Option<Ignores> {
        if let Rules::Frozen(earlier) = self.rules {
            if let Some(ignores) = earlier.entered.get(folder) {
                return Some(ignores.clone());
            }
            if earlier.ignored.contains(folder) {
                return None;
            }
        }
        outer.enter(self.root, folder)
    }

    /// Notes the repository of the project or of a folder in it, and returns the rules that it brings.
    fn rules_from_outside(&self, path: &RelPath, folder: &Path, repo: Option<Repo>) -> Ignores {
        if let Some(repo) = &repo {
            self.found.lock().1.repos.insert(path.clone(), repo.clone());
        }
        let Rules::Current(known) = self.rules else { return Ignores::default() };
        let Some(repo) = repo else { return Ignores::above(folder, None) };
        let index = known.get(path).filter(|index| index.is_current(&repo)).cloned();
        let index = index.unwrap_or_else(|| Arc::new(Index::read(&repo, folder, path)));
        self.found.lock().1.indexes.insert(path.clone(), index.clone());
        Ignores::above(folder, Some((&repo, &index)))
    }

    fn list(&self, folder: &Path) -> io::Result<Entries> {
        let mut entries =
            Entries { mode: platform::mode(&fs::symlink_metadata(folder)?), ..Entries::default() };
        for entry in fs::read_dir(folder)?.take(self.max_files.saturating_add(1)) {
            let entry = entry?;
            let name = entry.file_name().into_encoded_bytes();
            if name == b".git" {
                entries.has_git = true;
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                entries.folders.push(name);
            } else {
                match entry.metadata() {
                    Ok(it) if it.is_file() || it.is_symlink() => {
                        entries.files.push((name, platform::stamp(&it, || entry.path())));
                    }
                    Err(error) if !is_absent(&error) => return Err(error),
                    _ => {}
                }
            }
            self.seen.fetch_add(1, Ordering::Relaxed);
        }
        entries.files.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        Ok(entries)
    }
}
