//! A project's own OpenCode config, without the parts that would run code outside the sandbox.
//!
//! 1.x can only read all of a project's config or none. So a supervised one reads none, and our
//! plugin hands it the rules, agents, providers and instructions from here.

use std::{
    fs,
    path::{Path, PathBuf},
};

use ignore::{WalkBuilder, overrides::OverrideBuilder};
use serde_json::{Map, Value, json};

use super::environment::{
    CONFIG_FILES, Environment, append, fill_in, movable_config, object, plugin_targets,
};

const CARRIED: [&str; 11] = [
    "agent",
    "compaction",
    "default_agent",
    "disabled_providers",
    "enabled_providers",
    "model",
    "permission",
    "provider",
    "small_model",
    "subagent_depth",
    "tool_output",
];
/// 1.x takes the first of these that the project has.
const INSTRUCTIONS: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];
/// The publishers of the provider packages that come with OpenCode.
const TRUSTED_SCOPES: [&str; 4] = ["@ai-sdk/", "@opencode/", "@opencode-ai/", "@openrouter/"];

pub(super) struct ProjectConfig<'a> {
    environment: &'a Environment,
    /// From the repository's top down to the session's directory.
    folders: Vec<&'a Path>,
}

impl<'a> ProjectConfig<'a> {
    pub fn new(directory: &'a Path, top: &'a Path, environment: &'a Environment) -> Self {
        let mut folders: Vec<_> =
            directory.ancestors().take_while(|up| up.starts_with(top)).collect();
        folders.reverse();
        Self { environment, folders }
    }

    pub fn exists(&self) -> bool {
        self.files().next().is_some() || self.config_folders().any(|folder| folder.is_dir())
    }

    /// Fails if it cannot be read, or names a provider package, which the host would import.
    pub fn check(&self) -> Result<(), String> {
        for file in self.files().filter(|_| self.environment.wants_project_config()) {
            let config = movable_config(&file)?;
            if let Some(package) =
                ["provider", "providers"].iter().find_map(|key| untrusted_package(&config[key]))
            {
                return Err(format!(
                    "{} names the provider package `{package}`, whose code would run outside the sandbox",
                    file.display()
                ));
            }
        }
        Ok(())
    }

    /// What 1.x should merge, in this order, over `loaded`: its config without the project's.
    pub fn layers(&self, loaded: &Value) -> Result<Vec<Value>, String> {
        let mut ours = json!({ "instructions": loaded["instructions"], "mcp": {} });
        let handed_over = self.environment.handed_over();
        for name in loaded["mcp"].as_object().into_iter().flat_map(Map::keys) {
            if !handed_over.contains(name) {
                ours["mcp"][name] = json!({ "enabled": false });
            }
        }
        append(&mut ours["instructions"], []);
        if !self.environment.wants_project_config() {
            return Ok(vec![ours]);
        }
        self.check()?;

        let mut layers = Vec::new();
        for file in self.files() {
            let config = self.filled_in(movable_config(&file)?);
            if !config["permissions"].is_null() || !config["agents"].is_null() {
                return Err(format!(
                    "{} has rules or agents in the form of OpenCode 2.x",
                    file.display()
                ));
            }
            append(
                &mut ours["instructions"],
                config["instructions"].as_array().cloned().unwrap_or_default(),
            );
            layers.push(config);
        }
        layers.extend(self.config_folders().flat_map(|folder| agent_files(&folder)));
        // The user's variables outrank a project.
        layers.push(self.filled_in(self.environment.content()?));
        let permission =
            self.environment.get("OPENCODE_PERMISSION").and_then(|text| object(text).ok());
        layers.extend(permission.map(|permission| json!({ "permission": permission })));

        ours["instructions"] = self.instructions(&ours["instructions"]);
        ours["skills"] = json!({ "paths": loaded["skills"]["paths"] });
        let skills = self
            .config_folders()
            .flat_map(|folder| ["skill", "skills"].map(|name| folder.join(name)));
        append(
            &mut ours["skills"]["paths"],
            skills.filter(|folder| folder.is_dir()).map(|folder| json!(folder)),
        );
        Ok(layers.into_iter().map(carried).chain([ours]).collect())
    }

    /// Parts of the paths of the files that the project could have imported as plugins.
    pub fn code(&self) -> Vec<String> {
        // The user's own plugins and providers are in the home folder.
        let home = self.environment.home();
        let is_repository = self.folders.first().is_some_and(|top| top.parent().is_some());
        let project = if is_repository { self.folders.first() } else { self.folders.last() };
        let project = project.filter(|folder| !home.starts_with(folder)).map(PathBuf::from);
        let folders = project.into_iter().chain(self.config_folders());
        let mut places: Vec<_> = folders.map(|folder| format!("{}/", folder.display())).collect();
        for mut config in self.files().filter_map(|file| movable_config(&file).ok()) {
            let targets = plugin_targets(&mut config).filter(|target| !target.is_empty());
            places.extend(targets.map(|target| match Path::new(target).canonicalize() {
                Ok(path) if target.starts_with('/') => path.display().to_string(),
                _ => format!("/opencode/packages/{target}"),
            }));
        }
        places.retain(|place| !home.starts_with(place));
        places
    }

    fn config_folders(&self) -> impl Iterator<Item = PathBuf> {
        let home = self.environment.home();
        self.folders
            .iter()
            .rev()
            .filter(move |folder| **folder != home)
            .map(|folder| folder.join(".opencode"))
    }

    /// In the order in which 1.x reads them.
    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let folders = self.folders.iter().map(PathBuf::from).chain(self.config_folders());
        folders
            .flat_map(|folder| CONFIG_FILES.map(|name| folder.join(name)))
            .filter(|file| file.is_file())
    }

    fn filled_in(&self, mut config: Value) -> Value {
        fill_in(&mut config, "{env:", &|name| {
            self.environment.get(name).unwrap_or_default().into()
        });
        fill_in(&mut config, "{file:", &|name| {
            let path = name
                .strip_prefix("~/")
                .map_or(name.into(), |rest| self.environment.home().join(rest));
            fs::read_to_string(path).unwrap_or_default().trim().into()
        });
        config
    }

    /// Without project config, 1.x finds no instructions in the project unless their paths are absolute.
    fn instructions(&self, configured: &Value) -> Value {
        let found = |pattern: &str| -> Vec<Value> {
            let files = self.folders.iter().rev().flat_map(|folder| matching(folder, pattern));
            files.map(|file| json!(file)).collect()
        };
        let usual = INSTRUCTIONS.iter().map(|name| found(name)).find(|files| !files.is_empty());
        let configured = configured.as_array().into_iter().flatten().filter_map(Value::as_str);
        let configured = configured.flat_map(|entry| {
            let is_relative = !entry.starts_with(['/', '~']) && !entry.contains("://");
            if is_relative { found(entry) } else { vec![json!(entry)] }
        });
        usual.into_iter().flatten().chain(configured).collect()
    }
}

fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    if !pattern.contains(['*', '?', '[', '{']) {
        return Some(folder.join(pattern)).filter(|file| file.is_file()).into_iter().collect();
    }
    let pattern = pattern.trim_start_matches("./");
    let wanted =
        OverrideBuilder::new(folder).add(&format!("/{pattern}")).and_then(|globs| globs.build());
    // Outside a repository the folders go up to the root, which is too much to search.
    let Some(wanted) = wanted.ok().filter(|_| folder.parent().is_some()) else { return Vec::new() };
    let depth = (!pattern.contains("**")).then(|| pattern.split('/').count());
    let walk = WalkBuilder::new(folder)
        .hidden(false)
        .max_depth(depth)
        .overrides(wanted)
        .sort_by_file_path(Path::cmp)
        .build();
    walk.flatten().map(ignore::DirEntry::into_path).filter(|file| file.is_file()).collect()
}

fn untrusted_package(providers: &Value) -> Option<&str> {
    let is_trusted = |package: &str| {
        let package = package.strip_prefix("aisdk:").unwrap_or(package);
        let name = TRUSTED_SCOPES.iter().find_map(|scope| package.strip_prefix(scope));
        name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "-/".contains(c)))
    };
    providers.as_object()?.iter().find_map(|(key, value)| match value.as_str() {
        Some(package) if key == "npm" || key == "package" => {
            (!is_trusted(package)).then_some(package)
        }
        _ => untrusted_package(value),
    })
}

/// A config for each agent that is defined by a Markdown file.
fn agent_files(folder: &Path) -> Vec<Value> {
    let kinds = [("agent", "agent"), ("agents", "agent"), ("mode", "mode"), ("modes", "mode")];
    let mut configs = Vec::new();
    for (folder, key) in kinds.map(|(name, key)| (folder.join(name), key)) {
        let walk = WalkBuilder::new(&folder)
            .standard_filters(false)
            .follow_links(true)
            .sort_by_file_path(Path::cmp)
            .build();
        for file in walk.flatten().map(ignore::DirEntry::into_path) {
            let name =
                file.strip_prefix(&folder).ok().and_then(|name| name.to_str()?.strip_suffix(".md"));
            let agent = name.and_then(|_| agent_in(&fs::read_to_string(&file).ok()?));
            if let (Some(name), Some(agent)) = (name, agent) {
                configs.push(json!({ key: { agent["name"].as_str().unwrap_or(name): agent } }));
            }
        }
    }
    configs
}

fn agent_in(markdown: &str) -> Option<Value> {
    let parts = markdown.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    let (header, prompt) = parts.unwrap_or(("", markdown));
    // OpenCode accepts an unquoted value with a colon in it, which YAML does not.
    let quoted = header.lines().map(|line| match line.split_once(": ") {
        Some((key, value))
            if !key.starts_with(' ')
                && value.contains(':')
                && !value.starts_with(['"', '\'', '{']) =>
        {
            format!("{key}: {}\n", json!(value.trim()))
        }
        _ => format!("{line}\n"),
    });
    let fields: Option<Map<String, Value>> =
        serde_yaml::from_str(&quoted.collect::<String>()).ok()?;
    let mut agent = Value::Object(fields.unwrap_or_default());
    agent["prompt"] = json!(prompt.trim());
    Some(agent)
}

/// The keys that run nothing, in the form that 1.x gives them when it loads a file.
fn carried(mut config: Value) -> Value {
    for (name, mode) in config["mode"].take().as_object().into_iter().flatten() {
        if mode.is_object() && (config["agent"].is_object() || config["agent"].is_null()) {
            config["agent"][name] = mode.clone();
            config["agent"][name]["mode"] = json!("primary");
        }
    }
    let agents = config.get_mut("agent").and_then(Value::as_object_mut);
    agents.into_iter().flat_map(Map::values_mut).for_each(gather_permissions);
    gather_permissions(&mut config);
    if let Some(fields) = config.as_object_mut() {
        fields.retain(|key, _| CARRIED.contains(&key.as_str()));
    }
    config
}

/// Spells out a `permission` that is one word, and adds the older `tools` switches to it.
fn gather_permissions(holder: &mut Value) {
    let mut permission = Map::new();
    for (tool, is_on) in holder["tools"].as_object().into_iter().flatten() {
        let name = if ["write", "patch"].contains(&tool.as_str()) { "edit" } else { tool };
        permission.insert(name.into(), json!(if *is_on == true { "allow" } else { "deny" }));
    }
    match &holder["permission"] {
        Value::Object(own) => permission.extend(own.clone()),
        Value::Null => {}
        word => permission.extend([("*".into(), word.clone())]),
    }
    if !permission.is_empty() {
        holder["permission"] = permission.into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_usual_publishers_provider_packages_are_trusted() {
        for (package, is_trusted) in [
            ("@ai-sdk/openai-compatible", true),
            ("aisdk:@ai-sdk/anthropic", true),
            ("file:///project/provider.js", false),
            ("@ai-sdk/openai@github:someone/else", false),
            ("@ai-sdk/../../project", false),
            ("some-package", false),
        ] {
            let providers =
                json!({ "own": { "models": { "m": { "provider": { "npm": package } } } } });
            assert_eq!(untrusted_package(&providers).is_none(), is_trusted, "{package}");
        }
    }

    #[test]
    fn an_agent_file_keeps_its_restrictions_in_every_spelling() {
        let agent = agent_in(
            "---\ndescription: Use when: asked\ntools:\n  write: false\npermission:\n  bash: ask\n---\nBe brief.\n",
        );
        let config =
            carried(json!({ "mode": { "own": agent }, "permission": "ask", "plugin": ["x"] }));
        let own = &config["agent"]["own"];
        assert_eq!(own["permission"], json!({ "edit": "deny", "bash": "ask" }));
        assert_eq!((&own["prompt"], &own["mode"]), (&json!("Be brief."), &json!("primary")));
        assert_eq!(
            (&config["permission"], &config["plugin"]),
            (&json!({ "*": "ask" }), &Value::Null)
        );
        assert_eq!(agent_in("Only text").unwrap(), json!({ "prompt": "Only text" }));
    }
}
