//! Chooses the host, the directory and the model for a call.

mod configured;
mod hosts;
pub mod models;
mod workspaces;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use configured::ConfiguredHosts;
use hosts::Hosts;
use parking_lot::Mutex;
pub use workspaces::{Client, Workspace};

use crate::{
    error::{Code, Result, excerpt},
    opencode::{Host, Site},
    settings::{ConfigFile, Settings, expand_home},
    spec::routes,
};

pub const DEFAULT: &str = "default";

pub struct Routing {
    pub hosts: Hosts,
    configured: ConfiguredHosts,
    workspaces: Mutex<Vec<Workspace>>,
}

impl Routing {
    pub fn new(settings: &Settings, file: &ConfigFile) -> Result<Self> {
        let hosts = Hosts::new(settings, file)?;
        let timeout = std::time::Duration::from_millis(settings.request_timeout_ms);
        let configured =
            ConfiguredHosts { launch: hosts::launch(settings)?, timeout, warm: Mutex::default() };
        Ok(Self {
            workspaces: workspaces::declared(settings, file, &hosts)?.into(),
            hosts,
            configured,
        })
    }

    /// The place for a call. A session's own place wins, and then a different `directory` is an error.
    pub async fn site(
        &self,
        client: &Client,
        directory: Option<&str>,
        session: Option<&str>,
    ) -> Result<Site> {
        let Some(session) = session else { return self.site_named(client, directory).await };
        let Some(directory) = directory else { return self.site_of_session(session).await };
        let named = self.site_named(client, Some(directory)).await?;
        let own = session_directory(&named.host, session).await?;
        if own != named.directory() && named.local_folder().is_some() {
            let why =
                format!("The session {session} works in {own}, not in {}.", named.directory());
            return Err(Code::InvalidArgument.error(why).next("Leave `directory` out."));
        }
        Site::open(&named.host, &own).await
    }

    async fn site_named(&self, client: &Client, directory: Option<&str>) -> Result<Site> {
        let (host, directory) = self.place(client, directory)?;
        open(&host, &directory).await
    }

    /// `directory` is a workspace's name, or a path on the host of the client's default workspace.
    fn place(&self, client: &Client, directory: Option<&str>) -> Result<(Arc<Host>, String)> {
        let of =
            |workspace: Workspace| Ok((self.hosts.named(&workspace.host)?, workspace.directory));
        let (host, current) = of(self.workspace(&client.default_workspace())?)?;
        let Some(directory) = directory else { return Ok((host, current)) };
        let (by_name, path) =
            (self.workspace(directory), Path::new(&current).join(expand_home(directory)));
        let elsewhere = || {
            self.workspaces()
                .into_iter()
                .find(|known| known.directory == directory && !path.exists())
        };
        if let Some(workspace) = by_name.clone().ok().or_else(elsewhere) {
            return of(workspace);
        }
        if !directory.contains(['/', '\\', '.', '~']) && (host.remote || !path.exists()) {
            by_name?;
        }
        let directory = if host.remote || is_foreign_path(directory) {
            directory.into()
        } else {
            path.to_string_lossy().into()
        };
        Ok((host, directory))
    }

    /// The folder on this machine that a path or a workspace's name means. It starts no host.
    pub fn folder(&self, client: &Client, directory: Option<&str>) -> Result<PathBuf> {
        let current = self.workspace(&client.default_workspace())?.directory;
        let directory = directory.unwrap_or_default();
        let folder = match self.workspace(directory) {
            Ok(named) => named.directory.into(),
            Err(_) => Path::new(&current).join(expand_home(directory)),
        };
        // The default workspace of a remote host has an empty path.
        Ok(Path::new(".").join(folder))
    }

    /// Asks each host, so it needs no record of ours and works for any session.
    async fn site_of_session(&self, session: &str) -> Result<Site> {
        let mut hosts = self.hosts.all();
        hosts.sort_by_key(|host| (!host.is_connected(), host.attach.is_none()));
        let mut failure = no_session(session);
        for host in hosts {
            match session_directory(&host, session).await {
                Ok(directory) => return Site::open(&host, &directory).await,
                Err(error) if error.code == Code::SessionNotFound => {}
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    pub async fn stop_hosts(&self) {
        futures::future::join_all(
            [self.hosts.all(), self.configured.all()].concat().iter().map(|host| host.stop()),
        )
        .await;
    }
}

async fn session_directory(host: &Arc<Host>, session_id: &str) -> Result<String> {
    if !session_id.starts_with("ses") {
        return Err(no_session(session_id));
    }
    let found = Site::open(host, "").await?.fetch(routes::SessionDirectory { session_id }).await;
    found.map_err(|error| {
        if matches!(error.code, Code::NotFound | Code::SessionNotFound) {
            no_session(session_id)
        } else {
            error
        }
    })
}

fn no_session(id: &str) -> crate::error::Error {
    Code::SessionNotFound.error(format!("There is no session `{}`.", excerpt(id)))
}

/// A drive or UNC path, which is absolute on its own host whatever system we run on.
fn is_foreign_path(path: &str) -> bool {
    path.starts_with("\\\\") || matches!(path.as_bytes(), [_, b':', b'\\' | b'/', ..])
}

/// Opens a directory that exists. An empty one is the host's own.
pub async fn open(host: &Arc<Host>, directory: &str) -> Result<Site> {
    let missing =
        || Code::CwdNotExists.error(format!("The folder {} does not exist.", excerpt(directory)));
    if directory.is_empty() {
        let paths = Site::open(host, "").await?.call(routes::DirectoryPaths).await?;
        return Site::open(host, paths["directory"].as_str().unwrap_or_default()).await;
    }
    match dunce::canonicalize(directory).ok().filter(|_| !host.remote) {
        Some(real) if real.is_dir() => Site::open(host, &real.to_string_lossy()).await,
        Some(_) => Err(Code::CwdNotExists.error(format!("{directory} is a file, not a folder."))),
        None if host.attach.is_none() => Err(missing()),
        // Even a loopback URL may lead into a container or through a tunnel.
        None => {
            let site = Site::open(host, directory).await?;
            match site.call(routes::DirectoryProbe).await {
                Err(error)
                    if matches!(
                        error.code,
                        Code::HostError
                            | Code::NotFound
                            | Code::InvalidArgument
                            | Code::CwdNotExists
                    ) =>
                {
                    // 1.x would remember the folder as missing after it has been created.
                    _ = site.call(routes::DirectoryRelease).await;
                    Err(missing())
                }
                other => other.map(|_| site),
            }
        }
    }
}
