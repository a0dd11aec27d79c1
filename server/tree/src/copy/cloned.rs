//! Chooses the ignored folders that a copy gets where no sandbox can layer them.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::packages::is_package_folder;
use crate::content::Version;
use crate::error::{Error, Result};
use crate::platform::{LINK_MODE, remove_any};
use crate::project::Project;
use crate::rel_path::RelPath;
use crate::scan::{Entry, Folder, Folders, Kept, Listing, compile, walk_all};
use crate::snapshot::Snapshot;

/// Other languages' packages, which a copy needs but from which nothing lands.
const OTHER_PACKAGE_FOLDERS: [&[u8]; 3] = [b"vendor", b"Pods", b"bower_components"];

/// The `.worktreeinclude` files of the top and of the project, each with its folder.
#[derive(Default)]
pub(super) struct Included(Vec<(RelPath, String)>);

impl Included {
    pub fn read(project: &Project) -> Self {
        let read = |folder: RelPath| {
            let file = folder.under(project.top()).join(".worktreeinclude");
            Some((folder, file.is_file().then(|| fs::read_to_string(file).ok())??))
        };
        Self([RelPath::default(), project.folder()].into_iter().filter_map(read).collect())
    }

    pub fn names(&self, path: &RelPath, is_folder: bool) -> bool {
        self.around(path).any(|(way, text)| {
            compile(text).matched_path_or_any_parents(way.to_path(), is_folder).is_ignore()
        })
    }

    /// Whether a pattern spells out the way into `folder`. Other patterns are not worth a walk through a build folder.
    fn leads_into(&self, folder: &RelPath) -> bool {
        self.around(folder).any(|(way, text)| {
            text.lines().any(|line| line.trim_start_matches('/').starts_with(&format!("{way}/")))
        })
    }

    fn around(&self, path: &RelPath) -> impl Iterator<Item = (RelPath, &String)> {
        self.0
            .iter()
            .filter(|(folder, _)| path.is_within(folder))
            .map(|(folder, text)| (path.seen_from(folder), text))
    }
}

/// Lists the folders to clone. Where blocks cannot be shared, a folder that would exceed the budget is left out whole.
pub(super) fn choose_clones(snapshot: &Snapshot, included: &Included) -> Result<Folders> {
    let top = snapshot.project.top();
    let mut budget = snapshot.limits.cloned_bytes;
    let mut cloned = Folders::new();
    for folder in &snapshot.layout.ignored {
        let has_packages = holds_packages(top, folder);
        let is_named = included.names(folder, true);
        if !(has_packages || is_named || included.leads_into(folder)) {
            continue;
        }
        let mut listings = match walk_all(top, folder, snapshot.limits.files) {
            Err(Error::TooManyFiles { .. }) => continue,
            other => other?,
        };
        if !has_packages {
            keep_included(&mut listings, included);
        }
        let bytes: u64 =
            listings.iter().flat_map(|it| &it.files).map(|(_, stamp)| stamp.size).sum();
        match budget.checked_sub(bytes) {
            Some(rest) => budget = rest,
            None if shares_blocks(top, &listings, snapshot.objects.home()) => {}
            None => continue,
        }
        cloned.extend(listings.into_iter().map(by_stamps));
    }
    Ok(cloned)
}

pub(super) fn holds_packages(top: &Path, folder: &RelPath) -> bool {
    is_package_folder(top, folder) || OTHER_PACKAGE_FOLDERS.contains(&folder.name())
}

fn keep_included(listings: &mut Vec<Listing>, included: &Included) {
    let mut needed = std::collections::BTreeSet::new();
    for Listing { path, files, .. } in listings.iter_mut() {
        files.retain(|(name, _)| included.names(&path.join(name), false));
        if !files.is_empty() || included.names(path, true) {
            needed.extend(path.folders().chain([path.clone()]));
        }
    }
    listings.retain(|listing| needed.contains(&listing.path));
}

/// `scratch` is a folder on the filesystem of the copies.
fn shares_blocks(top: &Path, listings: &[Listing], scratch: &Path) -> bool {
    let sample = listings.iter().find_map(|listing| {
        let (name, _) =
            listing.files.iter().find(|(_, stamp)| stamp.mode != LINK_MODE && stamp.size > 0)?;
        Some(listing.path.join(name).under(top))
    });
    let probe = scratch.join(ocmcp_base::stamps::random());
    let is_shared = sample.is_some_and(|sample| reflink_copy::reflink(sample, &probe).is_ok());
    let _ = remove_any(&probe);
    is_shared
}

fn by_stamps(listing: Listing) -> (RelPath, Arc<Folder>) {
    let files = listing.files.into_iter().map(|(name, stamp)| Entry {
        name,
        version: Version::unread(&stamp),
        kept: Kept::Nowhere,
        stamp,
        is_settled: true,
    });
    (listing.path, Arc::new(Folder { mode: listing.mode, files: files.collect() }))
}
