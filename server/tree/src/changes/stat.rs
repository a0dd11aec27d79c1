//! Sums changes up in the style of `git diff --stat`.

use super::change::Change;
use super::patch::quote;
use crate::rel_path::RelPath;

/// Names the files as seen from `folder`.
pub(super) fn diff_stat(changes: &[Change], folder: &RelPath) -> String {
    const BAR: usize = 40;
    const WIDEST_NAME: usize = 60;
    let name = |change: &Change| {
        let mut names: Vec<_> = change
            .old
            .iter()
            .chain(&change.new)
            .map(|side| quote("", &side.path.seen_from(folder)))
            .collect();
        names.dedup();
        names.join(" => ")
    };
    let total = |change: &Change| change.lines_added + change.lines_removed;
    let Some(most) = changes.iter().map(total).max() else { return String::new() };
    let width = changes
        .iter()
        .map(|change| name(change).chars().count())
        .max()
        .unwrap_or(0)
        .min(WIDEST_NAME);
    let digits = most.to_string().len();
    let bar = |sign: &str, lines: usize| sign.repeat((lines * BAR).div_ceil(most.max(BAR)));

    let mut text = String::new();
    for change in changes {
        let amount = if change.binary {
            "Bin".into()
        } else {
            format!(
                "{:>digits$} {}{}",
                total(change),
                bar("+", change.lines_added),
                bar("-", change.lines_removed)
            )
        };
        let note = if change.ignored { " (ignored)" } else { "" };
        text += &format!(" {:width$} | {}{note}\n", name(change), amount.trim_end());
    }
    let count =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let added = count(changes.iter().map(|change| change.lines_added).sum(), "insertion");
    let removed = count(changes.iter().map(|change| change.lines_removed).sum(), "deletion");
    text + &format!(" {} changed, {added}(+), {removed}(-)", count(changes.len(), "file"))
}
