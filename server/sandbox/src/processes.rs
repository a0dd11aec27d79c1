//! Forking, finding and ending processes.

use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions};

use crate::error::{Result, Step};

/// Runs `child` in a new process, which exits with the code that it returns. The caller must be single-threaded.
pub fn fork(child: impl FnOnce() -> i32) -> Result<Pid> {
    // SAFETY: with no other thread, no lock can be held when the process is copied.
    match unsafe { libc::fork() } {
        0 => exit(std::panic::catch_unwind(std::panic::AssertUnwindSafe(child)).unwrap_or(1)),
        id => Pid::from_raw(id.max(0))
            .ok_or_else(std::io::Error::last_os_error)
            .step("start a process"),
    }
}

/// Exits without the clean-up that belongs to the process which this one was forked from.
pub fn exit(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

/// Makes orphans among this process's descendants its children, where the system can.
pub fn adopt_orphans() -> Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))
        .step("adopt orphaned processes")?;
    Ok(())
}

/// Collects the children that have ended, and tells whether any is left.
pub fn reap() -> bool {
    loop {
        match rustix::process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// Ends every descendant of a process that adopts orphans, one generation after another.
pub fn end_descendants() {
    while reap() {
        kill_children();
    }
}

/// Kills this process's children and gives them a moment to die. Only Linux can list them.
pub fn kill_children() {
    #[cfg(target_os = "linux")]
    {
        let me = rustix::process::getpid().as_raw_pid();
        let children = all()
            .filter(|process| process.parent == me)
            .filter_map(|child| Pid::from_raw(child.id));
        for child in children {
            let _ = rustix::process::kill_process(child, rustix::process::Signal::KILL);
        }
    }
    std::thread::sleep(Duration::from_millis(1));
}

#[cfg(target_os = "linux")]
pub struct Process {
    pub id: i32,
    pub parent: i32,
    pub group: i32,
}

#[cfg(target_os = "linux")]
pub fn find(id: i32) -> Option<Process> {
    let status = std::fs::read(format!("/proc/{id}/stat")).ok()?;
    // The program's name comes first, in brackets, and may itself hold brackets and spaces.
    let after_name = status.rsplit(|byte| *byte == b')').next()?;
    let mut numbers =
        str::from_utf8(after_name).ok()?.split_whitespace().skip(1).map(|field| field.parse().ok());
    Some(Process { id, parent: numbers.next()??, group: numbers.next()?? })
}

#[cfg(target_os = "linux")]
pub fn all() -> impl Iterator<Item = Process> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| find(entry.file_name().to_str()?.parse().ok()?))
}
