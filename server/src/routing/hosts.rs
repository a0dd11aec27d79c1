//! The pool of hosts: the default one, and those that the config file declares.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use crate::{
    error::{Code, Result, nearest},
    opencode::{Dialect, Endpoint, Host, Launch},
    settings::{ConfigFile, HostEntry, Settings},
};

/// The name of the host, and of the workspace, that a call gets unless it names another.
pub const DEFAULT: &str = "default";
const OPENCODE_USUAL_PORT: u16 = 4096;

pub struct Hosts {
    named: BTreeMap<String, Arc<Host>>,
}

impl Hosts {
    pub(super) fn new(settings: &Settings, file: &ConfigFile) -> Result<Self> {
        let timeout = Duration::from_millis(settings.request_timeout_ms);
        let mut named =
            BTreeMap::from([(DEFAULT.to_owned(), default_host(settings, timeout)?.into())]);
        for (name, entry) in &file.hosts {
            named.insert(name.clone(), declared_host(entry, timeout)?.into());
        }
        Ok(Self { named })
    }

    pub fn named(&self, name: &str) -> Result<Arc<Host>> {
        self.named.get(name).cloned().ok_or_else(|| {
            let why = format!(
                "There is no host `{name}`. The hosts are: {}.",
                nearest(name, self.named.keys(), 10)
            );
            Code::InvalidArgument.error(why).next("Declare it in the config file.")
        })
    }

    pub fn all(&self) -> Vec<Arc<Host>> {
        self.named.values().cloned().collect()
    }

    pub fn with_key(&self, key: &str) -> Option<Arc<Host>> {
        self.named.values().find(|host| host.key() == key).cloned()
    }
}

pub fn launch(settings: &Settings) -> Result<Launch> {
    Ok(Launch {
        program: settings.opencode_bin.clone(),
        hostname: settings.opencode_hostname.clone(),
        port: settings.opencode_port,
        password: settings.password.clone(),
        env: Vec::new(),
        run_folders: settings.state_folder()?.join("hosts"),
        withheld: ["OCMCP_HTTP_TOKEN", "MCP_MODE"].map(Into::into).into(),
        is_supervised: false,
    })
}

fn default_host(settings: &Settings, timeout: Duration) -> Result<Host> {
    let usual_url = || {
        format!(
            "{}:{}",
            settings.opencode_hostname,
            settings.opencode_port.unwrap_or(OPENCODE_USUAL_PORT)
        )
    };
    let url =
        settings.base_url.clone().or_else(|| (settings.auto_serve == Some(false)).then(usual_url));
    let attach = url
        .map(|url| Endpoint::new(&url, &settings.username, settings.password.clone()))
        .transpose()?;
    let launch = match &attach {
        None => Some(launch(settings)?),
        Some(endpoint) if settings.auto_serve == Some(true) && endpoint.is_loopback() => {
            Some(Launch {
                hostname: endpoint
                    .url
                    .host_str()
                    .unwrap_or_default()
                    .trim_matches(['[', ']'])
                    .into(),
                port: endpoint.url.port_or_known_default(),
                password: endpoint.password.clone(),
                ..launch(settings)?
            })
        }
        Some(_) => None,
    };
    let mut host = Host::new(attach, launch, timeout);
    host.only_dialect = Dialect::only_allowed(&settings.backend)?;
    Ok(host)
}

/// It gets only the credentials declared with it.
fn declared_host(entry: &HostEntry, timeout: Duration) -> Result<Host> {
    let password =
        entry.password.clone().or_else(|| std::env::var(entry.password_env.as_ref()?).ok());
    let endpoint =
        Endpoint::new(&entry.url, entry.username.as_deref().unwrap_or("opencode"), password)?;
    let mut host = Host::new(Some(endpoint), None, timeout);
    host.remote |= entry.remote;
    Ok(host)
}
