//! A shell and all that it starts, killed together.

use std::io;
use std::process::ExitStatus;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::process::Command;

/// Kills every process when dropped.
pub(super) struct ProcessTree {
    child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    leader: Option<u32>,
}

impl ProcessTree {
    pub fn spawn(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop);
        // A session has no terminal either, so nothing can prompt on the user's.
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let child = command.spawn()?;
        Ok(Self {
            #[cfg(unix)]
            leader: child.id(),
            child,
        })
    }

    /// The wrapper's own `wait` would also wait for what the shell left running.
    pub async fn wait_for_shell(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        // Listed first: once their parents are dead, nothing ties them to the shell.
        #[cfg(unix)]
        let members = self.leader.map(unix::members).unwrap_or_default();
        let _ = self.child.start_kill();
        #[cfg(unix)]
        members.into_iter().for_each(unix::kill);
    }
}

/// Programs such as `timeout` and test runners leave the process group, so killing that is not enough.
#[cfg(unix)]
mod unix {
    use std::collections::HashSet;

    use rustix::process::{Pid, Signal, kill_process};

    struct Process {
        id: u32,
        parent: u32,
        session: u32,
    }

    /// The processes in the leader's session, and their descendants.
    pub fn members(leader: u32) -> HashSet<u32> {
        let all = if cfg!(target_os = "linux") { list_from_proc() } else { list_from_ps() };
        let mut members = HashSet::new();
        loop {
            let known = members.len();
            for process in &all {
                if process.session == leader || members.contains(&process.parent) {
                    members.insert(process.id);
                }
            }
            if members.len() == known {
                return members;
            }
        }
    }

    pub fn kill(id: u32) {
        if let Some(id) = Pid::from_raw(id as i32) {
            let _ = kill_process(id, Signal::KILL);
        }
    }

    fn list_from_proc() -> Vec<Process> {
        let describe = |entry: std::fs::DirEntry| {
            let id = entry.file_name().to_str()?.parse().ok()?;
            let stat = std::fs::read(entry.path().join("stat")).ok()?;
            // After the name, which may hold anything, come the state, parent, group and session.
            let mut fields =
                str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?.split_whitespace();
            Some(Process {
                id,
                parent: fields.nth(1)?.parse().ok()?,
                session: fields.nth(1)?.parse().ok()?,
            })
        };
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(describe).collect()
    }

    fn list_from_ps() -> Vec<Process> {
        let describe = |line: &str| {
            let mut fields = line.split_whitespace().map(|field| field.parse::<u32>().ok());
            let (id, parent) = (fields.next()??, fields.next()??);
            let session = rustix::process::getsid(Some(Pid::from_raw(id as i32)?)).ok()?;
            Some(Process { id, parent, session: session.as_raw_nonzero().get() as u32 })
        };
        let listing = std::process::Command::new("/bin/ps")
            .args(["-A", "-o", "pid=", "-o", "ppid="])
            .output();
        String::from_utf8_lossy(&listing.map(|it| it.stdout).unwrap_or_default())
            .lines()
            .filter_map(describe)
            .collect()
    }
}
