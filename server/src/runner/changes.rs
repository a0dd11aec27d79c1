//! Puts what a worker changed into its report.

use ocmcp_tree::{ChangeKind, Changes, FileDiff, GitChange, Scope};

use super::{
    check::{commands, tests_switched_off},
    warden::Masks,
};
use crate::{error::Result, opencode::records::ToolUse, task::Report};

/// A longer diff is given as a count for each file.
const SHORT_DIFF_CHARS: usize = 4000;
const MOST_STORED_BYTES: usize = 64 << 20;

/// It can be called again as the work goes on.
pub(super) fn describe(report: &mut Report, changes: &Changes, scope: &Scope) {
    (report.touched, report.packages) = (changes.paths(), changes.packages());
    report.unexpected = changes.outside(scope);
    report.unexpected.retain(|path| !report.changed_by_check.contains(path));
    report.diff_stat = changes.diff_stat();
    for event in &changes.git {
        report.has_committed |= matches!(event.change, GitChange::HeadMoved { .. });
        if let GitChange::ControlFileChanged { path } = &event.change
            && !scope.entries().is_empty()
        {
            report.unexpected.push(path.clone());
        }
    }
    let removed = changes.ignored_folders_removed.iter();
    report.unexpected.extend(removed.filter(|folder| !scope.contains(folder)).cloned());
}

/// Warns of what an undo would not put right, for work that was done in place.
pub(super) fn warn_of_lasting_effects(report: &mut Report, changes: &Changes) {
    for event in &changes.git {
        report.warn(format!("Git: {event}. Undo does not revert that."));
    }
    report
        .warn_of("Ignored folders appeared, and are not tracked", &changes.ignored_folders_created);
    report.warn_of(
        "Ignored folders were removed, and cannot be restored",
        &changes.ignored_folders_removed,
    );
    report.warn_of("Changes here are unknown, since it could not be read", &changes.unreadable);
}

/// The files in which the worker threw away the user's uncommitted work. To delete a file by its
/// name may be the task, and only earns a warning; a sweep such as `git clean` never is.
/// `held` is the report of the work that this task started from, whose findings still stand.
pub(super) fn discarded_work(
    report: &mut Report,
    changes: &Changes,
    held: Option<&Report>,
) -> Vec<String> {
    let was_discarded = |path: &String| held.is_some_and(|held| held.discarded.contains(path));
    let was_excused = |path: &String| {
        held.is_some_and(|held| held.touched.contains(path)) && !was_discarded(path)
    };
    let is_meant = |path: &String| {
        changes
            .files()
            .iter()
            .any(|change| change.path == *path && change.kind == ChangeKind::Deleted)
            && (was_excused(path)
                || report.work.tools.iter().any(|call| deletes_by_name(call, path)))
    };
    let (meant, mut discarded): (Vec<_>, Vec<_>) =
        changes.discarded_work().into_iter().partition(is_meant);
    report.warn_of("The worker deleted files that held uncommitted work", &meant);
    let mut overwritten = changes.overwritten_work();
    overwritten.retain(|path| !discarded.contains(path));
    // To rewrite the user's new lines may be the task too, but hardly by way of git.
    let used_git =
        report.work.tools.iter().filter_map(|call| call.target.as_deref()).any(reverts_with_git);
    discarded.extend(overwritten.extract_if(.., |path| used_git || was_discarded(path)));
    report.warn_of("The worker replaced most of your uncommitted lines in", &overwritten);
    report.discarded.clone_from(&discarded);
    discarded
}

/// Whether the call deletes the file, or a folder that holds it, by name.
fn deletes_by_name(call: &ToolUse, path: &str) -> bool {
    let names = |word: &String| {
        let name = word.trim_end_matches('/').rsplit('/').next();
        path.split('/').any(|part| Some(part) == name)
    };
    let removes = |words: &Vec<String>| {
        words.iter().take(2).any(|word| ["rm", "unlink"].contains(&&**word))
            && words.iter().any(names)
    };
    (call.name.ends_with("patch") && call.files.iter().any(names))
        || call.target.iter().any(|line| commands(line).iter().any(removes))
}

fn reverts_with_git(line: &str) -> bool {
    let is_revert = |word: &String| ["checkout", "reset", "restore", "stash"].contains(&&**word);
    let is_put_back = line.contains("stash pop") || line.contains("stash apply");
    !is_put_back
        && commands(line).iter().any(|words| words[0] == "git" && words.iter().any(is_revert))
}

/// The whole diff, for the store. The report gets it too if it is short.
pub(super) fn diff(
    report: &mut Report,
    changes: &Changes,
    masks: Option<&Masks>,
) -> Result<String> {
    let diffs = changes.diffs()?;
    report.warn_of("Tests were removed, changed or switched off in", &tests_switched_off(changes));
    let mut whole = String::new();
    for FileDiff { text, .. } in &diffs {
        if whole.len() + text.len() <= MOST_STORED_BYTES {
            whole += text;
        } else {
            let header = text.lines().next().unwrap_or_default();
            whole += &format!(
                "{header}\n[This file's diff of {} bytes is too large to keep.]\n",
                text.len()
            );
        }
    }
    let whole = masks.map_or(whole.clone(), |masks| masks.in_source(&whole));
    report.short_diff = Some(whole.clone())
        .filter(|text| !text.is_empty() && text.chars().count() <= SHORT_DIFF_CHARS);
    Ok(whole)
}

/// The part of a stored diff that is about a file, or about the files in a folder.
pub fn part_of_diff(diff: &str, path: &str) -> String {
    let path = path.trim_start_matches("./").trim_end_matches('/');
    let is_about = |header: &str| {
        let names = header.trim_end().replace('"', "") + "/";
        [format!("--git a/{path}/"), format!("--git a/{path} b/"), format!(" b/{path}/")]
            .iter()
            .any(|form| names.contains(form))
    };
    let mut is_wanted = false;
    let wanted = |line: &&str| {
        // A line of a file's content starts with a sign or a space, so it cannot pass for a header.
        if line.starts_with("diff --git ") {
            is_wanted = is_about(line);
        }
        is_wanted
    };
    diff.split_inclusive('\n').filter(wanted).collect()
}
