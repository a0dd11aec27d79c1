//! Turns edits of single paths into the changes that a person would name.

use std::collections::HashSet;

use rayon::prelude::*;

use super::change::{Change, ChangeKind, Side};
use super::lines::{self, is_text};
use super::renames;
use crate::delta::Edit;
use crate::error::Result;
use crate::objects::Objects;
use crate::project::Project;
use crate::rel_path::RelPath;

pub(super) fn describe(
    project: &Project,
    edits: Vec<Edit>,
    objects: &Objects,
    is_ignored: impl Fn(&RelPath) -> bool,
) -> Result<Vec<Change>> {
    let (ignored, plain): (Vec<_>, Vec<_>) =
        edits.into_iter().partition(|edit| is_ignored(&edit.path));
    let mut changes = Vec::new();
    // Renames stay within a group, so that a patch never shows the lines of an ignored file.
    for (edits, ignored) in [(plain, false), (ignored, true)] {
        let (mut deleted, mut added, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        for Edit { path, before, after } in edits {
            match [before, after]
                .map(|version| version.map(|version| Side { path: path.clone(), version }))
            {
                [Some(old), None] => deleted.push(old),
                [None, Some(new)] => added.push(new),
                [old, new] => pairs.push((old, new)),
            }
        }
        pairs.extend(renames::pair(deleted, added, objects));
        let group =
            pairs.into_par_iter().map(|(old, new)| change(project, old, new, ignored, objects));
        changes.extend(group.collect::<Result<Vec<_>>>()?);
    }

    // An added file may be a lost one under a new name, and then undo must not delete the only copy.
    let lost =
        changes.iter().filter(|change| !change.restorable).filter_map(|change| change.old.as_ref());
    let lost_sizes: HashSet<_> = lost.map(|old| old.version.size).collect();
    for change in changes.iter_mut().filter(|change| change.kind == ChangeKind::Added) {
        change.restorable =
            !change.new.as_ref().is_some_and(|new| lost_sizes.contains(&new.version.size));
    }
    changes.sort_by(|left, right| left.path.cmp(&right.path));
    Ok(changes)
}

fn change(
    project: &Project,
    old: Option<Side>,
    new: Option<Side>,
    ignored: bool,
    objects: &Objects,
) -> Result<Change> {
    let kind = match (&old, &new) {
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Deleted,
        (Some(old), Some(new)) if old.path != new.path => ChangeKind::Renamed,
        (Some(old), Some(new)) if old.version.is_link() != new.version.is_link() => {
            ChangeKind::TypeChanged
        }
        (Some(old), Some(new)) if old.version.id == new.version.id => ChangeKind::ModeChanged,
        _ => ChangeKind::Modified,
    };
    let (before, after) = (content(old.as_ref(), objects)?, content(new.as_ref(), objects)?);
    let texts = before
        .as_deref()
        .zip(after.as_deref())
        .filter(|(before, after)| is_text(before) && is_text(after));
    let (lines_added, lines_removed) =
        texts.map(|(before, after)| lines::count(before, after)).unwrap_or_default();
    let latest = new.as_ref().or(old.as_ref());
    Ok(Change {
        path: latest.map(|side| project.show(&side.path)).unwrap_or_default(),
        renamed_from: old
            .as_ref()
            .filter(|_| kind == ChangeKind::Renamed)
            .map(|old| project.show(&old.path)),
        kind,
        lines_added,
        lines_removed,
        binary: texts.is_none(),
        symlink: latest.is_some_and(|side| side.version.is_link()),
        ignored,
        restorable: old.as_ref().is_none_or(|old| objects.has(&old.version)),
        old,
        new,
    })
}

/// Empty for a side that does not exist, and `None` for one whose content is too large or was not kept.
pub(super) fn content(side: Option<&Side>, objects: &Objects) -> Result<Option<Vec<u8>>> {
    match side {
        None => Ok(Some(Vec::new())),
        Some(side) => objects.get(&side.version),
    }
}
