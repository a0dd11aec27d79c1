//! The command with which a client starts the server.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;

use crate::{
    error::{Code, Result},
    files::Change,
    settings::{Sources, expand_home, user_folders},
    spec::{SETTINGS, Setting},
};

/// Our entry's name in a client's list of servers.
pub const NAME: &str = "ocmcp";

pub const IS_REMOTE: &str = "its `ocmcp` entry is for a remote server";

pub struct Start {
    program: PathBuf,
    pub args: Vec<String>,
    pub variables: Vec<(String, String)>,
}

impl Start {
    /// This executable, with the settings that were given as flags.
    pub fn new(sources: &Sources, variables: Vec<(String, String)>) -> Result<Self> {
        if sources.flag("transport").is_some_and(|transport| transport != "stdio") {
            return Err(Code::InvalidArgument
                .error("A client starts its server on standard input and output.")
                .next("Leave --transport out."));
        }
        let args = SETTINGS.iter().filter_map(|setting| {
            Some(format!("--{}={}", setting.flag?, lasting(setting, sources.flag(setting.key)?)))
        });
        Ok(Self { program: this_program()?, args: args.collect(), variables })
    }

    pub fn command(&self) -> String {
        self.program.to_string_lossy().into()
    }

    pub(super) fn default_to(&mut self, folder: &str) {
        const FLAG: &str = "--default-directory=";
        if !self.args.iter().any(|arg| arg.starts_with(FLAG)) {
            self.args.push(format!("{FLAG}{folder}"));
        }
    }

    /// npx, pnpm and bun run a package from a cache that they may clear, so the client gets a copy.
    pub(super) fn keep_program(&mut self) -> Result<Option<Change>> {
        let is_cache = |name: &str| ["_npx", "dlx"].contains(&name) || name.starts_with("bunx-");
        if !self.program.iter().any(|name| is_cache(&name.to_string_lossy())) {
            return Ok(None);
        }
        let name = format!("{NAME}{}", std::env::consts::EXE_SUFFIX);
        let kept = user_folders()?.data_dir().join(NAME).join("bin").join(name);
        let cached = std::mem::replace(&mut self.program, kept);
        Change::copy(&cached, &self.program)
    }
}

/// Without the variables' values, which may be keys.
impl fmt::Display for Start {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.variables.iter().try_for_each(|(name, _)| write!(f, "{name}=... "))?;
        write!(f, "{}", self.program.display())?;
        self.args.iter().try_for_each(|arg| write!(f, " {arg}"))
    }
}

/// A link on `PATH` is preferred, since it outlasts an upgrade that moves the file.
fn this_program() -> Result<PathBuf> {
    let real = std::env::current_exe()
        .and_then(dunce::canonicalize)
        .map_err(|error| Code::Internal.error(format!("This program's path: {error}.")))?;
    let is_this = |link: &PathBuf| {
        link.is_absolute() && dunce::canonicalize(link).is_ok_and(|target| target == real)
    };
    Ok(which::which(NAME).ok().filter(is_this).unwrap_or(real))
}

/// The value as it must be for a server that starts in another folder.
fn lasting(setting: &Setting, value: &str) -> String {
    let is_on_path = setting.key == "opencode_bin" && Path::new(value).components().count() == 1;
    let is_path = (setting.is_path && !is_on_path && !value.contains("://"))
        || (setting.key == "default_directory" && Path::new(value).is_dir());
    match std::path::absolute(expand_home(value)) {
        Ok(path) if is_path => path.to_string_lossy().into(),
        _ => value.into(),
    }
}
