//! Differences between texts, line by line and byte for byte.
//!
//! `diffy` could write the hunks, but it always seeks the shortest diff, which takes time with the square of the changed
//! lines. `imara-diff` has git's shortcuts, so a rewritten lock file stays fast.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

const CONTEXT: u32 = 3;

/// Git's own test.
pub(super) fn is_text(content: &[u8]) -> bool {
    !content[..content.len().min(8000)].contains(&0)
}

pub(super) fn split(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

fn diff<'a>(before: &'a [u8], after: &'a [u8]) -> (Diff, InternedInput<&'a [u8]>) {
    let mut input = InternedInput::default();
    input.update_before(split(before));
    input.update_after(split(after));
    (Diff::compute(Algorithm::Myers, &input), input)
}

/// Lines added, and lines removed.
pub(super) fn count(before: &[u8], after: &[u8]) -> (usize, usize) {
    let (diff, _) = diff(before, after);
    (diff.count_additions() as usize, diff.count_removals() as usize)
}

pub(super) fn write_hunks(out: &mut Vec<u8>, before: &[u8], after: &[u8]) {
    let (mut diff, input) = diff(before, after);
    diff.postprocess_lines(&input);
    let hunks: Vec<Hunk> = diff.hunks().collect();
    let write = |out: &mut Vec<u8>, sign: u8, lines: Range<u32>| {
        let side = if sign == b'+' { &input.after } else { &input.before };
        for &token in &side[lines.start as usize..lines.end as usize] {
            let line = input.interner[token];
            out.push(sign);
            out.extend(line);
            if !line.ends_with(b"\n") {
                out.extend(b"\n\\ No newline at end of file\n");
            }
        }
    };
    for group in
        hunks.chunk_by(|earlier, later| later.before.start - earlier.before.end <= 2 * CONTEXT)
    {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let (lead, trail) = (
            first.before.start.min(CONTEXT),
            (input.before.len() as u32 - last.before.end).min(CONTEXT),
        );
        let old = first.before.start - lead..last.before.end + trail;
        let new = first.after.start - lead..last.after.end + trail;
        out.extend(format!("@@ -{} +{} @@\n", span(&old), span(&new)).bytes());
        let mut next = old.start;
        for hunk in group {
            write(out, b' ', next..hunk.before.start);
            write(out, b'-', hunk.before.clone());
            write(out, b'+', hunk.after.clone());
            next = hunk.before.end;
        }
        write(out, b' ', next..old.end);
    }
}

fn span(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}
