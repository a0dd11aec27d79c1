//! What OpenCode asks of us during one turn of a worker.

use std::path::{Path, PathBuf};

use ocmcp_sandbox::{Policy, Refusal, Sandbox, refusal_in};
use parking_lot::Mutex;

use super::{
    locate::{hides, locate},
    view::{Reader, View},
};
use crate::opencode::{Access, Supervisor};

pub struct Warden {
    view: View,
    shell: Mutex<Shell>,
    refusal: Mutex<Option<Refusal>>,
    /// A check has run, so files that it wrote may hold the values of protected ones.
    masks_results: bool,
}

enum Shell {
    /// Many turns run no command, so the sandbox starts with the first.
    Unused,
    Running(Sandbox, Box<Policy>),
    Closed,
}

impl Warden {
    pub fn new(view: View, masks_results: bool) -> Self {
        Self { view, shell: Shell::Unused.into(), refusal: None.into(), masks_results }
    }

    /// Ends every process of the worker, and lets it start no more. It blocks until they have gone.
    /// Returns what the sandbox last seemed to refuse a command.
    pub fn close(&self) -> Option<Refusal> {
        *self.shell.lock() = Shell::Closed;
        self.refusal.lock().take()
    }
}

impl Supervisor for Warden {
    fn ticket(&self) -> Result<String, String> {
        let mut shell = self.shell.lock();
        if let (Shell::Unused, Some(mechanism)) = (&*shell, self.view.confinement.mechanism()) {
            let policy = self.view.policy(Reader::Worker);
            let sandbox = Sandbox::start(mechanism, &policy).map_err(|error| error.to_string())?;
            *shell = Shell::Running(sandbox, policy.into());
        }
        match &*shell {
            Shell::Running(sandbox, _) => Ok(sandbox.ticket().to_string_lossy().into()),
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
        if let Shell::Running(_, policy) = &*self.shell.lock()
            && let Some(refusal) = refusal_in(text, policy)
        {
            *self.refusal.lock() = Some(refusal);
        }
        if self.masks_results { self.view.masks().in_source(text) } else { text.into() }
    }
}
