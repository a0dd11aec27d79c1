//! Finds the host and the directory that a call means.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;

use super::{
    configured::ConfiguredHosts,
    hosts::{self, Hosts, Purpose},
    workspaces::{Client, Workspace, Workspaces},
};
use crate::{
    error::{Code, Result},
    files,
    opencode::{Host, Site, no_session, open_existing, server_names, session_directory},
    settings::{ConfigFile, Secrets, Settings, expand_home},
};

pub struct Routing {
    pub hosts: Hosts,
    pub secrets: Secrets,
    configured: ConfiguredHosts,
    workspaces: Workspaces,
}

impl Routing {
    pub fn new(settings: &Settings, file: &ConfigFile) -> Result<Self> {
        let secrets = Secrets::of(settings, file);
        let launch = hosts::launch(settings, &secrets)?;
        let hosts = Hosts::new(settings, file, &launch)?;
        let timeout = std::time::Duration::from_millis(settings.request_timeout_ms);
        let launch = hosts::guarded_launch(settings, &launch)?.unwrap_or(launch);
        let configured = ConfiguredHosts { launch, timeout, warm: Mutex::default() };
        Ok(Self {
            workspaces: Workspaces::new(settings, file, &hosts)?,
            hosts,
            secrets,
            configured,
        })
    }

    pub fn workspaces(&self) -> Vec<Workspace> {
        self.workspaces.all()
    }

    pub fn workspace(&self, name: &str) -> Result<Workspace> {
        self.workspaces.named(name)
    }

    pub async fn register(
        &self,
        name: &str,
        host: Option<&str>,
        directory: &str,
    ) -> Result<Workspace> {
        self.workspaces.register(&self.hosts, name, host, directory).await
    }

    /// The place for a call. A session's own place wins, and then a different `directory` is an error.
    pub async fn site(
        &self,
        purpose: Purpose,
        client: &Client,
        directory: Option<&str>,
        session: Option<&str>,
    ) -> Result<Site> {
        let Some(session) = session else {
            return self.site_named(purpose, client, directory).await;
        };
        let Some(directory) = directory else {
            return self.site_of_session(purpose, session).await;
        };
        let named = self.site_named(purpose, client, Some(directory)).await?;
        let own = session_directory(&named.host, session).await?;
        if own != named.directory() && named.local_folder().is_some() {
            let why =
                format!("The session {session} works in {own}, not in {}.", named.directory());
            return Err(Code::InvalidArgument.error(why).next("Leave `directory` out."));
        }
        Site::open(&named.host, &own).await
    }

    async fn site_named(
        &self,
        purpose: Purpose,
        client: &Client,
        directory: Option<&str>,
    ) -> Result<Site> {
        let (host, directory) = self.place(client, directory)?;
        open_existing(&self.hosts.for_purpose(host, purpose), &directory).await
    }

    /// The folder on a host that runs with this config, and the MCP servers that the config names.
    pub async fn site_with_config(
        &self,
        client: &Client,
        directory: &str,
        config: &str,
    ) -> Result<(Site, Vec<String>)> {
        let (host, directory) = self.place(client, Some(directory))?;
        if host.remote {
            return Err(Code::UnsupportedCapability
                .error("`opencode_config` needs a project on this machine.")
                .next("Leave it out."));
        }
        let path = Path::new(&directory).join(expand_home(config));
        let invalid = |why: String| {
            Code::InvalidArgument.error(format!("`opencode_config` {}: {why}.", path.display()))
        };
        let text = if path.is_file() {
            std::fs::read_to_string(&path).map_err(|error| error.to_string())
        } else {
            Err("it is not a file".into())
        };
        let text = text.map_err(invalid)?;
        let servers = server_names(&files::parse_json(&text).map_err(invalid)?);
        Ok((open_existing(&self.configured.host_for(path, text), &directory).await?, servers))
    }

    /// `directory` is a workspace's name, or a path on the host of the client's default workspace.
    pub(super) fn place(
        &self,
        client: &Client,
        directory: Option<&str>,
    ) -> Result<(Arc<Host>, String)> {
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
    async fn site_of_session(&self, purpose: Purpose, session: &str) -> Result<Site> {
        let mut hosts: Vec<_> = self
            .hosts
            .all()
            .into_iter()
            .map(|host| self.hosts.for_purpose(host, purpose))
            .collect();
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
        let twins =
            self.hosts.all().into_iter().map(|host| self.hosts.for_purpose(host, Purpose::Guarded));
        let all: Vec<_> = twins.chain(self.hosts.all()).chain(self.configured.all()).collect();
        futures::future::join_all(all.iter().map(|host| host.stop())).await;
    }
}

/// A drive or UNC path, which is absolute on its own host whatever system we run on.
fn is_foreign_path(path: &str) -> bool {
    path.starts_with("\\\\") || matches!(path.as_bytes(), [_, b':', b'\\' | b'/', ..])
}
