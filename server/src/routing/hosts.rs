//! The pool of hosts: the default one, and those that the config file declares.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use crate::{
    error::{Code, Result, nearest},
    opencode::{Dialect, Endpoint, Host, Launch},
    settings::{ConfigFile, HostEntry, SandboxChoice, Secrets, Settings},
};

/// The name of the host, and of the workspace, that a call gets unless it names another.
pub const DEFAULT: &str = "default";
const OPENCODE_USUAL_PORT: u16 = 4096;

/// What a host is wanted for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// OpenCode as the user set it up.
    Plain,
    Guarded,
    /// Only to read lists, for which it is not worth starting a second OpenCode.
    Looking,
}

pub struct Hosts {
    named: BTreeMap<String, Arc<Host>>,
    /// The twin of a default host that we start ourselves, on which every session is guarded.
    supervised: Option<Arc<Host>>,
}

impl Hosts {
    pub(super) fn new(settings: &Settings, file: &ConfigFile, launch: &Launch) -> Result<Self> {
        let timeout = Duration::from_millis(settings.request_timeout_ms);
        let default = default_host(settings, launch, timeout)?;
        let supervised =
            guarded_launch(settings, launch)?.filter(|_| default.attach.is_none()).map(|launch| {
                let mut twin = Host::new(None, Some(launch), timeout);
                twin.only_dialect = default.only_dialect;
                twin.into()
            });
        let mut named = BTreeMap::from([(DEFAULT.to_owned(), default.into())]);
        for (name, entry) in &file.hosts {
            named.insert(name.clone(), declared_host(entry, timeout)?.into());
        }
        Ok(Self { named, supervised })
    }

    /// The host itself, or its supervised twin.
    pub fn for_purpose(&self, host: Arc<Host>, purpose: Purpose) -> Arc<Host> {
        // A user who chose a port expects OpenCode there.
        let is_expected =
            host.is_connected() || host.launch.as_ref().is_some_and(|launch| launch.port.is_some());
        let takes_twin =
            purpose == Purpose::Guarded || (purpose == Purpose::Looking && !is_expected);
        self.supervised.clone().filter(|_| takes_twin && host.attach.is_none()).unwrap_or(host)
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

/// `None` where guarded tasks run on the plain host.
pub(super) fn guarded_launch(settings: &Settings, launch: &Launch) -> Result<Option<Launch>> {
    Ok((cfg!(unix) && settings.sandbox_choice()? != SandboxChoice::Off)
        .then(|| launch.supervised()))
}

pub(super) fn launch(settings: &Settings, secrets: &Secrets) -> Result<Launch> {
    Ok(Launch {
        program: settings.opencode_bin.clone(),
        hostname: settings.opencode_hostname.clone(),
        port: settings.opencode_port,
        password: settings.password.clone(),
        env: Vec::new(),
        run_folders: settings.state_folder()?.join("hosts"),
        withheld: [&secrets.variables[..], &["MCP_MODE".into()]].concat(),
        is_supervised: false,
    })
}

fn default_host(settings: &Settings, usual: &Launch, timeout: Duration) -> Result<Host> {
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
        None => Some(usual.clone()),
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
                ..usual.clone()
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
