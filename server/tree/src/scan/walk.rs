//! Lists a tree in parallel: one `stat` for each file, and no reading. It never passes through a link.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::ignores::{Ignores, OwnRules};
use super::layout::{Indexes, Layout};
use super::table::Folders;
use crate::disk::is_real_folder;
use crate::error::{Error, IoContext, Result, is_absent};
use crate::git::{Index, Repo};
use crate::platform::{self, Stamp};
use crate::rel_path::RelPath;

/// The files and links in one folder, sorted by name.
pub(crate) struct Listing {
    pub path: RelPath,
    pub mode: u32,
    pub files: Vec<(Vec<u8>, Stamp)>,
}

impl Listing {
    fn has(&self, name: &[u8]) -> bool {
        self.files.binary_search_by(|(other, _)| other[..].cmp(name)).is_ok()
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Rules<'a> {
    /// Read the ignore rules from the tree, and reuse these indexes where they are still current.
    Current(&'a Indexes),
    /// Decide as an earlier walk did, so that editing the rules neither hides nor reveals a file. Runs no git.
    Frozen(&'a Layout, &'a Folders),
    /// Enter every folder.
    None,
}

pub(crate) fn walk(root: &Path, rules: Rules, max_files: usize) -> Result<(Vec<Listing>, Layout)> {
    walk_from(root, RelPath::default(), rules, max_files)
}

/// Lists `folder` with all that is in it; nothing if it is no real folder.
pub(crate) fn walk_all(root: &Path, folder: &RelPath, max_files: usize) -> Result<Vec<Listing>> {
    if !is_real_folder(root, folder) {
        return Ok(Vec::new());
    }
    Ok(walk_from(root, folder.clone(), Rules::None, max_files)?.0)
}

fn walk_from(
    root: &Path,
    start: RelPath,
    rules: Rules,
    max_files: usize,
) -> Result<(Vec<Listing>, Layout)> {
    let walker =
        Walker { root, rules, max_files, seen: AtomicUsize::new(0), found: Mutex::default() };
    walker.visit(start, Ignores::default())?;
    Ok(walker.found.into_inner())
}

struct Walker<'a> {
    root: &'a Path,
    rules: Rules<'a>,
    max_files: usize,
    seen: AtomicUsize,
    found: Mutex<(Vec<Listing>, Layout)>,
}

impl Walker<'_> {
    fn visit(&self, path: RelPath, outer: Ignores) -> Result<()> {
        let folder = path.under(self.root);
        let (listing, folders, has_git) = match self.list(&path, &folder) {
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
        // A Python environment can have any name.
        if !path.is_root() && self.skips(&path, &outer, || listing.has(b"pyvenv.cfg")) {
            return Ok(());
        }
        if has_git {
            self.found.lock().1.with_git.insert(path.clone());
        }
        let ignores = match self.rules {
            Rules::Frozen(earlier, _) => earlier.extend(outer, &path),
            Rules::None => outer,
            Rules::Current(known) => self.read_rules(&listing, has_git, known, outer),
        };
        folders.par_iter().try_for_each(|name| {
            let child = path.join(name);
            let inner = ignores.inside(&child);
            let is_ignored = || inner.ignores_folder(self.root, &child);
            if self.skips(&child, &inner, is_ignored) { Ok(()) } else { self.visit(child, inner) }
        })?;
        self.found.lock().0.push(listing);
        Ok(())
    }

    /// Whether `folder` is left out, which is then noted.
    fn skips(&self, folder: &RelPath, rules: &Ignores, is_ignored: impl Fn() -> bool) -> bool {
        let skips = match self.rules {
            Rules::None => false,
            Rules::Frozen(_, entered) if entered.contains_key(folder) => false,
            Rules::Frozen(earlier, _) if earlier.ignored.contains(folder) => true,
            _ => is_ignored() && !rules.tracks_folder(folder),
        };
        if skips {
            self.found.lock().1.ignored.insert(folder.clone());
        }
        skips
    }

    /// Notes the repository and the ignore rules that a folder brings, and adds them to `outer`.
    fn read_rules(
        &self,
        listing: &Listing,
        has_git: bool,
        known: &Indexes,
        outer: Ignores,
    ) -> Ignores {
        let (path, folder) = (&listing.path, listing.path.under(self.root));
        let repo = match path.is_root() {
            true => Repo::enclosing(&folder),
            false => has_git.then(|| Repo::at(&folder)).flatten(),
        };
        let index = repo.as_ref().map(|repo| {
            let index = known.get(path).filter(|index| index.is_current(repo)).cloned();
            index.unwrap_or_else(|| Arc::new(Index::read(repo, &folder, path)))
        });
        let mut own = (path.is_root() || repo.is_some())
            .then(|| OwnRules::from_outside(&folder, repo.as_ref().zip(index.as_deref())));
        if listing.has(b".gitignore") {
            own = Some(
                own.unwrap_or_default().with_file(&RelPath::default(), &folder.join(".gitignore")),
            );
        }
        let Some(own) = own else { return outer };
        let ignores = outer.with(path, &own, index.as_ref());
        let layout = &mut self.found.lock().1;
        layout.rules.insert(path.clone(), own);
        layout.repos.extend(repo.map(|repo| (path.clone(), repo)));
        layout.indexes.extend(index.map(|index| (path.clone(), index)));
        ignores
    }

    /// The files, the names of the subfolders, and whether there is a `.git`.
    fn list(&self, path: &RelPath, folder: &Path) -> io::Result<(Listing, Vec<Vec<u8>>, bool)> {
        let metadata = fs::symlink_metadata(folder)?;
        if !metadata.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let (mut files, mut folders, mut has_git) = (Vec::new(), Vec::new(), false);
        for entry in fs::read_dir(folder)?.take(self.max_files.saturating_add(1)) {
            let entry = entry?;
            let name = entry.file_name().into_encoded_bytes();
            if name == b".git" {
                has_git = true;
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(name);
            } else {
                match entry.metadata() {
                    Ok(it) if it.is_file() || it.is_symlink() => {
                        files.push((name, platform::stamp(&it, || entry.path())));
                    }
                    Err(error) if !is_absent(&error) => return Err(error),
                    _ => {}
                }
            }
        }
        self.seen.fetch_add(files.len() + folders.len() + usize::from(has_git), Ordering::Relaxed);
        files.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        Ok((
            Listing { path: path.clone(), mode: platform::mode(&metadata), files },
            folders,
            has_git,
        ))
    }
}
