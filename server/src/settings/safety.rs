//! The settings that keep things from workers.

use std::path::PathBuf;

use ocmcp_sandbox::Mechanism;

use super::{file::ConfigFile, generated::Settings};
use crate::{
    error::{Code, Result},
    spec::SETTINGS,
};

#[derive(Clone, Copy, PartialEq)]
pub enum SandboxChoice {
    Best,
    Only(Mechanism),
    Off,
}

/// Where our own secrets are. No program that we start for a model gets them.
pub struct Secrets {
    pub variables: Vec<String>,
    pub files: Vec<PathBuf>,
}

impl Settings {
    pub fn sandbox_choice(&self) -> Result<SandboxChoice> {
        match self.sandbox.trim().to_lowercase().as_str() {
            "auto" | "on" | "true" => Ok(SandboxChoice::Best),
            "off" | "false" => Ok(SandboxChoice::Off),
            name => Mechanism::named(name).map(SandboxChoice::Only).ok_or_else(|| {
                let known = Mechanism::ALL.map(Mechanism::name).join(", ");
                Code::InvalidSetting
                    .error(format!("OCMCP_SANDBOX is `{name}`, not auto, off, {known}."))
            }),
        }
    }
}

impl Secrets {
    /// The variables of the settings that the specs call secret, and those that the config file names for its hosts.
    pub fn of(settings: &Settings, file: &ConfigFile) -> Self {
        let secret_settings = SETTINGS.iter().filter(|setting| setting.flag.is_none());
        let mut variables: Vec<String> =
            secret_settings.flat_map(|setting| setting.env).map(|name| (*name).into()).collect();
        variables.extend(file.hosts.values().filter_map(|host| host.password_env.clone()));
        // A URL can hold a password too.
        let urls = SETTINGS
            .iter()
            .filter(|setting| setting.key.ends_with("_url"))
            .flat_map(|setting| setting.env);
        variables.extend(
            urls.filter(|name| std::env::var(name).is_ok_and(|url| url.contains('@')))
                .map(|name| (*name).into()),
        );
        variables
            .retain(|name| !settings.sandbox_env.iter().flatten().any(|passed| passed == name));
        Self { variables, files: Vec::from_iter(std::path::absolute(&file.path)) }
    }
}
