//! Takes a file's byte order mark and line endings off for an edit, and puts them back.

const BOM: &str = "\u{feff}";

/// The text with a line feed after each line.
pub fn plain(text: &str) -> String {
    text.trim_start_matches(BOM).lines().flat_map(|line| [line, "\n"]).collect()
}

/// Lines before and after the edit keep their own endings. The others get the commoner one.
pub fn styled_as(original: &str, edited: &str) -> String {
    let (bom, original) = original.strip_prefix(BOM).map_or(("", original), |rest| (BOM, rest));
    let is_crlf = 2 * original.matches("\r\n").count() > original.matches('\n').count();
    let usual = if is_crlf { "\r\n" } else { "\n" };
    let old: Vec<Line> = original
        .lines()
        .zip(original.split_inclusive('\n'))
        .map(|(line, whole)| (line, &whole[line.len()..]))
        .collect();
    let mut new: Vec<Line> = edited.lines().map(|line| (line, usual)).collect();
    keep_endings(new.iter_mut().rev().zip(old.iter().rev()));
    keep_endings(new.iter_mut().zip(&old));
    if let (Some((_, "")), Some((_, last))) = (old.last(), new.last_mut()) {
        *last = "";
    }
    [bom].into_iter().chain(new.into_iter().flat_map(|(line, ending)| [line, ending])).collect()
}

/// Its text and its ending.
type Line<'a> = (&'a str, &'a str);

fn keep_endings<'a: 'b, 'b>(pairs: impl Iterator<Item = (&'b mut Line<'a>, &'b Line<'a>)>) {
    let unchanged = pairs.take_while(|(new, old)| new.0 == old.0);
    unchanged.filter(|(_, old)| !old.1.is_empty()).for_each(|(new, old)| *new = *old);
}
