//! What OpenCode asks of us during one turn of a worker.

use std::path::{Path, PathBuf};

use ocmcp_sandbox::Sandbox;
use parking_lot::Mutex;

use super::{
    locate::{hides, locate},
    view::{Reader, View},
};
use crate::opencode::{Access, Supervisor};

pub struct Warden {
    view: View,
    shell: Mutex<Shell>,
    /// A check has run, so files that it wrote may hold the values of protected ones.
    masks_results: bool,
}

enum Shell {
    /// Many turns run no command, so the sandbox starts with the first.
    Unused,
    Running(Sandbox),
    Closed,
}

impl Warden {
    pub fn new(view: View, masks_results: bool) -> Self {
        Self { view, shell: Shell::Unused.into(), masks_results }
    }

    /// Ends every process of the worker, and lets it start no more. It blocks until they have gone.
    pub fn close(&self) {
        *self.shell.lock() = Shell::Closed;
    }
}

impl Supervisor for Warden {
    fn ticket(&self) -> Result<String, String> {
        let mut shell = self.shell.lock();
        if let (Shell::Unused, Some(mechanism)) = (&*shell, self.view.confinement.mechanism()) {
            let started = Sandbox::start(mechanism, &self.view.policy(Reader::Worker));
            *shell = Shell::Running(started.map_err(|error| error.to_string())?);
        }
        match &*shell {
            Shell::Running(sandbox) => Ok(sandbox.ticket().to_string_lossy().into()),
            Shell::Unused | Shell::Closed => Err("This task has no shell.".into()),
        }
    }

    fn locate(&self, path: &Path, access: Access) -> Result<PathBuf, String> {
        locate(&self.view, path, access)
    }

    fn hides(&self, path: &Path) -> bool {
        hides(&self.view, path)
    }

    fn mask(&self, text: &str) -> String {
        if self.masks_results { self.view.masks().in_source(text) } else { text.into() }
    }
}
