//! Folders that are never a project.

use std::path::{Path, PathBuf};

/// Why a worker may not write in the resolved folder `path`, if it may not.
pub(super) fn reason(path: &Path, home: Option<&Path>) -> Option<&'static str> {
    if path.parent().is_none() {
        return Some("the root of the filesystem");
    }
    let path = &without_firmlink(path);
    let home = home.map(without_firmlink);
    match home.as_deref() {
        Some(home) if home == path => Some("the home folder itself"),
        Some(home) if home.starts_with(path) => Some("a parent of the home folder"),
        // Service accounts have homes such as `/` and `/usr/sbin`, which must not open up the system.
        Some(home) if path.starts_with(home) && is_plausible_home(home) => None,
        _ => is_system(path).then_some("a system folder"),
    }
}

/// macOS shows its data volume twice, and resolving links does not join the two.
fn without_firmlink(path: &Path) -> PathBuf {
    path.strip_prefix("/System/Volumes/Data")
        .map_or_else(|_| path.to_owned(), |rest| Path::new("/").join(rest))
}

fn is_plausible_home(home: &Path) -> bool {
    let is_below = |parent: &&str| home.starts_with(parent) && home != Path::new(parent);
    ["/var/lib", "/var/www", "/private/var"].iter().any(is_below)
        || home == Path::new("/var/roothome")
}

#[cfg(unix)]
fn is_system(path: &Path) -> bool {
    const SYSTEM: &str = "/bin /boot /dev /etc /lib /lib32 /lib64 /libx32 /proc /run /sbin /sys /usr /var /nix /snap \
                          /Applications /Library /System /private/etc /private/var /opt/homebrew";
    const HOLD_OTHERS: [&str; 4] = ["/home", "/Users", "/Volumes", "/private"];
    // Each place where users keep files, with the depth below it at which a project can start.
    const USER_AREAS: [(&str, usize); 8] = [
        ("/usr/home", 2),
        ("/var/home", 2),
        ("/var/tmp", 1),
        ("/var/mnt", 1),
        ("/run/media", 2),
        ("/private/var/tmp", 1),
        ("/var/folders", 4),
        ("/private/var/folders", 4),
    ];
    let is_in = |(area, depth): &(&str, usize)| {
        path.strip_prefix(area).is_ok_and(|rest| rest.iter().count() >= *depth)
    };
    HOLD_OTHERS.iter().any(|folder| path == Path::new(folder))
        || (SYSTEM.split(' ').any(|folder| path.starts_with(folder))
            && !USER_AREAS.iter().any(is_in))
}

#[cfg(windows)]
fn is_system(path: &Path) -> bool {
    ["SystemRoot", "ProgramFiles", "ProgramFiles(x86)", "ProgramW6432", "ProgramData"]
        .into_iter()
        .filter_map(|name| dunce::canonicalize(std::env::var_os(name)?).ok())
        .any(|folder| super::resolve::is_inside(path, &folder))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn system_folders_are_told_from_the_user_areas_inside_them() {
        for (path, home, refused) in [
            ("/", "/home/a", true),
            ("/home", "/root", true),
            ("/home/a", "/home/a", true),
            ("/home/a/app", "/home/a", false),
            ("/etc/nginx", "/home/a", true),
            ("/etc/nginx", "/", true),
            ("/usr/sbin/x", "/usr/sbin", true),
            ("/usr2/app", "/home/a", false),
            ("/usr/home/a/app", "/usr/home/a", false),
            ("/var/home/a/app", "/var/home/a", false),
            ("/var/home/b", "/var/home/a", true),
            ("/var/lib/ci/app", "/var/lib/ci", false),
            ("/var/lib/other", "/var/lib/ci", true),
            ("/private/etc", "/Users/a", true),
            ("/private/tmp/app", "/Users/a", false),
            ("/private/var/folders/ab/cd/T/app", "/Users/a", false),
            ("/private/var/folders/ab", "/Users/a", true),
            ("/System/Volumes/Data/Users/a", "/Users/a", true),
            ("/System/Volumes/Data/Users/a/app", "/Users/a", false),
        ] {
            assert_eq!(
                reason(Path::new(path), Some(Path::new(home))).is_some(),
                refused,
                "{path}, home {home}"
            );
        }
    }
}
