use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// The exit code for a command that never started. Shells use it for a program that they cannot run.
pub const NOT_RUN: i32 = 126;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    #[error("Commands cannot be confined on this machine: {0}.")]
    Unavailable(String),
    #[error("The sandbox's policy cannot be used: {0}.")]
    Policy(String),
    #[error("The sandbox could not be set up, so nothing ran: {0}.")]
    Setup(String),
    #[error("The sandbox of this task has ended, so the command did not run.")]
    Ended,
    #[error("The command did not start: {0}.")]
    Command(String),
}

impl Error {
    pub fn next_step(&self) -> &'static str {
        match self {
            Self::Unavailable(_) => {
                "Use macOS, or a Linux that allows user namespaces or has Landlock (6.2 or later), or turn the sandbox off."
            }
            Self::Policy(_) => "Correct the path that is named.",
            Self::Setup(_) => "Remove the cause that is named, or choose another kind of sandbox.",
            Self::Ended => "Start the task again.",
            Self::Command(_) => {
                "Check that the program and the working directory exist and are not hidden."
            }
        }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Names the step of the set-up that failed.
pub(crate) trait Step<T> {
    fn step(self, what: impl Display) -> Result<T>;
}

impl<T, E: Display> Step<T> for Result<T, E> {
    fn step(self, what: impl Display) -> Result<T> {
        self.map_err(|cause| Error::Setup(format!("could not {what} ({cause})")))
    }
}
