//! A command on a pseudo-terminal, as a person runs it.

use std::fs::File;
use std::io::Write;
use std::process::Command;

use nix::pty::openpty;
use nix::sys::signal::Signal;

use crate::process::{Capture, Process};
use crate::wait::{PATIENCE, holds_within};

pub struct Terminal {
    process: Process,
    keyboard: File,
}

impl Terminal {
    pub fn start(mut command: Command) -> Self {
        let ends = openpty(None, None).expect("a pseudo-terminal");
        // The originals would be inherited by whatever another test starts.
        let end = || ends.slave.try_clone().expect("a second handle");
        let screen = || File::from(ends.master.try_clone().expect("a second handle"));
        command.stdin(end()).stdout(end()).stderr(end());
        let process = Process::watch(&mut command, |_| Capture::start(screen()));
        Self { process, keyboard: screen() }
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        let shown = || self.process.stderr.text();
        assert!(holds_within(PATIENCE, || shown().contains(text)), "no `{text}` in:\n{}", shown());
    }

    pub fn type_line(&mut self, line: &str) {
        writeln!(self.keyboard, "{line}").expect("an open terminal");
    }

    pub fn interrupt(&mut self) {
        self.process.signal(Signal::SIGINT);
    }

    /// The exit code, and all that was shown.
    #[track_caller]
    pub fn finish(mut self) -> (Option<i32>, String) {
        (self.process.wait().code(), self.process.stderr.final_text())
    }
}
