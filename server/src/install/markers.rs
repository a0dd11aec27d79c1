//! Our block in a Markdown file, between two markers.

use std::ops::Range;

use crate::files::Edited;

const BEGIN: &str = "<!-- ocmcp:begin (written by `ocmcp install --rules`) -->";
const END: &str = "<!-- ocmcp:end -->";

/// A new file begins with `front_matter`.
pub fn add(text: &str, front_matter: &str, body: &str) -> Edited {
    let block = format!("{BEGIN}\n{body}\n{END}\n");
    Ok(match find(text)? {
        Some(old) => format!("{}{block}{}", &text[..old.start], &text[old.end..]),
        None if text.is_empty() => format!("{front_matter}{block}"),
        None => format!("{text}\n{block}"),
    })
}

/// `None` if nothing of the user's would be left.
pub fn remove(text: &str) -> Edited<Option<String>> {
    let Some(block) = find(text)? else { return Ok(Some(text.into())) };
    let (before, after) = (&text[..block.start], &text[block.end..]);
    // A blank line parts the block from the user's text, but not from front matter that we wrote.
    let front_matter = before.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n"));
    let is_ours = front_matter.is_some_and(|(_, rest)| rest.is_empty());
    let is_blank = (is_ours || before.trim().is_empty()) && after.trim().is_empty();
    let before = if before.ends_with("\n\n") { &before[..before.len() - 1] } else { before };
    Ok((!is_blank).then(|| format!("{before}{after}")))
}

/// The block's lines, markers included.
pub fn find(text: &str) -> Edited<Option<Range<usize>>> {
    let (mut begins, mut ends, mut offset) = (Vec::new(), Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        match line.trim() {
            BEGIN => begins.push(offset),
            END => ends.push(offset + line.len()),
            _ => {}
        }
        offset += line.len();
    }
    match (&begins[..], &ends[..]) {
        ([], []) => Ok(None),
        ([begin], [end]) if begin < end => Ok(Some(*begin..*end)),
        _ => Err("its `ocmcp:begin` and `ocmcp:end` lines are not one pair".into()),
    }
}
