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
use super::project_limits::{files_read, is_markdown, may_be_shown};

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
/// The folders in `.opencode` whose Markdown files go to the model.
const TEXT_FOLDERS: [&str; 6] = ["agent", "agents", "mode", "modes", "skill", "skills"];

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

    /// Fails if it cannot be read, or would have the host run code or give away what is the user's.
    pub fn check(&self) -> Result<(), String> {
        let home = self.environment.home();
        let is_projects = |file: &PathBuf| {
            self.environment.wants_project_config()
                && !file.parent().is_some_and(|folder| home.starts_with(folder))
        };
        let shown = |file: &PathBuf, by: &Path| match self.root() {
            Some(root) if !may_be_shown(file, root) => Err(format!(
                "{} would send {} to the model, and that may hold keys or lies outside the project",
                by.display(),
                file.display()
            )),
            _ => Ok(()),
        };
        for file in self.files().filter(is_projects) {
            let config = movable_config(&file)?;
            let read = files_read(&config).map_err(|why| format!("{} {why}", file.display()))?;
            let instructions = config["instructions"].as_array().into_iter().flatten();
            let found = instructions.filter_map(Value::as_str).flat_map(|entry| self.found(entry));
            read.into_iter().chain(found).try_for_each(|read| shown(&read, &file))?;
        }
        // Any of these may be a link.
        let texts = INSTRUCTIONS.iter().flat_map(|name| self.found(name));
        let in_folders = self.config_folders().flat_map(|folder| {
            TEXT_FOLDERS.into_iter().flat_map(move |name| markdown_in(&folder.join(name)))
        });
        let mut texts = texts.chain(in_folders).filter(is_projects);
        // People link these to texts of their own, elsewhere.
        texts.try_for_each(|file| match is_markdown(&file) {
            true => Ok(()),
            false => shown(&file, Path::new("a link")),
        })
    }

    /// The repository, or else the session's directory.
    fn root(&self) -> Option<&Path> {
        let is_repository = self.folders.first().is_some_and(|top| top.parent().is_some());
        if is_repository { self.folders.first() } else { self.folders.last() }.copied()
    }

    fn found(&self, pattern: &str) -> Vec<PathBuf> {
        self.folders.iter().rev().flat_map(|folder| matching(folder, pattern)).collect()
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
        let project = self.root().filter(|folder| !home.starts_with(folder)).map(PathBuf::from);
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
            self.found(pattern).into_iter().map(|file| json!(file)).collect()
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

fn markdown_in(folder: &Path) -> Vec<PathBuf> {
    let walk = WalkBuilder::new(folder)
        .standard_filters(false)
        .follow_links(true)
        .sort_by_file_path(Path::cmp)
        .build();
    let files = walk.flatten().map(ignore::DirEntry::into_path);
    files.filter(|file| file.extension().is_some_and(|extension| extension == "md")).collect()
}

/// A config for each agent that is defined by a Markdown file.
fn agent_files(folder: &Path) -> Vec<Value> {
    let kinds = [("agent", "agent"), ("agents", "agent"), ("mode", "mode"), ("modes", "mode")];
    let mut configs = Vec::new();
    for (folder, key) in kinds.map(|(name, key)| (folder.join(name), key)) {
        for file in markdown_in(&folder) {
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
