//! Paths inside the text of a command.

use std::path::Path;

pub fn with_folder_replaced(text: &str, folder: &Path, other: &Path) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let (folder, mut rest, mut replaced) = (folder.to_string_lossy(), text, String::new());
    while let Some((before, after)) = rest.split_once(&*folder) {
        let is_whole = !before.ends_with(is_in_name) && !after.starts_with(is_in_name);
        replaced += before;
        replaced += &if is_whole { other.to_string_lossy() } else { folder.clone() };
        rest = after;
    }
    replaced + rest
}
