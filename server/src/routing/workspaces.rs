//! Names for project folders, each on one host.

use parking_lot::Mutex;

use super::hosts::{DEFAULT, Hosts};
use crate::{
    error::{Code, Result, excerpt, nearest},
    opencode::open_existing,
    settings::{ConfigFile, Settings, expand_home},
};

const MAX_WORKSPACES: usize = 1000;

#[derive(Debug, Clone, PartialEq)]
pub struct Workspace {
    pub name: String,
    pub host: String,
    /// Empty for the host's own directory.
    pub directory: String,
}

/// What one client has chosen, apart from any other.
#[derive(Default)]
pub struct Client {
    workspace: Mutex<Option<String>>,
    /// An HTTP client without a session gets a new `Client` for each request, so a default
    /// workspace that it chose would be forgotten by its next call.
    is_sessionless: bool,
}

impl Client {
    pub fn new(workspace: Option<String>, has_session: bool) -> Self {
        let workspace = workspace.filter(|name| !name.is_empty());
        Self { workspace: workspace.into(), is_sessionless: !has_session }
    }

    pub fn check_can_switch(&self) -> Result<()> {
        if !self.is_sessionless {
            return Ok(());
        }
        Err(Code::UnsupportedCapability
            .error("This client has no session in which to keep a default workspace.")
            .next("Name the workspace in each call, or add `?workspace=NAME` to the server's URL."))
    }

    pub fn default_workspace(&self) -> String {
        self.workspace.lock().clone().unwrap_or_else(|| DEFAULT.into())
    }

    pub fn switch_to(&self, workspace: &Workspace) {
        *self.workspace.lock() = Some(workspace.name.clone());
    }
}

/// The workspaces of the settings and the config file, and those that callers have registered since.
pub(super) struct Workspaces(Mutex<Vec<Workspace>>);

fn declared(settings: &Settings, file: &ConfigFile, hosts: &Hosts) -> Result<Vec<Workspace>> {
    let mut all = Vec::new();
    if !file.workspaces.contains_key(DEFAULT) || settings.default_directory.is_some() {
        let unset = if hosts.named(DEFAULT)?.remote { "" } else { "." };
        all.push(workspace(
            hosts,
            DEFAULT,
            DEFAULT,
            settings.default_directory.as_deref().unwrap_or(unset),
        )?);
    }
    for (name, entry) in file
        .workspaces
        .iter()
        .filter(|(name, _)| *name != DEFAULT || settings.default_directory.is_none())
    {
        all.push(workspace(
            hosts,
            name,
            entry.host.as_deref().unwrap_or(DEFAULT),
            &entry.directory,
        )?);
    }
    Ok(all)
}

fn workspace(hosts: &Hosts, name: &str, host: &str, directory: &str) -> Result<Workspace> {
    let real = if hosts.named(host)?.remote {
        None
    } else {
        dunce::canonicalize(expand_home(directory)).ok()
    };
    let directory = real.map_or(directory.into(), |real| real.to_string_lossy().into());
    Ok(Workspace { name: name.into(), host: host.into(), directory })
}

impl Workspaces {
    pub fn new(settings: &Settings, file: &ConfigFile, hosts: &Hosts) -> Result<Self> {
        Ok(Self(declared(settings, file, hosts)?.into()))
    }

    pub fn all(&self) -> Vec<Workspace> {
        self.0.lock().clone()
    }

    pub fn named(&self, name: &str) -> Result<Workspace> {
        let all = self.0.lock();
        all.iter().find(|workspace| workspace.name == name).cloned().ok_or_else(|| {
            let known = nearest(name, all.iter().map(|workspace| &workspace.name), 10);
            Code::WorkspaceNotRegistered.error(format!(
                "There is no workspace `{}`. The workspaces are: {known}.",
                excerpt(name)
            ))
        })
    }

    /// Registering the same pair again changes nothing.
    pub async fn register(
        &self,
        hosts: &Hosts,
        name: &str,
        host: Option<&str>,
        directory: &str,
    ) -> Result<Workspace> {
        if name.len() > 64 || name.starts_with(['.', '~']) || name.contains(['/', '\\', ':']) {
            return Err(Code::InvalidArgument.error(
                "A workspace's `name` has at most 64 characters and must not look like a path.",
            ));
        }
        let new = workspace(hosts, name, host.unwrap_or(DEFAULT), directory)?;
        let host = hosts.named(&new.host)?;
        if host.remote || !std::path::Path::new(&new.directory).is_dir() {
            open_existing(&host, &new.directory).await?;
        }
        let mut all = self.0.lock();
        match all.iter().find(|known| known.name == name) {
            Some(known) if *known == new => {}
            Some(known) => {
                return Err(Code::Conflict
                    .error(format!("The workspace `{name}` is already {}.", known.directory))
                    .next("Choose another name."));
            }
            None if all.len() >= MAX_WORKSPACES => {
                return Err(Code::LimitExceeded
                    .error(format!("There are {MAX_WORKSPACES} workspaces."))
                    .next("Pass the path as `directory`."));
            }
            None => all.push(new.clone()),
        }
        Ok(new)
    }
}
