//! The interface on systems that cannot confine a command. No sandbox ever starts.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::process::Command;

use crate::error::{Error, Result};
use crate::mechanism::Mechanism;
use crate::policy::Policy;

pub struct Sandbox(Infallible);

impl Sandbox {
    pub fn start(mechanism: Mechanism, _: &Policy) -> Result<Self> {
        Err(Error::Unavailable(format!("this system does not have {}", mechanism.name())))
    }

    pub fn mechanism(&self) -> Mechanism {
        match self.0 {}
    }

    pub fn ticket(&self) -> &OsStr {
        match self.0 {}
    }

    pub fn temporary_folder(&self) -> std::path::PathBuf {
        match self.0 {}
    }

    pub fn command(&self, _: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        match self.0 {}
    }

    pub fn stop_processes(&self) -> Result<()> {
        match self.0 {}
    }
}

pub fn enter(_: &OsStr, _: &[OsString]) -> Error {
    Error::Ended
}

pub fn run_if_asked() {}
