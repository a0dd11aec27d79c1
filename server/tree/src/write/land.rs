//! Brings work into the user's project.

use super::fit::{Fitted, fit};
use super::inspect::Inspector;
use super::record::Record;
use crate::changes::Changes;
use crate::delta::Delta;
use crate::error::{Error, Result};
use crate::rel_path::RelPath;
use crate::store::Store;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Landed {
    /// Files that the project had changed too, and that now hold both changes. No check saw them like this.
    pub merged: Vec<String>,
    /// Packages that were left out, because the project has its own by now.
    pub packages_skipped: Vec<String>,
}

impl Store {
    /// Writes `changes`, from a copy or from held work, to their project and saves an undo record under `id`. Hold the
    /// project's lock. On any error, [`Error::Conflict`] included, the project is as it was.
    pub fn land(&self, id: &str, changes: &Changes) -> Result<Landed> {
        let project = &changes.project;
        let Fitted { mut plan, merged, packages, skipped } = fit(changes)?;
        let mut additions = Delta::default();
        packages.iter().for_each(|package| additions.extend(package.delta.clone()));
        let additions = Inspector::new(project.top())?.plan(additions)?;
        plan.extend(
            additions.map_err(|paths| Error::Conflict { files: project.show_all(&paths) })?,
        );

        let paths = plan.edits.iter().map(|edit| &edit.path).chain(plan.created_folders.keys());
        let files = project.show_all(paths.filter(|path| is_in_git_folder(path)));
        if !files.is_empty() {
            return Err(Error::GitEntry { files });
        }

        let packages = packages.into_iter().map(|package| package.path).collect();
        let record = Record { project: project.clone(), delta: plan, packages, undone: false };
        self.with_record_folder(id, &record, &changes.objects, |folder| {
            self.commit(project, &record.delta, &changes.objects, Some((folder, &record)))
        })?;
        changes.mark_as_new(project.top());
        Ok(Landed {
            merged: project.show_all(&merged),
            packages_skipped: project.show_all(&skipped),
        })
    }

    /// Takes `changes`, which were made in the project itself, out of it again. Keeps no record. Hold the lock.
    pub fn revert(&self, changes: &Changes) -> Result<()> {
        self.carry_out(changes, changes.delta().reversed())
    }

    /// The opposite of [`Store::revert`].
    pub fn reapply(&self, changes: &Changes) -> Result<()> {
        self.carry_out(changes, changes.delta())
    }

    fn carry_out(&self, changes: &Changes, wanted: Delta) -> Result<()> {
        let project = &changes.project;
        let plan = Inspector::new(project.top())?.plan(wanted)?;
        let plan = plan.map_err(|paths| Error::EditedSince { files: project.show_all(&paths) })?;
        self.commit(project, &plan, &changes.objects, None)
    }
}

/// Whether some filesystem would take one of the path's names for `.git`. Git runs what its folder tells it to.
fn is_in_git_folder(path: &RelPath) -> bool {
    let is_invisible_on_macos = |letter: &char| matches!(letter, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    path.to_string().split(['/', '\\']).any(|name| {
        let name: String = name
            .chars()
            .take_while(|it| *it != ':')
            .filter(|it| !is_invisible_on_macos(it))
            .collect();
        matches!(name.to_ascii_lowercase().trim_end_matches(['.', ' ']), ".git" | "git~1")
    })
}
