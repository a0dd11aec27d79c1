//! Writes changes in git's formats.

use std::io::{self, BufReader, Read, Write};

use flate2::{Compression, read::ZlibEncoder};

use super::change::{Change, ChangeKind, Side};
use super::describe::content;
use super::lines::{is_text, write_hunks};
use crate::content::Version;
use crate::error::{IoContext, Result};
use crate::objects::Objects;
use crate::rel_path::RelPath;

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// Paths are seen from this folder. There are no hashes, and no content of ignored or binary files.
    Reading(&'a RelPath),
    /// Paths are given after this one.
    Applying(&'a RelPath),
}

pub(super) fn write(
    out: &mut impl Write,
    change: &Change,
    objects: &Objects,
    purpose: Purpose,
) -> Result<()> {
    let (old, new) = (change.old.as_ref(), change.new.as_ref());
    if change.ignored && matches!(purpose, Purpose::Reading(_)) {
        let verb = if old.is_none() {
            "added"
        } else if new.is_none() {
            "deleted"
        } else {
            "changed"
        };
        return writeln!(out, "Ignored file {} was {verb}", change.path)
            .cannot("write in", objects.home());
    }
    if change.kind == ChangeKind::TypeChanged {
        write_file(out, old, None, objects, purpose)?;
        return write_file(out, None, new, objects, purpose);
    }
    write_file(out, old, new, objects, purpose)
}

fn write_file(
    out: &mut impl Write,
    old: Option<&Side>,
    new: Option<&Side>,
    objects: &Objects,
    purpose: Purpose,
) -> Result<()> {
    let (Some(from), Some(to)) = (old.or(new), new.or(old)) else { return Ok(()) };
    let name = |prefix: &str, side: &Side| match purpose {
        Purpose::Reading(folder) => quote(prefix, &side.path.seen_from(folder)),
        Purpose::Applying(way) => quote(prefix, &way.join(side.path.bytes())),
    };
    let (old_mode, new_mode) = (git_mode(&from.version), git_mode(&to.version));
    let mut header = match (old, new) {
        (None, _) => format!("new file mode {new_mode}\n"),
        (_, None) => format!("deleted file mode {old_mode}\n"),
        _ if old_mode != new_mode => format!("old mode {old_mode}\nnew mode {new_mode}\n"),
        _ => String::new(),
    };
    if from.path != to.path {
        header += &format!("rename from {}\nrename to {}\n", name("", from), name("", to));
    }
    let [old_id, new_id] =
        [old, new].map(|side| side.map(|side| side.version.id).unwrap_or_default());
    if old_id == new_id && header.is_empty() {
        // Git's format has no words for permissions other than the executable bit.
        return Ok(());
    }
    let mut text =
        format!("diff --git {} {}\n{header}", name("a/", from), name("b/", to)).into_bytes();
    let mut literal = None;
    if old_id != new_id {
        let is_applied = matches!(purpose, Purpose::Applying(_));
        if is_applied {
            let keeps_mode = old.and(new).is_some() && old_mode == new_mode;
            let mode = if keeps_mode { format!(" {new_mode}") } else { String::new() };
            text.extend(format!("index {old_id}..{new_id}{mode}\n").bytes());
        }
        let [a, b] = [("a/", old), ("b/", new)]
            .map(|(prefix, side)| side.map_or("/dev/null".into(), |it| name(prefix, it)));
        match (content(old, objects)?, content(new, objects)?) {
            (Some(before), Some(after)) if before.is_empty() && after.is_empty() => {}
            (Some(before), Some(after)) if is_text(&before) && is_text(&after) => {
                let end = |name: &str| if name.contains(' ') { "\t" } else { "" };
                text.extend(format!("--- {a}{}\n+++ {b}{}\n", end(&a), end(&b)).bytes());
                write_hunks(&mut text, &before, &after);
            }
            _ if is_applied && new.is_none_or(|new| objects.has(&new.version)) => {
                literal = Some(new.map(|new| new.version).filter(|version| version.size > 0));
            }
            _ => text.extend(format!("Binary files {a} and {b} differ\n").bytes()),
        }
    }
    out.write_all(&text).cannot("write in", objects.home())?;
    match literal {
        Some(Some(version)) => write_literal(out, version.size, objects.open(&version)?),
        Some(None) => write_literal(out, 0, io::empty()),
        None => Ok(()),
    }
    .cannot("write in", objects.home())
}

fn git_mode(version: &Version) -> &'static str {
    match version.mode & 0o100 {
        _ if version.is_link() => "120000",
        0 => "100644",
        _ => "100755",
    }
}

pub(super) fn quote(prefix: &str, path: &RelPath) -> String {
    let needs_escape = |letter: char| letter.is_control() || matches!(letter, '"' | '\\');
    match str::from_utf8(path.bytes()) {
        Ok(path) if !path.contains(needs_escape) => format!("{prefix}{path}"),
        _ => {
            let escape = |&byte: &u8| match char::from(byte) {
                letter if letter.is_ascii() && !needs_escape(letter) => letter.to_string(),
                _ => format!("\\{byte:03o}"),
            };
            format!("\"{prefix}{}\"", path.bytes().iter().map(escape).collect::<String>())
        }
    }
}

/// Git's binary patch: zlib, then base 85 in lines that start with their length.
fn write_literal(out: &mut impl Write, size: u64, content: impl Read) -> io::Result<()> {
    const DIGITS: &[u8; 85] =
        b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
    write!(out, "GIT binary patch\nliteral {size}\n")?;
    let mut packed = BufReader::new(ZlibEncoder::new(content, Compression::fast()));
    let mut bytes = Vec::new();
    while packed.by_ref().take(52).read_to_end(&mut bytes)? > 0 {
        let mut line = vec![DIGITS[9 + bytes.len()]];
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        for group in bytes.as_chunks().0 {
            let value = u32::from_be_bytes(*group);
            line.extend(
                [4, 3, 2, 1, 0].map(|place| DIGITS[(value / 85u32.pow(place) % 85) as usize]),
            );
        }
        line.push(b'\n');
        out.write_all(&line)?;
        bytes.clear();
    }
    out.write_all(b"\n")
}
