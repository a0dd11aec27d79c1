//! A child process that cannot outlive the test.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use serde_json::Value;

use crate::background::lock;
use crate::cleanup;
use crate::wait::{PATIENCE, holds_within};

/// Everything that a pipe has carried so far.
#[derive(Clone)]
pub(crate) struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: Arc<JoinHandle<()>>,
}

impl Capture {
    pub(crate) fn start(mut pipe: impl Read + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let sink = Arc::clone(&bytes);
        let reader = thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut buffer) {
                lock(&sink).extend_from_slice(&buffer[..length]);
            }
        });
        Self { bytes, reader: Arc::new(reader) }
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&lock(&self.bytes)).into_owned()
    }

    /// The text of a process that has ended. The wait is bounded, as its children may hold the pipe.
    pub(crate) fn final_text(&self) -> String {
        holds_within(Duration::from_secs(2), || self.reader.is_finished());
        self.text()
    }
}

/// Leads a process group of its own, which is killed on drop.
pub(crate) struct Process {
    child: Child,
    status: Option<ExitStatus>,
    pub(crate) stderr: Capture,
}

impl Process {
    pub(crate) fn spawn(command: &mut Command) -> (Self, ChildStdin, ChildStdout) {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = Self::watch(command, |child| {
            Capture::start(child.stderr.take().expect("piped stderr"))
        });
        let stdin = process.child.stdin.take().expect("piped stdin");
        let stdout = process.child.stdout.take().expect("piped stdout");
        (process, stdin, stdout)
    }

    pub(crate) fn watch(command: &mut Command, stderr: impl FnOnce(&mut Child) -> Capture) -> Self {
        let mut child = command
            .process_group(0)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        cleanup::watch_group(child.id());
        Self { stderr: stderr(&mut child), child, status: None }
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    /// Signals this process alone, so that tests can see what becomes of its children.
    pub(crate) fn signal(&mut self, signal: Signal) {
        if self.status().is_none() {
            kill(pid(self.id()), signal).expect("a signal to our own child");
        }
    }

    pub(crate) fn status(&mut self) -> Option<ExitStatus> {
        if self.status.is_none() {
            self.status = self.child.try_wait().expect("the child's status");
            if self.status.is_some() {
                // Once it is reaped, its id may be given to a stranger.
                cleanup::forget_group(self.id());
            }
        }
        self.status
    }

    pub(crate) fn wait_within(&mut self, limit: Duration) -> Option<ExitStatus> {
        holds_within(limit, || self.status().is_some());
        self.status
    }

    #[track_caller]
    pub(crate) fn wait(&mut self) -> ExitStatus {
        let Some(status) = self.wait_within(PATIENCE) else {
            panic!("still running after {PATIENCE:?}; stderr:\n{}", self.stderr.text());
        };
        status
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.status.is_none() && killpg(pid(self.id()), Signal::SIGKILL).is_ok() {
            self.wait_within(PATIENCE);
        }
    }
}

fn pid(id: u32) -> Pid {
    Pid::from_raw(id.try_into().expect("a process id"))
}

/// Whether the process exists and is not a zombie.
pub fn is_running(process_id: u32) -> bool {
    // In a container nothing may reap orphans, so existence alone says too much.
    match std::fs::read_to_string(format!("/proc/{process_id}/stat")) {
        Ok(stat) => !stat.rsplit_once(") ").is_some_and(|(_, state)| state.starts_with('Z')),
        Err(_) => kill(pid(process_id), None).is_ok(),
    }
}

/// What a finished command left.
#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Runs a command to its end, within the time limit.
    #[track_caller]
    pub fn of(command: &mut Command, input: &str) -> Self {
        let (mut process, mut stdin, stdout) = Process::spawn(command);
        let stdout = Capture::start(stdout);
        let input = input.to_owned();
        // A command is free to leave its input unread.
        thread::spawn(move || stdin.write_all(input.as_bytes()).ok());
        let code = process.wait().code();
        Self { code, stdout: stdout.final_text(), stderr: process.stderr.final_text() }
    }

    /// Asserts success and gives stdout.
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(self.code == Some(0), "exit {:?}\n{}\n{}", self.code, self.stdout, self.stderr);
        self.stdout
    }

    /// Stdout as JSON, whatever the exit code.
    #[track_caller]
    pub fn json(&self) -> Value {
        let Ok(value) = serde_json::from_str(&self.stdout) else {
            panic!("stdout is not JSON:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        };
        value
    }
}
