//! The file system as one command sees it.
//!
//! Each command gets a new view, so that it sees the files that were edited or replaced from outside since the last.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use rustix::thread::UnshareFlags;

use super::lasting::{Lasting, TEMPORARY};
use super::mounts::{self, Reach};
use super::{mask, namespaces};
use crate::error::{Result, Step};
use crate::plan::{Plan, real};
use crate::policy::{Tree, folder_in};
use crate::rules::{Access, Rules};

enum Change {
    /// Shows a mount, which already allows no more than this access.
    Show(OwnedFd, Access),
    /// Shows a mount, and makes it read-only once the places for the mounts below it have been made.
    ShowAndSeal(OwnedFd),
    /// Makes what is there look empty.
    Cover,
    /// Makes what is there read-only.
    Protect,
    /// Leaves a folder as it is, except that it cannot be renamed.
    Pin,
}

/// Moves the calling process into a new view, and returns where that view can be written.
pub fn enter(plan: &Plan, lasting: &Lasting) -> Result<Rules> {
    namespaces::unshare(UnshareFlags::NEWNS).step("make a mount namespace")?;
    let stage = plan.make_folder("stage")?;
    let blanks = make_blanks(&stage).step("make an empty folder")?;
    let changes = changes(plan, lasting, &stage)?;
    let access =
        |change: &Change| if let Change::Show(_, access) = change { *access } else { Access::Read };
    let rules =
        Rules(changes.iter().map(|(path, change)| (path.clone(), access(change))).collect());

    let root = mounts::handle(Path::new("/"), OFlags::empty());
    root.and_then(|root| mounts::make_read_only(root, Reach::WithMountsBelow))
        .step("make the machine read-only")?;
    let copy = match &plan.policy.tree {
        Tree::Copy { copy, project, .. } => Some((copy, project)),
        _ => None,
    };
    let places: Vec<PathBuf> = changes.keys().chain(copy.map(|(copy, _)| copy)).cloned().collect();
    let mut to_seal = Vec::new();
    for (path, change) in changes {
        let holds_more = || places.iter().any(|place| *place != path && place.starts_with(&path));
        let applied = apply(&path, change, &blanks, holds_more);
        to_seal.extend(applied.step(format_args!("mount over {}", path.display()))?);
    }
    if let Some((copy, project)) = copy {
        mounts::detached(project)
            .and_then(|view| show(&view, copy))
            .step("show the copy at its own path")?;
    }
    for mount in to_seal {
        mounts::make_read_only(mount, Reach::Alone).step("make a hidden folder read-only")?;
    }
    Ok(rules)
}

/// What to mount where, with each folder before what it holds.
fn changes(plan: &Plan, lasting: &Lasting, stage: &Path) -> Result<BTreeMap<PathBuf, Change>> {
    let (policy, root) = (&plan.policy, plan.policy.tree.root());
    let detached =
        |path: &Path| mounts::detached(path).step(format_args!("mount {}", path.display()));
    let read_only = |path: &Path| {
        let mount = detached(path)?;
        mounts::make_read_only(&mount, Reach::WithMountsBelow)
            .step(format_args!("protect {}", path.display()))?;
        Ok(Change::Show(mount, Access::Read))
    };
    let read_write = |path: &Path| Ok(Change::Show(detached(path)?, Access::Write));
    let mut changes = BTreeMap::new();
    let mut writable = BTreeMap::new();

    changes.insert("/dev".into(), Change::ShowAndSeal(detached(&plan.folder.join("dev"))?));
    for (place, name) in TEMPORARY {
        writable.extend(
            real(Path::new(place))
                .filter(|path| path.is_dir())
                .map(|path| (path, plan.folder.join(name))),
        );
    }
    let rules = Rules::of(policy, real);
    for path in needed_from_temporary_folders(plan, &rules, &writable.keys().collect::<Vec<_>>()) {
        changes.insert(path.clone(), read_only(&path)?);
    }
    writable.extend(lasting.layers.iter().cloned());
    writable.extend(policy.writable.iter().map(|path| (plan.as_seen(path), path.clone())));
    for (place, source) in writable {
        changes.insert(place, read_write(&source)?);
    }

    let layered = policy.tree.layered_in_place();
    let layered_files = layered
        .iter()
        .map(|path| root.join(path))
        .filter(|path| path.is_file() && !path.is_symlink());
    for path in policy.read_only.iter().filter_map(|path| real(path)).chain(layered_files) {
        let place = plan.as_seen(&path);
        // A protected `.git/config` is worth nothing if another `.git` can take the folder's place.
        for git_folder in place.ancestors().skip(1).filter(|above| above.ends_with(".git")) {
            changes.entry(git_folder.to_owned()).or_insert(Change::Pin);
        }
        if matches!(changes.get(&place), None | Some(Change::Pin)) {
            changes.insert(place, Change::Protect);
        }
    }
    for path in policy.hidden.iter().chain([&policy.scratch]).filter_map(|path| real(path)) {
        if !policy.writable.contains(&path) {
            changes.insert(plan.as_seen(&path), Change::Cover);
        }
    }
    for path in policy.readable.iter().filter(|path| path.exists()) {
        let place = plan.as_seen(path);
        let is_covered = |above: &Path| matches!(changes.get(above), Some(Change::Cover));
        let is_out_of_sight = place
            .ancestors()
            .skip(1)
            .take_while(|above| *above != plan.as_seen(root))
            .any(is_covered);
        let is_temporary = TEMPORARY.iter().any(|(folder, _)| place.starts_with(folder));
        if is_out_of_sight
            || is_temporary && !path.is_symlink() && !place.starts_with(plan.as_seen(root))
        {
            changes.insert(place, read_only(path)?);
        } else if let Some(target) =
            real(path).map(|target| plan.as_seen(&target)).filter(|target| is_covered(target))
        {
            changes.insert(target, Change::Protect);
        }
    }

    let tree = match &policy.tree {
        Tree::ReadOnly { root } => read_only(root)?,
        Tree::InPlace { root, .. } => read_write(root)?,
        Tree::Copy { copy, project, layered } => {
            read_write(&layer_copy(plan, copy, project, layered, stage)?)?
        }
    };
    changes.insert(plan.as_seen(root), tree);
    Ok(changes)
}

/// The home folder, programs and git folders that would vanish behind the private temporary folders.
fn needed_from_temporary_folders(
    plan: &Plan,
    rules: &Rules,
    temporary: &[&PathBuf],
) -> Vec<PathBuf> {
    let environment = &plan.policy.environment;
    let programs = environment
        .iter()
        .filter(|(name, _)| name == "PATH")
        .flat_map(|(_, all)| std::env::split_paths(all));
    let root = plan.policy.tree.root();
    let git_folders = plan
        .policy
        .read_only
        .iter()
        .filter(|path| !plan.as_seen(path).starts_with(plan.as_seen(root)));
    let is_temporary =
        |path: &Path| temporary.iter().any(|folder| path != *folder && path.starts_with(folder));
    programs
        .chain(["HOME", "RUSTUP_HOME"].into_iter().filter_map(|name| folder_in(environment, name)))
        .chain(git_folders.cloned())
        .filter(|path| is_temporary(path))
        .filter_map(|path| real(&path))
        .filter(|path| {
            is_temporary(path) && rules.at(path) == Access::Read && !path.starts_with(root)
        })
        .collect()
}

/// The folder that shows the copy, with the project's layered paths in it.
fn layer_copy(
    plan: &Plan,
    copy: &Path,
    project: &Path,
    layered: &[PathBuf],
    stage: &Path,
) -> Result<PathBuf> {
    let is_there = |path: &&PathBuf| {
        let path = project.join(path);
        path.symlink_metadata().is_ok() && path.parent().and_then(real).as_deref() == path.parent()
    };
    let layered: Vec<PathBuf> = layered.iter().filter(is_there).cloned().collect();
    if layered.is_empty() {
        return Ok(copy.to_owned());
    }
    let (mask, overlay) = (stage.join("mask"), stage.join("overlay"));
    let work = tempfile::tempdir_in(&plan.folder).map(tempfile::TempDir::keep);
    let mounted = work.and_then(|work| {
        mask::write(&mask, project, &layered)?;
        fs::create_dir(&overlay)?;
        mounts::mount_overlay(&overlay, &[&mask, project], copy, &work)
    });
    mounted.step(format_args!("lay the copy over {}", project.display()))?;
    Ok(overlay)
}

/// Mounts a folder in memory that holds an empty file and an empty folder.
fn make_blanks(stage: &Path) -> io::Result<OwnedFd> {
    mounts::mount_tmpfs(stage)?;
    fs::create_dir(stage.join("folder"))?;
    fs::write(stage.join("file"), "")?;
    mounts::handle(stage, OFlags::DIRECTORY)
}

/// Returns the mount that is still to be made read-only, if there is one.
fn apply(
    path: &Path,
    change: Change,
    blanks: &OwnedFd,
    holds_more: impl Fn() -> bool,
) -> io::Result<Option<OwnedFd>> {
    let found = path.symlink_metadata().ok().filter(|found| !found.is_symlink());
    match (change, found) {
        (Change::Show(mount, _), _) => show(&mount, path)?,
        (Change::ShowAndSeal(mount), _) => return show(&mount, path).map(|()| Some(mount)),
        (Change::Cover | Change::Protect | Change::Pin, None) => {}
        (Change::Pin, Some(_)) => mounts::attach(mounts::detached(path)?, path)?,
        (Change::Cover, Some(found)) if found.is_dir() && holds_more() => {
            mounts::mount_tmpfs(path)?;
            return mounts::handle(path, OFlags::DIRECTORY).map(Some);
        }
        (Change::Cover, Some(found)) => {
            let blank = if found.is_dir() { "folder" } else { "file" };
            mounts::attach(
                mounts::detached(format!("{}/{blank}", mounts::path_to(blanks)))?,
                path,
            )?;
        }
        (Change::Protect, Some(_)) => {
            let mount = mounts::detached(path)?;
            mounts::make_read_only(&mount, Reach::WithMountsBelow)?;
            mounts::attach(mount, path)?;
        }
    }
    Ok(None)
}

/// Attaches a mount. Inside a cover or a private temporary folder, the place for it has to be made first.
fn show(mount: &OwnedFd, at: &Path) -> io::Result<()> {
    if at.symlink_metadata().is_err() {
        if fs::metadata(mounts::path_to(mount))?.is_dir() {
            fs::create_dir_all(at)?;
        } else {
            at.parent().map(fs::create_dir_all).transpose()?;
            fs::write(at, "")?;
        }
    }
    mounts::attach(mount, at)
}
