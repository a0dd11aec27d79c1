//! Copies a project, with the rest of its repository, into a worktree.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::mirror::Mirror;
use super::{dependencies, repository};
use crate::error::{Error, Result};
use crate::git::{Index, Repo};
use crate::guard::Guard;
use crate::rel_path::RelPath;
use crate::scan::{Indexes, Rules, walk};
use crate::store::Store;

pub(super) struct Copied {
    pub project: PathBuf,
    pub missing_folders: Vec<String>,
}

pub(super) fn copy_project(store: &Store, project: &Path, parent: &Path) -> Result<Copied> {
    let from = &outermost_folder(store, project);
    // Some tools name a package after its folder.
    let to = &parent.join(from.file_name().unwrap_or("project".as_ref()));
    let (listings, layout) = walk(from, Rules::Current(&Indexes::new()), store.limits.files)?;
    let bytes: u64 =
        listings.iter().flat_map(|listing| &listing.files).map(|(_, stamp)| stamp.size).sum();
    if bytes > store.limits.copied_bytes {
        return Err(Error::TooMuchContent { root: from.clone(), limit: store.limits.copied_bytes });
    }

    let mirror = Mirror { from, to };
    listings.par_iter().try_for_each(|listing| mirror.folder(listing))?;
    for (path, repo) in layout.repos.iter().filter(|(_, repo)| repo.top.starts_with(from)) {
        repository::imitate(repo, &path.under(to))?;
    }
    if !to.join(".git").exists() {
        repository::start_empty(to)?;
    }

    let mut missing_folders = Vec::new();
    for folder in layout.ignored.union(&layout.unreadable) {
        let path = folder.under(from);
        if !dependencies::provide(&mirror, folder)
            && let Ok(inside) = path.strip_prefix(project)
        {
            missing_folders.push(
                inside.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/"),
            );
        }
    }
    let project = to.iter().chain(project.strip_prefix(from).into_iter().flatten()).collect();
    Ok(Copied { project, missing_folders })
}

/// A package needs the repository around it to build, unless it merely lies in one, such as a home folder's.
fn outermost_folder(store: &Store, project: &Path) -> PathBuf {
    Repo::enclosing(project)
        .filter(|repo| {
            repo.top != project && !Index::read(repo, project, &RelPath::default()).is_empty()
        })
        .and_then(|repo| {
            Guard::new(Vec::new()).write_root(&repo.top).and_then(|top| store.project(&top)).ok()
        })
        .map_or_else(|| project.to_owned(), |top| top.root().to_owned())
}
