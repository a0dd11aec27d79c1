//! Finds the mechanism that works, by using it. Some systems let a namespace be made and refuse only the mounts.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::error::{Error, Result, Step};
use crate::mechanism::Mechanism;
use crate::platform::Sandbox;
use crate::policy::{Policy, Tree};

/// The best mechanism that works on this machine, or `forced` if that works. Each is tried once in a process.
///
/// `scratch` should be the folder that policies will name, since not every file system can hold an overlay.
pub fn probe(forced: Option<Mechanism>, scratch: &Path) -> Result<Mechanism> {
    static TRIED: LazyLock<Mutex<HashMap<Mechanism, Result<()>>>> = LazyLock::new(Mutex::default);
    let mut tried = TRIED.lock().unwrap_or_else(PoisonError::into_inner);
    let is_wanted = |mechanism: &Mechanism| {
        forced.map_or(mechanism.suits_this_system(), |forced| forced == *mechanism)
    };
    let mut causes = Vec::new();
    for mechanism in Mechanism::ALL.into_iter().filter(is_wanted) {
        // A scratch folder that cannot be written says nothing about the mechanism, so that failure is not kept.
        let outcome = match tried.get(&mechanism) {
            Some(outcome) => outcome.clone(),
            None => try_out(
                mechanism,
                scratch,
                lay_out(scratch).step(format_args!("write to {}", scratch.display()))?.path(),
            ),
        };
        match tried.entry(mechanism).or_insert(outcome) {
            Ok(()) => return Ok(mechanism),
            Err(
                Error::Unavailable(cause)
                | Error::Setup(cause)
                | Error::Policy(cause)
                | Error::Command(cause),
            ) => {
                causes.push(format!("{}: {cause}", mechanism.name()));
            }
            Err(Error::Ended) => {
                causes.push(format!("{}: the sandbox ended by itself", mechanism.name()))
            }
        }
    }
    let cause = if causes.is_empty() {
        "this system has no way to do it".to_owned()
    } else {
        causes.join("; ")
    };
    Err(Error::Unavailable(cause))
}

fn lay_out(scratch: &Path) -> std::io::Result<tempfile::TempDir> {
    fs::create_dir_all(scratch)?;
    let folder = tempfile::tempdir_in(scratch.canonicalize()?)?;
    fs::create_dir_all(folder.path().join("copy/ignored"))?;
    fs::create_dir_all(folder.path().join("project/ignored"))?;
    fs::write(folder.path().join("project/ignored/file"), "")?;
    Ok(folder)
}

fn try_out(mechanism: Mechanism, scratch: &Path, folder: &Path) -> Result<()> {
    let (copy, project) = (folder.join("copy"), folder.join("project"));
    let (copied, original) = (copy.join("ignored/file"), project.join("ignored/file"));
    let tree = Tree::Copy { copy: copy.clone(), project, layered: vec!["ignored".into()] };
    let mut policy = Policy::new(tree, scratch.to_owned());
    policy.environment.extend(std::env::var_os("PATH").map(|path| ("PATH".into(), path)));

    let sandbox = Sandbox::start(mechanism, &policy)?;
    let script =
        r#"(echo new > "$0") 2> /dev/null; echo new > ignored/file && chmod 600 ignored/file"#;
    let mut command =
        sandbox.command(["/bin/sh".as_ref(), "-c".as_ref(), script.as_ref(), original.as_os_str()]);
    let output = command.current_dir(copy).stdin(Stdio::null()).output().step("run a command")?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Unavailable(format!(
            "a trial command failed ({})",
            said.lines().next().unwrap_or_default()
        )));
    }
    let holds =
        |file: &Path, text: &str| fs::read(file).is_ok_and(|bytes| bytes == text.as_bytes());
    if holds(&copied, "new\n") && holds(&original, "") {
        Ok(())
    } else {
        Err(Error::Unavailable("a trial command wrote to the wrong place".into()))
    }
}
