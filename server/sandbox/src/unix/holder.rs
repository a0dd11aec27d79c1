//! The process that is the sandbox. It forks once: the child serves commands, and the parent cleans up after it.

use std::fs;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use rustix::event::{PollFd, PollFlags};
use rustix::process::WaitOptions;

use super::confine::{self, Confinement};
use super::{runner, wire};
use crate::error::{Error, Result, Step};
use crate::plan::Plan;
use crate::processes;

pub fn hold() -> i32 {
    let Ok(lifeline) = leave_owner() else { return 1 };
    let Ok(plan) = wire::receive::<Plan>(&lifeline) else { return 1 };
    let (folder, scratch) = (plan.folder.clone(), plan.policy.scratch.clone());
    let _in_use = fs::File::open(&folder).and_then(|folder| folder.lock().map(|()| folder));
    let report = |error: Error| {
        let _ = wire::send(&lifeline, &Err::<(), _>(error));
        1
    };
    let server = processes::adopt_orphans()
        .and_then(|()| confine::before_fork(&plan))
        .and_then(|()| processes::fork(|| serve(plan, &lifeline).map_or_else(report, |()| 0)));
    match server {
        Ok(server) => drop(rustix::io::retry_on_intr(|| {
            rustix::process::waitpid(Some(server), WaitOptions::empty())
        })),
        Err(error) => drop(report(error)),
    }
    processes::end_descendants();
    drop(lifeline);
    remove(&folder);
    remove_abandoned(&scratch);
    0
}

/// Removes the folders of holders that were killed, or lost to a reboot. A holder locks its folder before it makes
/// its socket, so a socket in a folder that is not locked is a dead one's.
fn remove_abandoned(scratch: &Path) {
    for folder in fs::read_dir(scratch).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let has_door = folder
            .join(wire::DOOR)
            .symlink_metadata()
            .is_ok_and(|door| door.file_type().is_socket());
        if has_door && fs::File::open(&folder).is_ok_and(|folder| folder.try_lock().is_ok()) {
            remove(&folder);
        }
    }
}

/// Keeps nothing of the owner's but the lifeline: no open file, no terminal, and no process group to be killed with.
fn leave_owner() -> io::Result<UnixStream> {
    let open_files = fs::read_dir("/dev/fd")?
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    for file in open_files.filter(|file| *file > 2).collect::<Vec<i32>>() {
        // SAFETY: nothing in this process uses an inherited file.
        unsafe { libc::close(file) };
    }
    let lifeline = io::stdin().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(fs::File::open("/dev/null")?)?;
    rustix::process::setsid()?;
    // Commands would inherit the signals that the owner ignores, as it does under `nohup`.
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGCHLD] {
        // SAFETY: the default action needs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    Ok(lifeline.into())
}

/// Forks a runner for each command, until the lifeline closes. A byte on the lifeline asks to end every process.
fn serve(plan: Plan, mut lifeline: &UnixStream) -> Result<()> {
    let door = UnixListener::bind(wire::DOOR).step("open the sandbox's socket")?;
    processes::adopt_orphans()?;
    let mut confinement = Confinement::prepare(plan)?;
    wire::send(lifeline, &Ok::<(), Error>(())).step("reach the sandbox's owner")?;
    loop {
        // Runners end their commands when this pipe closes, which it also does if this process is killed.
        let (alive, keep_alive) = io::pipe().step("make a pipe")?;
        while command_comes_next(&door, lifeline)? {
            processes::reap();
            let Ok((client, _)) = door.accept() else { continue };
            let runner = processes::fork(|| {
                for file in [door.as_raw_fd(), lifeline.as_raw_fd(), keep_alive.as_raw_fd()] {
                    // SAFETY: the runner exits without returning to the code that owns these.
                    unsafe { libc::close(file) };
                }
                runner::run(&mut confinement, &client, &alive)
            });
            if let Err(error) = runner {
                let _ = wire::send(&client, &wire::Outcome::NotRun(error));
            }
        }
        drop(keep_alive);
        processes::end_descendants();
        if lifeline.read_exact(&mut [0]).and_then(|()| lifeline.write_all(&[0])).is_err() {
            return Ok(());
        }
    }
}

fn command_comes_next(door: &UnixListener, lifeline: &UnixStream) -> Result<bool> {
    let mut waited = [PollFd::new(lifeline, PollFlags::IN), PollFd::new(door, PollFlags::IN)];
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut waited, None))
        .step("wait for a command")?;
    Ok(waited[0].revents().is_empty())
}

/// Removes a folder, also where a tool such as Go has left parts of it read-only.
fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err()
        && fs::set_permissions(folder, fs::Permissions::from_mode(0o700)).is_ok()
    {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            .for_each(|entry| remove(&entry.path()));
        let _ = fs::remove_dir_all(folder);
    }
}
