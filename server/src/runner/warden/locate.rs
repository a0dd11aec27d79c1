//! OpenCode's file tools run outside the sandbox, so each path that they are given is judged here.

use std::path::{Component, Path, PathBuf};

use super::{later_files::runs_later, temporary::Temporary, view::View};
use crate::opencode::{Access, rules::is_hosts_output};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// The path that the tool is to use in place of `path`, or why it may not.
pub(super) fn locate(
    view: &View,
    temporary: Option<&Temporary>,
    path: &Path,
    access: Access,
) -> Result<PathBuf, String> {
    let real = resolve(view, temporary, path, access)?;
    if temporary.is_some_and(|temporary| temporary.holds(&real)) {
        return Ok(real);
    }
    let inside = real.strip_prefix(view.tree()).or_else(|_| real.strip_prefix(&view.top));
    match (inside, access) {
        (Ok(inside), _) if is_protected(view, &view.top.join(inside)) => {
            Err(format!("{} is protected by the user's rules.", inside.display()))
        }
        (Ok(_), Access::Read) => Ok(real),
        (Ok(inside), Access::Edit) => may_edit(view, inside).map(|()| real.clone()),
        (Err(_), Access::Read) if is_hosts_output(&real) => Ok(real),
        (Err(_), _) if is_hidden(view, &real) || view.protected_files.contains(&real) => {
            Err(format!("{} may hold keys, and is hidden from you.", path.display()))
        }
        (Err(_), Access::Edit) if view.writable.is_none() || is_in_project(view, path) => {
            Err(format!("{} leads outside the project.", path.display()))
        }
        // The session's rules have OpenCode ask the caller.
        (Err(_), _) => Ok(real),
    }
}

fn is_in_project(view: &View, path: &Path) -> bool {
    path.starts_with(view.tree()) || path.starts_with(&view.top)
}

fn is_protected(view: &View, in_project: &Path) -> bool {
    // Keys can lie in a project too, as in a repository of dotfiles.
    let is_around = |named: &PathBuf| in_project.starts_with(named) && !view.top.starts_with(named);
    let is_opened = view.confinement.readable.iter().any(is_around);
    (view.confinement.hidden.iter().any(is_around) && !is_opened)
        || (view.protected_files.contains(in_project) && !in_project.is_dir())
}

fn is_hidden(view: &View, path: &Path) -> bool {
    let is_below = |folder: &PathBuf| {
        path.starts_with(folder)
            || dunce::canonicalize(folder).is_ok_and(|real| path.starts_with(real))
    };
    // The host's own environment, with its password, can be read under /proc.
    let is_system = ["/proc", "/dev"].iter().any(|folder| path.starts_with(folder));
    is_system
        || (view.confinement.hidden.iter().any(is_below)
            && !view.confinement.readable.iter().any(is_below))
}

fn may_edit(view: &View, inside: &Path) -> Result<(), String> {
    let Some((snapshot, scope)) = &view.writable else {
        return Err("This task may change nothing.".into());
    };
    let why = if inside.iter().any(|name| name.eq_ignore_ascii_case(".git")) {
        "belongs to git"
    } else if snapshot
        .ignored_folders()
        .iter()
        .chain(&view.layered)
        .any(|folder| inside.starts_with(folder))
    {
        "lies in an ignored folder, where changes are not kept"
    } else if scope.contains(view.top.join(inside)) {
        return Ok(());
    } else if runs_later(&inside.to_string_lossy()).is_some() {
        "configures the user's own tools, and the task does not name it"
    } else {
        "is not among the paths that this task may change"
    };
    Err(format!("{} {why}.", inside.display()))
}

/// Follows links as the worker's shell would, for which the project's path leads into the copy.
fn resolve(
    view: &View,
    temporary: Option<&Temporary>,
    path: &Path,
    access: Access,
) -> Result<PathBuf, String> {
    let place_of = |seen: &Path| {
        let private = temporary.and_then(|temporary| temporary.place_of(view, seen, access));
        private.unwrap_or_else(|| on_disk(view, seen, access))
    };
    let mut left: Vec<PathBuf> =
        path.components().rev().map(|part| part.as_os_str().into()).collect();
    let (mut seen, mut links) = (PathBuf::new(), 0);
    while let Some(part) = left.pop() {
        match part.components().next() {
            Some(Component::ParentDir) => drop(seen.pop()),
            Some(Component::CurDir) | None => {}
            Some(_) => seen.push(part),
        }
        if seen == view.tree() {
            seen.clone_from(&view.top);
        }
        if let Ok(target) = place_of(&seen).read_link() {
            links += 1;
            if links > MOST_LINKS {
                return Err(format!("{} has too many links.", path.display()));
            }
            seen.pop();
            left.extend(target.components().rev().map(|part| PathBuf::from(part.as_os_str())));
        }
    }
    Ok(place_of(&seen))
}

/// A layered folder's files are the user's own, until the shell changes one.
fn on_disk(view: &View, seen: &Path, access: Access) -> PathBuf {
    let Ok(inside) = seen.strip_prefix(&view.top) else { return seen.into() };
    let ours = view.tree().join(inside);
    let is_layered = view.layered.iter().any(|folder| inside.starts_with(folder));
    let is_only_the_users =
        || !ours.symlink_metadata().is_ok_and(|it| !it.is_dir() || !seen.is_dir());
    if access == Access::Read && is_layered && is_only_the_users() {
        seen.into()
    } else {
        ours.components().collect()
    }
}
