//! Removes processes and folders when this process ends, however it ends.
//!
//! Destructors do not run for statics or after a signal, so a watchdog waits for the end of a pipe.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use tempfile::TempDir;

use crate::background::lock;

/// Each line of input lists the live process groups. A dying host may still write, hence the second try.
const WATCHDOG_SCRIPT: &str = r#"
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf "$1"; }
"#;

struct Watchdog {
    process: Child,
    scratch_root: PathBuf,
    groups: Vec<u32>,
}

static WATCHDOG: LazyLock<Mutex<Watchdog>> = LazyLock::new(|| Mutex::new(Watchdog::start()));

impl Watchdog {
    fn start() -> Self {
        let folder = TempDir::with_prefix("ocmcp-test-").expect("a temporary folder").keep();
        let scratch_root = folder.canonicalize().expect("the temporary folder's real path");
        let process = Command::new("sh")
            .args(["-c", WATCHDOG_SCRIPT, "watchdog"])
            .arg(&scratch_root)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Out of reach of the Ctrl-C that ends the tests.
            .process_group(0)
            .spawn()
            .expect("sh to start");
        Self { process, scratch_root, groups: Vec::new() }
    }

    fn send_groups(&mut self) {
        let groups: Vec<_> = self.groups.iter().map(u32::to_string).collect();
        let input = self.process.stdin.as_mut().expect("the watchdog's input");
        input.write_all(format!("{}\n", groups.join(" ")).as_bytes()).expect("a live watchdog");
    }
}

/// A folder that is removed when dropped, or else when this process ends.
pub(crate) fn scratch_dir(prefix: &str) -> TempDir {
    let root = lock(&WATCHDOG).scratch_root.clone();
    TempDir::with_prefix_in(prefix, root).expect("a temporary folder")
}

pub(crate) fn watch_group(group: u32) {
    let mut watchdog = lock(&WATCHDOG);
    watchdog.groups.push(group);
    watchdog.send_groups();
}

pub(crate) fn forget_group(group: u32) {
    let mut watchdog = lock(&WATCHDOG);
    watchdog.groups.retain(|watched| *watched != group);
    watchdog.send_groups();
}
