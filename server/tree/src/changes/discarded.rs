//! Finds where a task threw away the user's uncommitted work.

use std::collections::HashSet;

use super::change::{Change, ChangeKind, Side};
use super::set::Changes;
use crate::content::Id;
use crate::git::Head;
use crate::rel_path::RelPath;

impl Changes {
    /// The files that were put back to HEAD's content, or deleted, although the user had uncommitted work there.
    pub fn discarded_work(&self) -> Vec<String> {
        let innermost = |path: &RelPath| self.heads.keys().rfind(|folder| path.is_within(folder));
        let mut found = Vec::new();
        for (folder, head) in self.heads.iter() {
            let changes =
                self.files.iter().filter(|it| !it.ignored && it.kind != ChangeKind::Renamed);
            let changes = changes.filter_map(|change| Some((change.paths().next()?, change)));
            found.extend(
                self.discarded_in(
                    head,
                    changes.filter(|(path, _)| innermost(path) == Some(folder)),
                ),
            );
        }
        self.project.show_all(found)
    }

    /// The text files that lost at least half of the lines which the user had added and not yet committed.
    pub fn overwritten_work(&self) -> Vec<String> {
        let lines = |content: Option<Vec<u8>>| -> HashSet<String> {
            let text = String::from_utf8_lossy(content.as_deref().unwrap_or_default());
            text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect()
        };
        let innermost = |path: &RelPath| self.heads.keys().rfind(|folder| path.is_within(folder));
        let mut found = Vec::new();
        for (folder, head) in self.heads.iter() {
            let edits = self.files.iter().filter(|it| !it.ignored && !it.binary);
            let (names, edits): (Vec<_>, Vec<_>) = edits
                .filter(|change| change.new.is_some() && change.lines_removed > 0)
                .filter_map(|change| {
                    let path = &change.old.as_ref()?.path;
                    let name = RelPath::between(&head.repo.top, &path.under(self.project.top()))?;
                    (innermost(path) == Some(folder)).then_some((name, change))
                })
                .unzip();
            if names.is_empty() {
                continue;
            }
            let mut suspects = Vec::new();
            for ((name, change), committed) in names.iter().zip(edits).zip(head.contents(&names)) {
                let [before, after] = self.contents(change).unwrap_or_default().map(lines);
                let users = &before - &lines(committed);
                if !users.is_empty() && users.difference(&after).count() * 2 >= users.len() {
                    suspects.push((name, change));
                }
            }
            let filtered = head.filtered(&Vec::from_iter(suspects.iter().map(|it| it.0)));
            suspects.retain(|(name, _)| !filtered.contains(name.bytes()));
            found.extend(suspects.iter().map(|(_, change)| change.path.clone()));
        }
        found
    }

    fn discarded_in<'a>(
        &self,
        head: &Head,
        changes: impl Iterator<Item = (&'a RelPath, &'a Change)>,
    ) -> Vec<&'a RelPath> {
        let in_repo =
            |path: &RelPath| RelPath::between(&head.repo.top, &path.under(self.project.top()));
        let (paths, changes): (Vec<_>, Vec<_>) =
            changes.filter_map(|(path, change)| Some((in_repo(path)?, (path, change)))).unzip();
        let mut suspects = Vec::new();
        for ((name, (path, change)), committed) in paths.iter().zip(changes).zip(head.ids(&paths)) {
            let is_committed = |side: &Option<Side>| match (side, committed) {
                (Some(side), Some(id)) => self.has_content(side, id),
                (side, id) => side.is_none() && id.is_none(),
            };
            if !is_committed(&change.old) && (change.new.is_none() || is_committed(&change.new)) {
                suspects.push((name, path, committed.is_some()));
            }
        }
        // A filter makes a clean file differ from its blob, and no filter may be run to find out more.
        let tracked: Vec<_> =
            suspects.iter().filter(|(.., is_tracked)| *is_tracked).map(|it| it.0).collect();
        let filtered: HashSet<_> = head.filtered(&tracked);
        suspects
            .into_iter()
            .filter(|(name, ..)| !filtered.contains(name.bytes()))
            .map(|it| it.1)
            .collect()
    }

    /// Git may have stored the file with other line endings.
    fn has_content(&self, side: &Side, id: Id) -> bool {
        let with_plain_line_ends = || {
            let content = self.objects.get(&side.version).ok()??;
            let ends_line = |at: usize| content[at..].starts_with(b"\r\n");
            Some(Id::of(&Vec::from_iter(
                (0..content.len()).filter(|at| !ends_line(*at)).map(|at| content[at]),
            )))
        };
        side.version.id == id || with_plain_line_ends() == Some(id)
    }
}
