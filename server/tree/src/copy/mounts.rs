//! Finds a mount inside a project, such as a container's volume. A sandbox cannot layer a copy over one.

use std::path::{Path, PathBuf};

/// Only Linux has layers, and only Linux has this list.
pub(super) fn mount_inside(top: &Path) -> Option<PathBuf> {
    first_inside(&String::from_utf8_lossy(&std::fs::read("/proc/self/mountinfo").ok()?), top)
}

fn first_inside(listing: &str, top: &Path) -> Option<PathBuf> {
    const ESCAPES: [(&str, &str); 4] =
        [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
    let unescape = |field: &str| {
        ESCAPES.iter().fold(field.to_owned(), |text, (escape, letter)| text.replace(escape, letter))
    };
    let places = listing.lines().filter_map(|line| line.split(' ').nth(4)).map(unescape);
    places.map(PathBuf::from).find(|place| place.starts_with(top) && place != top)
}

#[test]
fn a_project_that_is_itself_a_mount_has_none_inside() {
    let listing = "1 0 8:1 / /my\\040app rw - ext4 a rw\n2 1 8:1 / /my\\040app2/x rw - ext4 b rw\n";
    assert_eq!(first_inside(listing, "/my app".as_ref()), None);
    assert_eq!(first_inside(listing, "/my app2".as_ref()), Some("/my app2/x".into()));
}
