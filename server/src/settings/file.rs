//! The user's config file: settings, and hosts and workspaces by name.

use std::{collections::BTreeMap, io::ErrorKind, path::PathBuf};

use etcetera::BaseStrategy;
use serde::Deserialize;

use super::user_folders;
use crate::{
    error::{Code, Result, nearest},
    spec::SETTINGS,
};

const VERSION: u32 = 1;

#[derive(Default)]
pub struct ConfigFile {
    pub path: PathBuf,
    pub settings: BTreeMap<String, String>,
    pub hosts: BTreeMap<String, HostEntry>,
    pub workspaces: BTreeMap<String, WorkspaceEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HostEntry {
    pub url: String,
    pub username: Option<String>,
    pub password: Option<String>,
    /// The variable that holds the password.
    pub password_env: Option<String>,
    /// Its files are not this machine's, although its URL is loopback, as through a tunnel.
    #[serde(default)]
    pub remote: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceEntry {
    pub directory: String,
    pub host: Option<String>,
}

#[derive(Deserialize)]
struct Written {
    version: Option<u32>,
    #[serde(default)]
    hosts: BTreeMap<String, HostEntry>,
    #[serde(default)]
    workspaces: BTreeMap<String, WorkspaceEntry>,
    #[serde(flatten)]
    settings: toml::Table,
}

impl ConfigFile {
    /// A file that the user named must exist; the usual one need not.
    pub fn read(named: Option<PathBuf>) -> Result<Self> {
        let usual =
            || user_folders().ok().map(|user| user.config_dir().join("ocmcp").join("config.toml"));
        let Some(path) = named.clone().or_else(usual) else { return Ok(Self::default()) };
        let invalid =
            |why: String| Code::InvalidSetting.error(format!("{}: {why}.", path.display()));
        let text = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound && named.is_none() => String::new(),
            other => other.map_err(|error| invalid(error.to_string()))?,
        };
        // The parser's own display quotes the line, which may hold a password.
        let written: Written = toml::from_str(&text).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            invalid(format!(
                "line {}: {}",
                before.split(|byte| *byte == b'\n').count(),
                error.message()
            ))
        })?;
        if written.version.is_some_and(|version| version > VERSION) {
            return Err(invalid("it is for a newer ocmcp".into()).next("Upgrade ocmcp."));
        }
        let keys = || SETTINGS.iter().map(|setting| setting.key).filter(|key| *key != "config");
        let mut settings = BTreeMap::new();
        for (key, value) in written.settings {
            if !keys().any(|known| known == key) {
                return Err(invalid(format!(
                    "there is no setting `{key}`; the nearest is `{}`",
                    nearest(&key, keys(), 1)
                )));
            }
            settings.insert(key, as_text(value));
        }
        Ok(Self { path, settings, hosts: written.hosts, workspaces: written.workspaces })
    }
}

fn as_text(value: toml::Value) -> String {
    match value {
        toml::Value::String(text) => text,
        toml::Value::Array(items) => items.into_iter().map(as_text).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}
