//! Keeps the git folders of a copy in step with those of the project.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::contents::Contents;
use super::imitate::{Sources, imitate, start_empty};
use crate::content::{Id, Version};
use crate::disk::{self, in_folder, is_real_folder};
use crate::error::{Error, IoContext, Result};
use crate::git::Repo;
use crate::platform::{self, Stamp};
use crate::rel_path::RelPath;
use crate::scan::Folders;
use crate::store::Store;

/// The folder of a slot with links to the user's git folders. A sandbox may show the copy at the project's path, and then
/// shows the user's folders at these links.
pub(super) const ORIGINS: &str = "origins";

/// By the folder that holds each `.git`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct GitFolders(BTreeMap<RelPath, Built>);

#[derive(Clone, Serialize, Deserialize)]
struct Built {
    /// `None` for the empty repository of a project that has none.
    sources: Option<Sources>,
    /// Tracked files that the copy lacks or has in another form.
    unlike: Vec<RelPath>,
    digest: Option<Id>,
}

impl GitFolders {
    pub fn has(&self, path: &RelPath) -> bool {
        path.name() == b".git" && self.0.contains_key(&path.parent())
    }

    /// Forgets the git folders that are not exactly as they were built, so that they are removed and built again.
    pub fn forget_changed(&mut self, top: &Path) {
        self.0.retain(|path, built| {
            is_real_folder(top, path) && digest(&path.under(top).join(".git")) == built.digest
        });
    }

    /// Builds the git folders that are missing or out of date. Starts no git if the project's are as they were.
    pub fn refresh(
        &mut self,
        store: &Store,
        slot: &Path,
        top: &Path,
        contents: &Contents,
        table: &Folders,
    ) -> Result<()> {
        let snapshot = &contents.snapshot;
        let repos = snapshot
            .layout
            .repos
            .iter()
            .filter(|(_, repo)| repo.top.starts_with(snapshot.project.top()));
        let mut wanted: BTreeMap<_, _> =
            repos.map(|(path, repo)| (path.clone(), Some(repo))).collect();
        let outermost = *wanted.entry(RelPath::default()).or_default();
        wanted.retain(|path, _| table.contains_key(path));
        for (path, _) in self.0.extract_if(.., |path, _| !wanted.contains_key(path)) {
            if is_real_folder(top, &path) {
                store.discard(&path.under(top).join(".git"))?;
            }
        }

        let unlike = unlike_files(top, contents);
        for (path, repo) in wanted {
            let index = snapshot.layout.indexes.get(&path);
            let tracked =
                unlike.iter().filter(|file| index.is_some_and(|index| index.id(file).is_some()));
            let unlike: Vec<_> = tracked.map(|file| file.seen_from(&path)).collect();
            let is_current = |built: &Built| match (&built.sources, repo) {
                (Some(sources), Some(repo)) => {
                    built.unlike == unlike && sources.are_unchanged(repo)
                }
                (sources, repo) => sources.is_none() && repo.is_none(),
            };
            if self.0.get(&path).is_some_and(is_current) && is_real_folder(top, &path.join(b".git"))
            {
                continue;
            }
            let site = slot.join("building");
            store.discard(&site)?;
            let sources = repo.map(|repo| {
                match imitate(repo, &origin(slot, repo, outermost), &unlike, &site) {
                    // Git refuses the repository in the project too.
                    Err(Error::Git { .. }) => Ok(Sources::default()),
                    other => other,
                }
            });
            let sources = sources.transpose()?;
            if !site.exists() {
                start_empty(&site)?;
            }
            let (from, to) = (site.join(".git"), path.under(top).join(".git"));
            let built = Built { sources, unlike, digest: digest(&from) };
            if is_real_folder(top, &path) {
                store.discard(&to)?;
                fs::rename(from, &to).cannot("create", &to)?;
                self.0.insert(path, built);
            }
        }
        Ok(())
    }
}

/// The files that were kept from the copy, and the links that were turned.
fn unlike_files(top: &Path, contents: &Contents) -> Vec<RelPath> {
    let project = contents.snapshot.project.top();
    let links = contents.base.iter().flat_map(|(path, folder)| {
        folder.files.iter().filter(|file| file.version.is_link()).map(|file| path.join(&file.name))
    });
    let is_turned = |link: &RelPath| {
        is_real_folder(top, &link.parent())
            && fs::read_link(link.under(project)).is_ok_and(|target| {
                target.is_absolute()
                    && fs::read_link(link.under(top)).is_ok_and(|own| own != target)
            })
    };
    contents.absent.iter().cloned().chain(links.filter(is_turned)).collect()
}

/// The path by which the copy reaches the common folder of `repo`. A submodule's lies in that of the outermost one.
fn origin(slot: &Path, repo: &Repo, outermost: Option<&Repo>) -> PathBuf {
    let shared = outermost.filter(|it| repo.common_dir.starts_with(&it.common_dir)).unwrap_or(repo);
    let origins = slot.join(ORIGINS);
    let link = origins.join(&Id::of_path(&shared.common_dir).to_string()[..10]);
    let _ = in_folder(&origins, || {
        platform::symlink(shared.common_dir.as_os_str().as_encoded_bytes(), &link)
    });
    match RelPath::between(&shared.common_dir, &repo.common_dir) {
        Some(way) if link.is_symlink() => way.under(&link),
        // Windows may refuse to make links.
        _ => repo.common_dir.clone(),
    }
}

/// A hash of the names, modes and content of all at `path`; `None` if it holds anything odd.
fn digest(path: &Path) -> Option<Id> {
    let stamp = Stamp::at(path).ok()?;
    let content = if stamp.is_folder() {
        let mut entries = disk::list(path);
        entries.sort();
        let lines = entries
            .iter()
            .map(|entry| Some(format!("{:?} {}\n", entry.file_name(), digest(entry)?)));
        Id::of(lines.collect::<Option<String>>()?.as_bytes())
    } else {
        stamp.is_file().then(|| Version::of_file(path, stamp.mode).ok())??.id
    };
    Some(Id::of(format!("{} {content}", stamp.mode).as_bytes()))
}
