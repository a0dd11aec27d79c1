//! Fits work that was done on an earlier state of a project to the project as it is now.

use super::inspect::Inspector;
use crate::changes::{Changes, merge};
use crate::delta::{Delta, Package};
use crate::error::{Error, Result};
use crate::rel_path::RelPath;

pub(crate) struct Fitted {
    /// What is left to do, without the packages.
    pub plan: Delta,
    pub merged: Vec<RelPath>,
    pub packages: Vec<Package>,
    /// Packages in whose place the project has something of its own.
    pub skipped: Vec<RelPath>,
}

/// Only reads the project. Merged content goes into the objects of `changes`.
pub(crate) fn fit(changes: &Changes) -> Result<Fitted> {
    let Changes { project, objects, .. } = changes;
    let mut inspector = Inspector::new(project.top())?;
    let mut wanted = changes.delta();
    let mut merged = Vec::new();
    for edit in &mut wanted.edits {
        let (Some(base), Some(theirs)) = (edit.before, edit.after) else { continue };
        let Some(stamp) = inspector.file(&edit.path)? else { continue };
        if inspector.has(&edit.path, edit.before)? || inspector.has(&edit.path, edit.after)? {
            continue;
        }
        let ours = objects.put_file(&edit.path.under(project.top()), stamp.mode)?;
        if let Some(both) = merge(base, ours, theirs, objects)? {
            merged.push(edit.path.clone());
            (edit.before, edit.after) = (Some(ours), Some(both));
        }
    }
    wanted.edits.retain(|edit| edit.before != edit.after);
    let plan = inspector
        .plan(wanted)?
        .map_err(|paths| Error::Conflict { files: project.show_all(&paths) })?;

    let (mut packages, mut skipped) = (Vec::new(), Vec::new());
    for package in changes.packages.iter() {
        match inspector.is_free(&package.path)? {
            true => packages.push(package.clone()),
            false => skipped.push(package.path.clone()),
        }
    }
    Ok(Fitted { plan, merged, packages, skipped })
}
