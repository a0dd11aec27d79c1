//! Runs the caller's `verifyCmd`, limited in time and output. Nothing that it started outlives it.

mod output;

use std::{io, path::Path, time::Duration};

use output::HeadAndTail;
use tokio_util::sync::CancellationToken;

use crate::{
    error::{Code, Result},
    keeper,
};

/// Half of a result's usual cap.
const MAX_OUTPUT_BYTES: usize = 10_000;
/// Where orphans cannot be found, one may hold the output open for ever.
const TIME_FOR_LAST_OUTPUT: Duration = Duration::from_secs(1);
/// Ours, and of no use to a check.
const HIDDEN: [&str; 3] = ["OPENCODE_SERVER_PASSWORD", "OCMCP_HTTP_TOKEN", "PWD"];

pub struct Verdict {
    /// `None` if it was stopped.
    pub exit_code: Option<i32>,
    /// Standard output and error, in the order written.
    pub output: String,
}

impl Verdict {
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// The program that `line` starts with, if the shell did not find it on the PATH. No edit mends that.
    pub fn missing_program<'a>(&self, line: &'a str) -> Option<&'a str> {
        let is_missing = |name: &&str| {
            let says = |words| self.output.contains(&format!(": {name}: {words}"));
            !name.contains('/') && (says("not found") || says("command not found"))
        };
        line.split_whitespace().next().filter(|_| self.exit_code == Some(127)).filter(is_missing)
    }
}

pub async fn run(
    line: &str,
    folder: &Path,
    limit: Duration,
    cancelled: &CancellationToken,
) -> Result<Verdict> {
    let running = async {
        let (mut reader, writer) = io::pipe()?;
        let mut command = keeper::shell(line)?;
        for name in HIDDEN {
            command.env_remove(name);
        }
        let mut child =
            command.current_dir(folder).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        drop(command);
        let output = tokio::task::spawn_blocking(move || {
            let mut output = HeadAndTail::new(MAX_OUTPUT_BYTES);
            _ = io::copy(&mut reader, &mut output);
            output.text()
        });
        let lifeline = child.stdin.take();
        let status = cancelled
            .run_until_cancelled(tokio::time::timeout(limit, child.wait()))
            .await
            .and_then(Result::ok)
            .transpose()?;
        drop(lifeline);
        child.wait().await?;
        let output =
            tokio::time::timeout(TIME_FOR_LAST_OUTPUT, output).await.ok().and_then(Result::ok);
        let output = output.unwrap_or_else(|| {
            "[The output is held open by a process that the check left behind.]".into()
        });
        io::Result::Ok(Verdict { exit_code: status.and_then(|status| status.code()), output })
    };
    running.await.map_err(|error| {
        Code::VerifyFailed
            .error(format!("The check could not be run in {}: {error}.", folder.display()))
    })
}
