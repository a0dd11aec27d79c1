//! Runs a shell command for a task, limited in time and output. Nothing that it started outlives it.

use std::{ffi::OsString, io, path::Path, process::Stdio, time::Duration};

use ocmcp_sandbox::{Refusal, Sandbox};
use tokio::{process::Command, task::block_in_place};
use tokio_util::sync::CancellationToken;

use super::capture::HeadAndTail;
use crate::{
    error::{Code, Result},
    keeper,
    runner::{
        confinement::sandbox_failed,
        warden::{Reader, View, with_folder_replaced},
    },
};

/// Far more than is shown, since the failure may lie anywhere in it.
const MAX_OUTPUT_BYTES: usize = 16 << 20;
/// Where orphans cannot be found, one may hold the output open for ever.
const TIME_FOR_LAST_OUTPUT: Duration = Duration::from_secs(1);

pub struct Ran {
    /// `None` if it was stopped.
    pub exit_code: Option<i32>,
    /// Standard output and error in the order written, without colours or protected values.
    /// It is empty for a command that passed.
    pub output: String,
    /// What the sandbox seems to have refused it.
    pub refusal: Option<Refusal>,
}

impl Ran {
    pub fn lacks_package(&self) -> bool {
        ["No module named", "Cannot find module", "Cannot find package"]
            .iter()
            .any(|words| self.output.contains(words))
    }
}

/// `folder` is the project in the view's tree.
pub async fn run(
    line: &str,
    folder: &Path,
    view: &View,
    limit: Duration,
    cancelled: &CancellationToken,
) -> Result<Ran> {
    let line = match view.copy.as_ref().filter(|_| !view.confinement.layers_copies()) {
        Some(copy) => &turned_to_copy(line, &view.top, copy),
        None => line,
    };
    let policy = view.policy(Reader::Check);
    let start = |mechanism| block_in_place(|| Sandbox::start(mechanism, &policy));
    let sandbox = view.confinement.mechanism().map(start).transpose().map_err(sandbox_failed)?;
    let is_confined = sandbox.is_some();
    let running = async {
        let (mut reader, writer) = io::pipe()?;
        let mut command = match &sandbox {
            Some(sandbox) => Command::from(sandbox.command(["/bin/sh", "-c", line])),
            None => unconfined(line, view)?,
        };
        if is_confined {
            command.stdin(Stdio::null());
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
        let ended = cancelled.run_until_cancelled(tokio::time::timeout(limit, child.wait())).await;
        let status = ended.and_then(Result::ok).transpose()?;
        drop(lifeline);
        block_in_place(|| drop(sandbox));
        child.wait().await?;
        let output =
            tokio::time::timeout(TIME_FOR_LAST_OUTPUT, output).await.ok().and_then(Result::ok);
        // A command that a signal killed has failed, as against one that we stopped.
        io::Result::Ok((status.map(|status| status.code().unwrap_or(128)), output))
    };
    let (exit_code, output) = running.await.map_err(|error| {
        Code::VerifyFailed
            .error(format!("The check could not be run in {}: {error}.", folder.display()))
    })?;
    if exit_code == Some(0) {
        return Ok(Ran { exit_code, output: String::new(), refusal: None });
    }
    let output = output.unwrap_or_else(|| {
        "[The output is held open by a process that the check left behind.]".into()
    });
    let output = block_in_place(|| view.masks().in_output(&as_on_screen(&output)));
    let refusal = view.refusal_in(&output, &policy).filter(|_| is_confined);
    Ok(Ran { exit_code, output, refusal })
}

fn unconfined(line: &str, view: &View) -> io::Result<Command> {
    let mut command = keeper::shell(line)?;
    // An active venv must be the copy's, or the check would import the user's own files.
    let turned = |value: &OsString| match (&view.copy, value.to_str()) {
        (Some(copy), Some(text)) => with_folder_replaced(text, &view.top, copy).into(),
        _ => value.clone(),
    };
    command
        .env_clear()
        .envs(view.confinement.environment.iter().map(|(name, value)| (name, turned(value))));
    Ok(command)
}

/// A path that needs quoting cannot be put into a command whose quoting is unknown. Its check then
/// meets the original, which a sandbox hides.
fn turned_to_copy(line: &str, top: &Path, copy: &Path) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "/\\:._-+@".contains(c);
    let odd = |path: &Path| path.to_string_lossy().replace(is_plain, "");
    if odd(copy).chars().all(|c| odd(top).contains(c)) {
        with_folder_replaced(line, top, copy)
    } else {
        line.into()
    }
}

/// Without colours, and with only the last state of each line that a progress bar drew over.
fn as_on_screen(output: &str) -> String {
    let plain = anstream::adapter::strip_str(output).to_string();
    let last_state = |line: &str| {
        let text = line.trim_end_matches(['\r', '\n']).rsplit('\r').next().unwrap_or_default();
        text.to_owned() + if line.ends_with('\n') { "\n" } else { "" }
    };
    plain.split_inclusive('\n').map(last_state).collect()
}

#[test]
fn output_is_read_as_a_terminal_would_show_it() {
    assert_eq!(
        as_on_screen("\u{1b}[1;31mFAILED\u{1b}[0m a\r\n10%\r50%\r100%\nend"),
        "FAILED a\n100%\nend"
    );
}

#[test]
fn only_the_projects_own_path_is_turned_to_the_copy() {
    let turned = |line, copy: &str| turned_to_copy(line, "/src/app".as_ref(), copy.as_ref());
    assert_eq!(
        turned("cd '/src/app'; ls /src/app/a /src/app2 /old/src/app", "/c"),
        "cd '/c'; ls /c/a /src/app2 /old/src/app"
    );
    assert_eq!(turned("cd /src/app", "/c; rm x"), "cd /src/app");
}
