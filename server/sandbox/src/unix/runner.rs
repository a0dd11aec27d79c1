//! The parent of one command. It lives until everything that the command started has ended.

use std::io::{PipeReader, Read};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions};

use super::confine::Confinement;
use super::wire::{self, Outcome, Request};
use crate::error::{Error, Result, Step};
use crate::processes;

/// `alive` closes when every command of the sandbox must end.
pub fn run(confinement: &mut Confinement, client: &UnixStream, mut alive: &PipeReader) -> i32 {
    let command = match start(confinement, client) {
        Ok(command) => command,
        Err(error) => return i32::from(wire::send(client, &Outcome::NotRun(error)).is_err()),
    };
    let finished = AtomicBool::new(false);
    std::thread::scope(|threads| {
        threads.spawn(|| {
            pass_on_signals(client, command);
            // What a finished command left in the background goes on. What a killed one started does not.
            if !finished.load(Ordering::SeqCst) {
                kill_all(command)
            }
        });
        threads.spawn(|| {
            let _ = alive.read(&mut [0]);
            kill_all(command)
        });
        while let Ok((child, status)) = rustix::io::retry_on_intr(wait) {
            if child == command {
                finished.store(true, Ordering::SeqCst);
                let exited = Outcome::Exited(status.exit_status().unwrap_or(1));
                let _ = wire::send(
                    client,
                    &status.terminating_signal().map_or(exited, Outcome::Signalled),
                );
            }
        }
        // Only Linux hands orphans to the runner. Elsewhere, the command's process group stands for them.
        while cfg!(not(target_os = "linux"))
            && rustix::process::test_kill_process_group(command).is_ok()
        {
            std::thread::sleep(Duration::from_millis(20));
        }
        processes::exit(0)
    })
}

fn wait() -> rustix::io::Result<(Pid, rustix::process::WaitStatus)> {
    rustix::process::wait(WaitOptions::empty())?.ok_or(rustix::io::Errno::CHILD)
}

fn start(confinement: &mut Confinement, client: &UnixStream) -> Result<Pid> {
    let [input, output, errors] =
        wire::receive_standard_streams(client).step("receive the command's streams")?;
    let request: Request = wire::receive(client).step("receive the command")?;
    if request.argv.is_empty() {
        return Err(Error::Command("no program was named".into()));
    }
    rustix::process::setsid().step("start a session")?;
    processes::adopt_orphans()?;

    let directory = confinement.plan.as_seen(Path::new(&request.directory));
    confinement.plan.drop_redirected_paths();
    let mut command = confinement.command(&request.argv);
    command
        .env_clear()
        .envs(confinement.plan.policy.environment.iter().cloned())
        .env("PWD", &directory);
    command.current_dir(&directory).stdin(input).stdout(output).stderr(errors).process_group(0);
    let child = confinement.spawn(command)?.map_err(|cause| {
        Error::Command(format!(
            "{} could not be run in {} ({cause})",
            request.argv[0].display(),
            directory.display()
        ))
    })?;
    Ok(Pid::from_child(&child))
}

/// Returns when the client has gone.
fn pass_on_signals(mut client: &UnixStream, command: Pid) {
    let mut number = [0];
    while client.read_exact(&mut number).is_ok() {
        if let Some(signal) = Signal::from_named_raw(number[0].into()) {
            let _ = rustix::process::kill_process_group(command, signal);
        }
    }
}

/// Goes on until the main thread finds no child left, and exits.
fn kill_all(command: Pid) -> ! {
    loop {
        if cfg!(not(target_os = "linux")) {
            let _ = rustix::process::kill_process_group(command, Signal::KILL);
        }
        processes::kill_children();
    }
}
