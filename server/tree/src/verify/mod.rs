//! Runs the user's verify command.

mod output;
mod process_tree;

use std::ffi::OsString;
use std::io::{self, PipeReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use output::HeadAndTail;
use parking_lot::Mutex;
use process_tree::ProcessTree;
use tokio::process::Command;
use tokio::sync::oneshot;

use crate::error::{IoContext, Result};

/// How long to wait for the end of the output, which a process that escaped the kill can hold open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Verify {
    /// Given as it is to `sh -c`, or to `cmd /c` on Windows. Nothing else reaches the shell.
    pub command: String,
    pub folder: PathBuf,
    pub timeout: Duration,
    pub max_output_bytes: usize,
    /// Environment variables that the command must not see.
    pub remove_env: Vec<OsString>,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    /// `None` after a time-out or a signal.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    /// Standard output and error in the order written. Of a long one, the start and the end, with a line between
    /// them that says how much is left out.
    pub output: String,
    pub truncated: bool,
    pub duration: Duration,
}

impl Verdict {
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }
}

impl Verify {
    /// With 120 seconds and 16 KiB of output.
    pub fn new(command: impl Into<String>, folder: impl AsRef<Path>) -> Self {
        Self {
            command: command.into(),
            folder: folder.as_ref().to_owned(),
            timeout: Duration::from_secs(120),
            max_output_bytes: 16 << 10,
            remove_env: Vec::new(),
        }
    }

    /// Whatever the command started is killed when it ends, when it times out and when this future is dropped.
    pub async fn run(&self) -> Result<Verdict> {
        self.attempt().await.cannot("run the verify command in", &self.folder)
    }

    async fn attempt(&self) -> io::Result<Verdict> {
        let started = Instant::now();
        let (reader, writer) = io::pipe()?;
        let mut command = shell(&self.command);
        command
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        for name in &self.remove_env {
            command.env_remove(name);
        }
        let mut processes = ProcessTree::spawn(command)?;
        let output = Arc::new(Mutex::new(HeadAndTail::new(self.max_output_bytes)));
        let drained = drain(reader, output.clone())?;

        let status = tokio::time::timeout(self.timeout, processes.wait_for_shell())
            .await
            .ok()
            .transpose()?;
        drop(processes);
        let _ = tokio::time::timeout(LAST_OUTPUT, drained).await;
        let (output, truncated) = output.lock().text();
        let exit_code = status.and_then(|status| status.code());
        Ok(Verdict {
            exit_code,
            timed_out: status.is_none(),
            output,
            truncated,
            duration: started.elapsed(),
        })
    }
}

/// Reads on a thread of its own, since a read stuck in the runtime's pool would hold up its shutdown.
fn drain(
    mut reader: PipeReader,
    output: Arc<Mutex<HeadAndTail>>,
) -> io::Result<oneshot::Receiver<()>> {
    let (done, drained) = oneshot::channel();
    std::thread::Builder::new().name("verify-output".into()).spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while !done.is_closed() {
            match io::Read::read(&mut reader, &mut buffer) {
                Ok(count @ 1..) => output.lock().push(&buffer[..count]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
        let _ = done.send(());
    })?;
    Ok(drained)
}

#[cfg(unix)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line);
    command
}

#[cfg(windows)]
fn shell(line: &str) -> Command {
    let mut command = Command::new(std::env::var_os("ComSpec").unwrap_or_else(|| "cmd.exe".into()));
    // cmd does not follow the usual quoting; `/s` strips exactly the outer quotes.
    command.args(["/d", "/s", "/c"]).raw_arg(format!("\"{line}\""));
    command
}
