//! The stand-in for a command: it stays outside the sandbox, passes signals in, and ends as the command did.

use std::ffi::{OsStr, OsString};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicI32, Ordering};

use rustix::process::{Resource, Rlimit};

use super::wire::{self, Outcome, Request};
use crate::error::{Error, Result};

const PASSED_ON: [i32; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2];

/// The socket to the runner, for the signal handler.
static RUNNER: AtomicI32 = AtomicI32::new(-1);

/// Runs `argv` in the ticket's sandbox with this process's streams and working directory, and exits as it did.
///
/// This returns only if the command did not start. The caller must be single-threaded.
pub fn enter(ticket: &OsStr, argv: &[OsString]) -> Error {
    let runner = match ask(ticket, argv) {
        Ok(runner) => runner,
        Err(error) => return error,
    };
    RUNNER.store(runner.as_raw_fd(), Ordering::Relaxed);
    for signal in PASSED_ON {
        // SAFETY: the handler makes only one call, which is safe in a handler.
        unsafe { libc::signal(signal, pass_on as *const () as libc::sighandler_t) };
    }
    match wire::receive(&runner) {
        Ok(Outcome::NotRun(error)) => {
            RUNNER.store(-1, Ordering::Relaxed);
            error
        }
        Ok(Outcome::Exited(code)) => std::process::exit(code),
        Ok(Outcome::Signalled(signal)) => die_of(signal),
        // The runner was killed, along with the rest of the sandbox.
        Err(_) => die_of(libc::SIGKILL),
    }
}

fn ask(ticket: &OsStr, argv: &[OsString]) -> Result<UnixStream> {
    let directory = std::env::current_dir().map_err(|cause| {
        Error::Command(format!("the working directory cannot be found ({cause})"))
    })?;
    let request = Request { argv: argv.to_vec(), directory: directory.into() };
    let connect = || {
        std::env::set_current_dir(ticket)?;
        let runner = UnixStream::connect(wire::DOOR)?;
        wire::send_standard_streams(&runner)?;
        wire::send(&runner, &request).map(|()| runner)
    };
    connect().map_err(|_| Error::Ended)
}

extern "C" fn pass_on(signal: i32) {
    let byte = signal as u8;
    // SAFETY: the buffer is one byte long.
    unsafe { libc::write(RUNNER.load(Ordering::Relaxed), (&raw const byte).cast(), 1) };
}

fn die_of(signal: i32) -> ! {
    // A core file of this process would land outside the sandbox.
    let _ =
        rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // SAFETY: neither call touches memory.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    std::process::exit(128 + signal)
}
