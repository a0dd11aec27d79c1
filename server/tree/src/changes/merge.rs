//! Joins two changes to one file.

use super::lines::{self, is_text};
use crate::content::Version;
use crate::error::Result;
use crate::objects::Objects;

/// The merging library takes time with the square of the changed lines, so a larger change counts as a conflict.
const MOST_CHANGED_LINES: usize = 20_000;

/// The file with the changes of both sides, kept in `objects`, or `None` if they collide.
pub(crate) fn merge(
    base: Version,
    ours: Version,
    theirs: Version,
    objects: &Objects,
) -> Result<Option<Version>> {
    let versions = [base, ours, theirs];
    let mode = only_change(versions.map(|it| it.mode));
    let Some(mode) = mode.filter(|_| !versions.iter().any(Version::is_link)) else {
        return Ok(None);
    };
    if let Some((id, size)) = only_change(versions.map(|it| (it.id, it.size))) {
        return Ok(Some(Version { id, mode, size }));
    }
    let text = |version| objects.get(version).map(|content| content.filter(|it| is_text(it)));
    let (Some(base), Some(ours), Some(theirs)) = (text(&base)?, text(&ours)?, text(&theirs)?)
    else {
        return Ok(None);
    };
    let is_too_large = |side| {
        let (added, removed) = lines::count(&base, side);
        added + removed > MOST_CHANGED_LINES
    };
    if is_too_large(&ours) || is_too_large(&theirs) {
        return Ok(None);
    }
    let Ok(content) = diffy::merge_bytes(&base, &ours, &theirs) else { return Ok(None) };
    let both = Version::of(&content, mode);
    objects.put(&both, &content)?;
    Ok(Some(both))
}

/// The value to keep, unless both sides changed it in different ways.
fn only_change<T: PartialEq>([base, ours, theirs]: [T; 3]) -> Option<T> {
    if ours == base || ours == theirs { Some(theirs) } else { (theirs == base).then_some(ours) }
}
