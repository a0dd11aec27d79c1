//! Work in the user's own folder, where someone else may be editing too.

use ocmcp_tree::{Change, ChangeKind, Changes, Scope, Snapshot, Store as Trees, TreeLock};

use super::authorship::Authorship;
use crate::{
    error::Result,
    opencode::records::ToolUse,
    runner::{
        changes::{describe, warn_of_lasting_effects},
        warden::{View, runs_later},
    },
    task::Report,
};

pub struct InPlace {
    trees: Trees,
    id: String,
    _lock: TreeLock,
    pub(super) before: Snapshot,
    /// The files at the start of the turn, if a check ran before it.
    turn_start: Option<Snapshot>,
    authors: Authorship,
    /// All that has changed, unless something has run since it was found.
    all: Option<Changes>,
    has_unseen_turn: bool,
    has_checked: bool,
    /// Changes of the worker that are out of the project for one run of the check.
    set_aside: Option<Changes>,
}

impl InPlace {
    pub fn open(trees: Trees, id: &str, lock: TreeLock, before: Snapshot) -> Result<Self> {
        trees.keep_baseline(id, &before)?;
        Ok(Self {
            trees,
            id: id.into(),
            _lock: lock,
            before,
            turn_start: None,
            authors: Authorship::default(),
            all: None,
            has_unseen_turn: false,
            has_checked: false,
            set_aside: None,
        })
    }

    pub(super) fn begin_turn(&mut self) -> Result<()> {
        if std::mem::take(&mut self.has_checked) {
            self.turn_start = Some(self.before.again()?);
        }
        (self.all, self.has_unseen_turn) = (None, true);
        Ok(())
    }

    pub(super) fn inspect(&mut self, calls: Option<&[ToolUse]>, view: &View) -> Result<Changes> {
        let of_turn = self.turn_start.as_ref().unwrap_or(&self.before).changes()?;
        let closed = view.confinement.mechanism().map(|_| view.closed_paths());
        self.authors.count(&of_turn, self.before.root(), calls, closed.as_deref());
        self.has_unseen_turn = false;
        self.all = self.turn_start.is_none().then_some(of_turn);
        self.own()
    }

    pub(super) fn begin_check(&mut self, sets_aside: impl Fn(&Change) -> bool) -> Result<()> {
        let mut aside = self.own()?;
        aside.retain(sets_aside);
        if !aside.is_empty() {
            // Should we be killed before they are back, this is where they can be found.
            self.trees.hold(&aside_id(&self.id), &aside)?;
            self.trees.revert(&aside)?;
            self.set_aside = Some(aside);
        }
        (self.all, self.has_checked) = (None, true);
        Ok(())
    }

    pub fn end_check(&mut self) -> Result<()> {
        if let Some(aside) = self.set_aside.take() {
            self.trees.reapply(&aside)?;
            self.trees.mark_landed(&aside_id(&self.id), true)?;
        }
        Ok(())
    }

    /// Puts back what a process that was killed had set aside.
    pub fn recover(trees: &Trees, id: &str) -> Result<()> {
        match trees.held(&aside_id(id)) {
            Ok(aside) if !aside.landed => Ok(trees.reapply(&aside.changes)?),
            _ => Ok(()),
        }
    }

    /// Saves the undo record, and gives the changes that it covers.
    pub fn close(&mut self, report: &mut Report, scope: &Scope, view: &View) -> Result<Changes> {
        if self.has_unseen_turn {
            self.inspect(None, view)?;
        }
        let (own, mut to_undo) = (self.own()?, self.all()?);
        describe(report, &own, scope);
        warn_of_lasting_effects(report, &own);
        let authors = &self.authors;
        for change in to_undo.files().iter().filter(|change| !change.ignored) {
            if authors.is_someone_elses(change) {
                report.changed_meanwhile.push(change.path.clone());
            } else if !authors.is_workers(change) {
                report.changed_by_check.push(change.path.clone());
            }
        }
        let is_checks_damage =
            |change: &Change| !authors.is_someone_elses(change) && change.kind != ChangeKind::Added;
        // An ignored file that was only changed may be a running application's, and would block the undo.
        let is_worth_undoing =
            |change: &Change| !change.ignored || change.kind == ChangeKind::Deleted;
        let is_tasks = |change: &Change| {
            authors.is_workers(change) || (is_checks_damage(change) && is_worth_undoing(change))
        };
        // The check or a plugin may have made the other changes, so their earlier content is kept too.
        let mut meanwhile = to_undo.clone();
        meanwhile.retain(|change| {
            !is_tasks(change) && (authors.is_someone_elses(change) || is_checks_damage(change))
        });
        if !meanwhile.is_empty()
            && let Err(error) = self.trees.save_undo(&format!("{}-meanwhile", self.id), &meanwhile)
        {
            tracing::warn!("{error}");
        }
        to_undo.retain(is_tasks);
        if !view.confinement.is_off() {
            self.take_out_later_files(report, scope)?;
        }
        save_undo(&self.trees, &self.id, &to_undo, report);
        Ok(to_undo)
    }

    /// The kernel cannot protect a file that does not exist yet, so one that would run later is removed now.
    fn take_out_later_files(&mut self, report: &mut Report, scope: &Scope) -> Result<()> {
        let (mut planted, id) = (self.all()?, format!("{}-planted", self.id));
        // No snapshot holds what is in an ignored folder, so it gets a name that no tool reads.
        let folders = planted.ignored_folders_created.iter().map(|name| name.trim_end_matches('/'));
        for name in folders.filter(|name| runs_later(name).is_some() && !scope.contains(name)) {
            let (root, harmless) = (self.before.root(), format!("{name}.{id}"));
            report.warn(match std::fs::rename(root.join(name), root.join(&harmless)) {
                Ok(()) => {
                    format!("{name} would run outside the sandbox later, and is now {harmless}.")
                }
                Err(error) => {
                    format!("{name} may run outside the sandbox later, and stays: {error}.")
                }
            });
        }
        planted.retain(|change| {
            runs_later(&change.path).is_some()
                && !scope.contains(&change.path)
                && !self.authors.is_someone_elses(change)
        });
        if !planted.is_empty() {
            self.trees.save_undo(&id, &planted)?;
            let copies = self.trees.undo(&id)?.copies.unwrap_or_default();
            let what = format!(
                "These would run outside the sandbox later, and were moved to {}",
                copies.display()
            );
            report.warn_of(&what, &planted.paths());
        }
        Ok(())
    }

    fn all(&mut self) -> Result<Changes> {
        let all = self.all.take().map_or_else(|| self.before.changes(), Ok)?;
        Ok(self.all.insert(all).clone())
    }

    fn own(&mut self) -> Result<Changes> {
        let mut own = self.all()?;
        self.authors.narrow(&mut own);
        Ok(own)
    }
}

fn aside_id(id: &str) -> String {
    format!("{id}-aside")
}

pub fn save_undo(trees: &Trees, id: &str, changes: &Changes, report: &mut Report) {
    let lost = changes.cannot_undo();
    report.warn_of("This cannot be undone, since no copy was kept of", &lost);
    if !changes.is_empty() {
        match trees.save_undo(id, changes) {
            Ok(()) => report.can_undo = lost.is_empty(),
            Err(error) => report.warn(format!("This cannot be undone: {error}")),
        }
    }
}
