//! The environment in which we start a host, with the config that goes in it.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use reqwest::Url;
use serde_json::{Value, json};

use super::run_folder::{RunFolder, SHELL, SOCKET};
use crate::{files, path_rules::normalized};

const CONTENT: &str = "OPENCODE_CONFIG_CONTENT";
const FILE: &str = "OPENCODE_CONFIG";
/// Both dialects read the first. 2.x prefers the second.
const NO_PROJECT_CONFIG: [&str; 2] =
    ["OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_CONFIG_PROJECT_DISABLE"];
/// These would send OpenCode to another folder, or give it another password.
const MISLEADING: [&str; 2] = ["PWD", "OPENCODE_PASSWORD"];
/// 2.x applies each part of its config in a plugin, which a project could switch off.
const CONFIG_PLUGINS: [&str; 2] = ["opencode.config.agent", "opencode.config.snapshot"];
/// A host with any plugin first waits for 1.x's own package install. Offline, npm's retries take 70 s.
const NPM_RETRIES: &str = "npm_config_fetch_retries";
pub(super) const CONFIG_FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
pub(super) const SHELL_TIMEOUT_MS: u64 = 15 * 60 * 1000;

/// The variables as the user set them, less the withheld ones.
pub(crate) struct Environment {
    variables: BTreeMap<OsString, OsString>,
    /// The config file is not the user's usual one, but names servers for a worker.
    hands_over: bool,
}

type Variables = BTreeMap<OsString, OsString>;

impl Environment {
    pub fn new(added: &[(&'static str, OsString)], withheld: &[String]) -> Self {
        let mut variables: Variables = std::env::vars_os().collect();
        variables.extend(added.iter().map(|(name, value)| (name.into(), value.clone())));
        variables.retain(|name, _| {
            !MISLEADING.iter().any(|known| name == known)
                && !withheld.iter().any(|known| name == known.as_str())
        });
        Self { variables, hands_over: added.iter().any(|(name, _)| *name == FILE) }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(std::ffi::OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    pub(super) fn home(&self) -> PathBuf {
        self.get("HOME").map(Into::into).or_else(std::env::home_dir).unwrap_or_default()
    }

    pub(super) fn wants_project_config(&self) -> bool {
        let is_on = |value: &str| value == "1" || value.eq_ignore_ascii_case("true");
        !NO_PROJECT_CONFIG.iter().filter_map(|name| self.get(name)).any(is_on)
    }

    pub(super) fn content(&self) -> Result<Value, String> {
        object(self.get(CONTENT).unwrap_or("{}")).map_err(|why| format!("{CONTENT}: {why}"))
    }

    pub fn for_plain_host(&self, folder: &RunFolder) -> Result<Variables, String> {
        let mut content = self.content()?;
        let plugin = write_plugin(folder, include_str!("plain-plugin.js"))?;
        let (mut variables, withheld) = self.with_plugin();
        append(&mut content["plugin"], [json!([url(&plugin), { "withheld": withheld }])]);
        variables.insert(CONTENT.into(), content.to_string().into());
        Ok(variables)
    }

    pub fn for_supervised_host(&self, folder: &RunFolder) -> Result<Variables, String> {
        let (mut content, mut file) = (self.content()?, self.file()?);
        let plugin = write_plugin(folder, include_str!("plugin.js"))?;
        let (shell, socket) = (folder.join(SHELL), folder.join(SOCKET));

        // Of 2.x's policies the earliest document's win, and only this file comes before a project's.
        let mut plugins = self.users_plugins([&content, &file]);
        plugins.push(plugin.display().to_string());
        let servers = self.handed_over();
        let mut policies =
            json!([only("plugin.use", &plugins), only("mcp.use", &servers)].concat());
        append(&mut policies, file["policies"].as_array().cloned().unwrap_or_default());
        file["policies"] = policies;
        // Without this key 1.x would add it.
        file["$schema"] = json!("https://opencode.ai/config.json");
        if !servers.is_empty() {
            // Of other settings the last document's win, so no project can redefine these servers.
            content["mcp"] = file["mcp"].clone();
        }

        // Formatters and language servers would run a worker's config files outside the sandbox.
        for key in ["snapshot", "formatter", "lsp"] {
            content[key] = json!(false);
        }
        content["shell"] = json!(shell);
        // A project could have every session published.
        content["share"] = json!("disabled");
        let (mut variables, withheld) = self.with_plugin();
        let options = json!({ "socket": socket, "shell": shell, "withheld": withheld });
        append(&mut content["plugin"], [json!([url(&plugin), options])]);
        append(&mut content["plugins"], CONFIG_PLUGINS.map(Value::from));

        let file = folder.write("config.json", &file.to_string()).map_err(|why| why.to_string())?;
        let mut set = |name: &str, value: OsString| variables.insert(name.into(), value);
        set(CONTENT, content.to_string().into());
        set(FILE, file.into());
        set("OPENCODE_PURE", "0".into());
        set("OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS", SHELL_TIMEOUT_MS.to_string().into());
        if self.wants_project_config() {
            // 1.x has no policies, so it gets only what `project_config` hands it.
            set(NO_PROJECT_CONFIG[0], "1".into());
            set(NO_PROJECT_CONFIG[1], "0".into());
        }
        Ok(variables)
    }

    /// The variables of a host that loads a plugin of ours, and the names that it keeps from shells.
    fn with_plugin(&self) -> (Variables, Vec<&'static str>) {
        let (mut variables, mut withheld) =
            (self.variables.clone(), vec!["OPENCODE_SERVER_PASSWORD"]);
        if !variables.keys().any(|name| name.eq_ignore_ascii_case(NPM_RETRIES)) {
            variables.insert(NPM_RETRIES.into(), "0".into());
            withheld.push(NPM_RETRIES);
        }
        (variables, withheld)
    }

    /// The only MCP servers that a supervised host starts.
    pub(super) fn handed_over(&self) -> Vec<String> {
        let file = self.file().ok().filter(|_| self.hands_over);
        file.as_ref().map(crate::server_names).unwrap_or_default()
    }

    fn file(&self) -> Result<Value, String> {
        self.get(FILE).map_or(Ok(json!({})), |path| movable_config(Path::new(path)))
    }

    /// The plugins of the user's own config, as 2.x's policies name them.
    fn users_plugins(&self, configs: [&Value; 2]) -> Vec<String> {
        let usual = self.get("XDG_CONFIG_HOME").map_or(self.home().join(".config"), Into::into);
        let global = self.get("OPENCODE_CONFIG_DIR").map_or(usual.join("opencode"), Into::into);
        let folders = [global, self.home().join(".opencode")];
        let files = folders.iter().flat_map(|folder| CONFIG_FILES.map(|name| folder.join(name)));
        let in_files = files.filter_map(|file| movable_config(&file).ok());
        let named = in_files.chain(configs.map(Value::clone)).flat_map(|mut config| {
            plugin_targets(&mut config).map(|target| without_version(target)).collect::<Vec<_>>()
        });
        let found = folders.iter().map(|folder| format!("{}/plugin*", folder.display()));
        named.filter(|name| !name.contains('*')).chain(found).collect()
    }
}

pub(super) fn object(text: &str) -> Result<Value, String> {
    let value = if text.trim().is_empty() { json!({}) } else { files::parse_json(text)? };
    Some(value).filter(Value::is_object).ok_or_else(|| "it holds no object".into())
}

/// A config file whose relative paths are made absolute. A missing file is empty.
pub(super) fn movable_config(file: &Path) -> Result<Value, String> {
    let file = std::path::absolute(file).map_err(|why| why.to_string())?;
    let folder = file.parent().unwrap_or(&file);
    let mut config = match fs::read_to_string(&file) {
        Ok(text) => object(&text),
        Err(error) if file.is_file() => Err(error.to_string()),
        Err(_) => Ok(json!({})),
    }
    .map_err(|why| format!("{}: {why}", file.display()))?;
    fill_in(&mut config, "{file:", &|name| {
        let path = if name.starts_with("~/") { name.into() } else { folder.join(name) };
        format!("{{file:{}}}", path.display())
    });
    for target in plugin_targets(&mut config) {
        let path = match Url::parse(target).ok().and_then(|url| url.to_file_path().ok()) {
            None if target.starts_with('.') => Some(normalized(&folder.join(&target))),
            other => other,
        };
        if let Some(path) = path {
            *target = path.display().to_string();
        }
    }
    Ok(config)
}

/// Replaces each placeholder such as `{env:NAME}` in the config's texts.
pub(super) fn fill_in(config: &mut Value, opening: &str, value_of: &dyn Fn(&str) -> String) {
    match config {
        Value::String(text) => {
            let mut pieces = text.split(opening);
            let start = pieces.next().unwrap_or_default().to_owned();
            *text = pieces.fold(start, |done, piece| match piece.split_once('}') {
                Some((name, rest)) => done + &value_of(name) + rest,
                None => done + opening + piece,
            });
        }
        Value::Array(items) => items.iter_mut().for_each(|item| fill_in(item, opening, value_of)),
        Value::Object(map) => map.values_mut().for_each(|item| fill_in(item, opening, value_of)),
        _ => {}
    }
}

/// The path or package of each plugin that a config names, in the form of either dialect.
pub(super) fn plugin_targets(config: &mut Value) -> impl Iterator<Item = &mut String> {
    let fields = config.as_object_mut().into_iter().flatten();
    let lists = fields.filter(|(key, _)| ["plugin", "plugins"].contains(&key.as_str()));
    lists.filter_map(|(_, list)| list.as_array_mut()).flatten().filter_map(|entry| {
        let target = match entry {
            Value::Array(with_options) => with_options.first_mut()?,
            Value::Object(with_options) => with_options.get_mut("package")?,
            plain => plain,
        };
        if let Value::String(target) = target { Some(target) } else { None }
    })
}

fn without_version(target: &str) -> String {
    match target.rsplit_once('@') {
        Some((name, _)) if !name.is_empty() && !target.starts_with('/') => name.into(),
        _ => target.into(),
    }
}

fn only(action: &str, allowed: &[String]) -> Vec<Value> {
    let policy = |resource: &str, effect| json!({ "action": action, "resource": resource, "effect": effect });
    let allowances = allowed.iter().map(|resource| policy(resource, "allow"));
    [policy("*", "deny")].into_iter().chain(allowances).collect()
}

pub(super) fn append(list: &mut Value, more: impl IntoIterator<Item = Value>) {
    *list = list.as_array().into_iter().flatten().cloned().chain(more).collect();
}

/// Gives the plugin's folder, since 2.x takes no single file.
fn write_plugin(folder: &RunFolder, source: &str) -> Result<PathBuf, String> {
    let written = folder
        .write("plugin/package.json", r#"{ "type": "module", "main": "index.js" }"#)
        .and_then(|_| folder.write("plugin/index.js", source));
    written
        .map(|file| file.with_file_name("").components().collect())
        .map_err(|why| why.to_string())
}

fn url(path: &Path) -> String {
    Url::from_file_path(path).map(String::from).unwrap_or_default()
}
