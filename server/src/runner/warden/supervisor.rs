//! What OpenCode asks of us during one turn of a worker.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use ocmcp_sandbox::{Policy, Refusal, Sandbox};
use parking_lot::Mutex;

use super::{
    locate::locate,
    temporary::{Temporary, scratch_name},
    view::{Reader, View},
};
use crate::opencode::{Access, Supervisor};

pub struct Warden {
    view: View,
    shell: Mutex<Shell>,
    refusal: Mutex<Option<Refusal>>,
    /// The files that edit tools were given. `None` once there is a shell, which can write anywhere.
    edited: Mutex<Option<BTreeSet<PathBuf>>>,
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
        // So may those that an earlier task's check left in the project itself.
        let masks_results = masks_results || (view.writable.is_some() && view.copy.is_none());
        let edited = Some(BTreeSet::new()).into();
        Self { view, shell: Shell::Unused.into(), refusal: None.into(), edited, masks_results }
    }

    /// Ends every process of the worker, and lets it start no more. It blocks until they have gone.
    /// Returns what the sandbox last seemed to refuse a command.
    pub fn close(&self) -> Option<Refusal> {
        *self.shell.lock() = Shell::Closed;
        self.refusal.lock().take()
    }

    /// On a supervised host, all that the worker and its subagents can have written, if that is known.
    pub fn edited(&self) -> Option<BTreeSet<PathBuf>> {
        self.edited.lock().clone()
    }

    fn note(&self, located: &Path, access: Access) {
        if let (Access::Edit, Some(files)) = (access, &mut *self.edited.lock()) {
            files.insert(located.into());
        }
    }

    fn temporary(&self) -> Option<Temporary> {
        match &*self.shell.lock() {
            Shell::Running(sandbox, _) => Some(Temporary::of(sandbox)),
            Shell::Unused | Shell::Closed => None,
        }
    }
}

impl Supervisor for Warden {
    fn ticket(&self) -> Result<String, String> {
        *self.edited.lock() = None;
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
        locate(&self.view, None, path, access).inspect(|located| self.note(located, access))
    }

    fn locate_beside_shell(&self, path: &Path, access: Access) -> Result<PathBuf, String> {
        // The temporary folder comes with the sandbox.
        if scratch_name(&self.view, path).is_some() {
            self.ticket()?;
        }
        locate(&self.view, self.temporary().as_ref(), path, access)
            .inspect(|located| self.note(located, access))
    }

    fn command(&self, line: &str) -> String {
        self.temporary().map_or(line.into(), |temporary| temporary.in_command(line))
    }

    fn hides(&self, path: &Path) -> bool {
        locate(&self.view, self.temporary().as_ref(), path, Access::Read).is_err()
    }

    fn mask(&self, text: &str) -> String {
        if let Shell::Running(_, policy) = &*self.shell.lock()
            && let Some(refusal) = self.view.refusal_in(text, policy)
        {
            *self.refusal.lock() = Some(refusal);
        }
        match self.temporary() {
            // A command can find the values of protected files in git's history.
            Some(temporary) => temporary.in_result(self.view.masks().in_source(text)),
            None if self.masks_results => self.view.masks().in_source(text),
            None => text.into(),
        }
    }
}
