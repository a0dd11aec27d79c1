//! Writes changes in git's formats.

use super::describe::content;
use super::lines::{is_text, write_hunks};
use super::{Change, ChangeKind, Side};
use crate::content::{Objects, Version};
use crate::error::Result;

#[derive(Clone, Copy)]
pub(super) enum Binary {
    Name,
    Encode,
}

pub(super) fn render<'a>(
    changes: impl Iterator<Item = &'a Change>,
    objects: &Objects,
    binary: Binary,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for change in changes {
        let (old, new) = (change.old.as_ref(), change.new.as_ref());
        if change.kind == ChangeKind::TypeChanged {
            write_file(&mut out, old, None, objects, binary)?;
            write_file(&mut out, None, new, objects, binary)?;
        } else {
            write_file(&mut out, old, new, objects, binary)?;
        }
    }
    Ok(out)
}

fn write_file(
    out: &mut Vec<u8>,
    old: Option<&Side>,
    new: Option<&Side>,
    objects: &Objects,
    binary: Binary,
) -> Result<()> {
    let (Some(from), Some(to)) = (old.or(new), new.or(old)) else { return Ok(()) };
    let (old_mode, new_mode) = (git_mode(&from.version), git_mode(&to.version));
    let mut header = match (old, new) {
        (None, _) => format!("new file mode {new_mode}\n"),
        (_, None) => format!("deleted file mode {old_mode}\n"),
        _ if old_mode != new_mode => format!("old mode {old_mode}\nnew mode {new_mode}\n"),
        _ => String::new(),
    };
    if from.path != to.path {
        header += &format!("rename from {}\nrename to {}\n", quote("", from), quote("", to));
    }
    let [old_id, new_id] =
        [old, new].map(|side| side.map(|side| side.version.id).unwrap_or_default());
    if old_id == new_id && header.is_empty() {
        // Git's format has no words for permissions other than the executable bit.
        return Ok(());
    }
    out.extend(format!("diff --git {} {}\n{header}", quote("a/", from), quote("b/", to)).bytes());
    if old_id == new_id {
        return Ok(());
    }

    let unchanged_mode = if old.and(new).is_some() && old_mode == new_mode {
        format!(" {new_mode}")
    } else {
        String::new()
    };
    let digits = if matches!(binary, Binary::Name) { 10 } else { 40 };
    let (old_id, new_id) = (old_id.to_string(), new_id.to_string());
    out.extend(format!("index {old_id:.digits$}..{new_id:.digits$}{unchanged_mode}\n").bytes());
    let [a, b] = [("a/", old), ("b/", new)]
        .map(|(prefix, side)| side.map_or("/dev/null".into(), |it| quote(prefix, it)));
    match (content(old, objects)?, content(new, objects)?, binary) {
        (Some(before), Some(after), _) if before.is_empty() && after.is_empty() => {}
        (Some(before), Some(after), _) if is_text(&before) && is_text(&after) => {
            let end = |name: &str| if name.contains(' ') { "\t" } else { "" };
            out.extend(format!("--- {a}{}\n+++ {b}{}\n", end(&a), end(&b)).bytes());
            write_hunks(out, &before, &after);
        }
        (_, Some(after), Binary::Encode) => write_literal(out, &after),
        _ => out.extend(format!("Binary files {a} and {b} differ\n").bytes()),
    }
    Ok(())
}

fn git_mode(version: &Version) -> &'static str {
    match version.mode & 0o100 {
        _ if version.is_link() => "120000",
        0 => "100644",
        _ => "100755",
    }
}

fn quote(prefix: &str, side: &Side) -> String {
    let needs_escape = |letter: char| letter.is_control() || matches!(letter, '"' | '\\');
    match str::from_utf8(side.path.bytes()) {
        Ok(path) if !path.contains(needs_escape) => format!("{prefix}{path}"),
        _ => {
            let escape = |&byte: &u8| match char::from(byte) {
                letter if letter.is_ascii() && !needs_escape(letter) => letter.to_string(),
                _ => format!("\\{byte:03o}"),
            };
            format!("\"{prefix}{}\"", side.path.bytes().iter().map(escape).collect::<String>())
        }
    }
}

/// Git's binary patch: zlib, then base 85 in lines that start with their length.
fn write_literal(out: &mut Vec<u8>, content: &[u8]) {
    const DIGITS: &[u8; 85] =
        b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
    out.extend(format!("GIT binary patch\nliteral {}\n", content.len()).bytes());
    for line in miniz_oxide::deflate::compress_to_vec_zlib(content, 1).chunks(52) {
        out.push(DIGITS[9 + line.len()]);
        for group in line.chunks(4) {
            let value = (0..4).fold(0u32, |value, at| {
                value << 8 | u32::from(group.get(at).copied().unwrap_or(0))
            });
            out.extend((0..5).rev().map(|place| DIGITS[(value / 85u32.pow(place) % 85) as usize]));
        }
        out.push(b'\n');
    }
    out.push(b'\n');
}

pub(super) fn diff_stat(changes: &[Change]) -> String {
    const BAR: usize = 40;
    const WIDEST_NAME: usize = 60;
    let name = |change: &Change| {
        let mut names: Vec<_> =
            change.old.iter().chain(&change.new).map(|side| quote("", side)).collect();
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
