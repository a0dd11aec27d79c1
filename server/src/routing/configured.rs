//! Hosts for callers that bring an OpenCode config, which a host reads only when it starts.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;

use super::{Client, Routing, open};
use crate::{
    error::{Code, Result},
    files,
    opencode::{Host, Launch, Site, server_names},
    settings::expand_home,
};

/// Each costs some hundred megabytes. One that is dropped ends with its last job.
const KEPT_WARM: usize = 2;

pub(super) struct ConfiguredHosts {
    pub launch: Launch,
    pub timeout: Duration,
    /// By the file's path and content, the most recently used last.
    pub warm: Mutex<Vec<(PathBuf, String, Arc<Host>)>>,
}

impl Routing {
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
        Ok((open(&self.configured.host_for(path, text), &directory).await?, servers))
    }
}

impl ConfiguredHosts {
    fn host_for(&self, path: PathBuf, text: String) -> Arc<Host> {
        let mut warm = self.warm.lock();
        let host =
            match warm.iter().position(|(known, content, _)| *known == path && *content == text) {
                Some(index) => warm.remove(index).2,
                None => {
                    let launch = Launch {
                        port: None,
                        password: None,
                        env: vec![("OPENCODE_CONFIG", path.clone().into())],
                        ..self.launch.clone()
                    };
                    Host::new(None, Some(launch), self.timeout).into()
                }
            };
        warm.push((path, text, host.clone()));
        let surplus = warm.len().saturating_sub(KEPT_WARM);
        warm.drain(..surplus);
        host
    }

    pub fn all(&self) -> Vec<Arc<Host>> {
        self.warm.lock().iter().map(|(.., host)| host.clone()).collect()
    }
}
