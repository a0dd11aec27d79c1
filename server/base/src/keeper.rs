//! A small process between us and a program that we start. When its input closes, which happens
//! however we end, it ends that program and everything that the program started.
//!
//! A parent-death signal would not do: it reaches neither the executable behind npm's wrapper nor
//! the shell commands that OpenCode runs in process groups of their own.

use std::{
    ffi::{OsStr, OsString},
    io,
    process::{Child, Command, ExitCode, Stdio},
};

pub const ARGUMENT: &str = "__keep";
/// In place of a program: what follows is a line for the system's shell.
const SHELL: &str = "--shell";

/// A command that runs `program` under a keeper. The program lives while the command's input is open.
pub fn command(program: impl AsRef<OsStr>) -> io::Result<tokio::process::Command> {
    // The link still works after an upgrade has replaced the file.
    let ourselves =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = tokio::process::Command::new(ourselves);
    command.arg(ARGUMENT).arg(program).stdin(Stdio::piped());
    // A signal to our whole group must leave the keeper to do its job.
    #[cfg(unix)]
    command.process_group(0).arg0("ocmcp");
    Ok(command)
}

pub fn shell(line: &str) -> io::Result<tokio::process::Command> {
    let mut command = command(SHELL)?;
    command.arg(line);
    Ok(command)
}

pub fn run(mut program_and_args: impl Iterator<Item = OsString>) -> ExitCode {
    let mut command = match program_and_args.next().unwrap_or_default() {
        shell if shell == SHELL => system::shell(&program_and_args.next().unwrap_or_default()),
        program => Command::new(program),
    };
    command.args(program_and_args).stdin(Stdio::null());
    let child = match system::spawn(&mut command) {
        Ok(child) => child,
        Err(error) => {
            eprintln!("{}: {error}", command.get_program().display());
            return ExitCode::from(127);
        }
    };
    let id = child.id();
    std::thread::spawn(move || {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        system::end(id);
    });
    ExitCode::from(system::outlast(child))
}

#[cfg(unix)]
mod system {
    use std::{os::unix::process::CommandExt, time::Duration};

    use super::*;

    const GRACE: Duration = Duration::from_millis(800);

    pub fn shell(line: &OsStr) -> Command {
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(line);
        command
    }

    pub fn spawn(command: &mut Command) -> io::Result<Child> {
        // Unlike an ignored signal, a handler is not passed on to the program.
        extern "C" fn carry_on(_: libc::c_int) {}
        // SAFETY: the handler does nothing, and prctl takes only numbers here.
        unsafe {
            libc::signal(libc::SIGTERM, carry_on as *const () as libc::sighandler_t);
            #[cfg(target_os = "linux")]
            {
                libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
                command.pre_exec(|| {
                    libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                    Ok(())
                });
            }
        }
        command.process_group(0).spawn()
    }

    pub fn end(group: u32) {
        signal(-(group as i32), libc::SIGTERM);
        std::thread::sleep(GRACE);
        signal(-(group as i32), libc::SIGKILL);
    }

    /// Waits for the child, then ends what it left behind. Returns its exit code.
    pub fn outlast(child: Child) -> u8 {
        let id = child.id() as i32;
        let status = std::iter::from_fn(reap)
            .find(|(ended, _)| *ended == id)
            .map_or(0, |(_, status)| status);
        signal(-id, libc::SIGKILL);
        // Each death hands us its orphans.
        while orphans().into_iter().map(|orphan| signal(orphan, libc::SIGKILL)).count() > 0
            && reap().is_some()
        {}
        if libc::WIFEXITED(status) {
            libc::WEXITSTATUS(status) as u8
        } else {
            128 + libc::WTERMSIG(status) as u8
        }
    }

    fn signal(target: i32, signal: i32) {
        // SAFETY: it takes only numbers.
        unsafe { libc::kill(target, signal) };
    }

    fn reap() -> Option<(i32, i32)> {
        let mut status = 0;
        // SAFETY: `status` outlives the call.
        let ended = unsafe { libc::waitpid(-1, &mut status, 0) };
        (ended > 0).then_some((ended, status))
    }

    /// Our children, as Linux lists them. Other systems hand us no orphans.
    fn orphans() -> Vec<i32> {
        let child_of_ours = |entry: std::fs::DirEntry| {
            let id = entry.file_name().to_str()?.parse().ok()?;
            let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
            let parent: u32 = stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
            (parent == std::process::id()).then_some(id)
        };
        std::fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(child_of_ours)
            .collect()
    }
}

#[cfg(windows)]
mod system {
    use super::*;

    /// cmd does not follow the usual quoting; `/s` strips exactly the outer quotes.
    pub fn shell(line: &OsStr) -> Command {
        let mut command = Command::new("cmd.exe");
        std::os::windows::process::CommandExt::raw_arg(
            command.args(["/d", "/s", "/c"]),
            format!("\"{}\"", line.display()),
        );
        command
    }

    pub fn spawn(command: &mut Command) -> io::Result<Child> {
        command.spawn()
    }

    pub fn end(id: u32) {
        _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output();
    }

    pub fn outlast(mut child: Child) -> u8 {
        child
            .wait()
            .ok()
            .and_then(|status| status.code())
            .map_or(1, |code| u8::try_from(code).unwrap_or(1))
    }
}
