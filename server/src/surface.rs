//! Which tools are listed and which can be called, from the profile and the user's restrictions.

use crate::{
    error::{Code, Result, excerpt, nearest},
    settings::Settings,
    spec::{Effect, INSTRUCTIONS, Profile, TOOLS, Tool},
};

/// Any result may be cut, so this is always listed.
const READ_MORE: &str = "read_more";
/// With this listed, every tool that no restriction rules out can be called.
const CALL_TOOL: &str = "call_tool";

pub struct Surface {
    pub listed: Vec<&'static Tool>,
    pub callable: Vec<&'static Tool>,
    allowed: Vec<&'static Tool>,
    pub is_read_only: bool,
    profile: &'static Profile,
}

impl Surface {
    pub fn new(profile: &'static Profile, settings: &Settings) -> Result<Self> {
        let (added, excluded) =
            (select(settings.toolsets.as_deref())?, select(settings.exclude.as_deref())?);
        let is_allowed = |tool: &&Tool| {
            let is_excluded = excluded.iter().any(|other| {
                tool.alias_of.unwrap_or(tool.name) == other.alias_of.unwrap_or(other.name)
            });
            !is_excluded
                && (!settings.read_only || matches!(tool.effect, Effect::Read | Effect::Inherited))
        };
        let of_profile =
            if added.is_empty() || settings.profile.is_some() { profile.tools } else { &[] };
        let mut listed: Vec<&Tool> = Vec::new();
        for tool in of_profile
            .iter()
            .filter_map(|name| find(name))
            .chain(added)
            .chain(find(READ_MORE))
            .filter(is_allowed)
        {
            if listed.iter().all(|known| known.name != tool.name) {
                listed.push(tool);
            }
        }
        let reaches_all = listed.iter().any(|tool| tool.name == CALL_TOOL);
        let allowed: Vec<&Tool> = TOOLS.iter().filter(is_allowed).collect();
        let callable = if reaches_all { allowed.clone() } else { listed.clone() };
        Ok(Self { listed, callable, allowed, is_read_only: settings.read_only, profile })
    }

    pub fn lists(&self, name: &str) -> bool {
        self.listed.iter().any(|tool| tool.name == name)
    }

    pub fn callable(&self, name: &str) -> Result<&'static Tool> {
        self.among(&self.callable, name)
    }

    /// The tool, unless a restriction rules it out.
    pub fn allows(&self, name: &str) -> Result<&'static Tool> {
        self.among(&self.allowed, name)
    }

    fn among(&self, tools: &[&'static Tool], name: &str) -> Result<&'static Tool> {
        tools.iter().copied().find(|tool| tool.name == name).ok_or_else(|| match find(name) {
            Some(_) => Code::ToolDisabled
                .error(format!("The tool `{name}` is turned off in this server's settings.")),
            None => {
                let known = nearest(name, self.callable.iter().map(|tool| tool.name), 3);
                Code::UnknownTool.error(format!(
                    "There is no tool `{}`. The nearest are: {known}.",
                    excerpt(name)
                ))
            }
        })
    }

    /// In JSON.
    pub fn default_for(&self, tool: &Tool, param: &str) -> Option<&'static str> {
        self.profile
            .defaults
            .iter()
            .find(|(name, of, _)| *name == tool.name && *of == param)
            .map(|(.., json)| *json)
    }

    /// The tool's input schema, with the profile's defaults.
    pub fn schema(&self, tool: &Tool) -> serde_json::Value {
        let mut schema = crate::opencode::shaping::literal(tool.schema);
        for (name, property) in schema["properties"].as_object_mut().into_iter().flatten() {
            if let Some(default) = self.default_for(tool, name) {
                property["default"] = crate::opencode::shaping::literal(default);
            }
        }
        schema
    }

    pub fn instructions(&self) -> String {
        INSTRUCTIONS
            .iter()
            .filter(|line| line.needs.iter().all(|name| self.lists(name)))
            .map(|line| line.text)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

pub fn find(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

/// The tools that these names of tools and toolsets stand for.
fn select(names: Option<&[String]>) -> Result<Vec<&'static Tool>> {
    let mut selected = Vec::new();
    for name in names.unwrap_or_default() {
        let before = selected.len();
        selected.extend(TOOLS.iter().filter(|tool| {
            name.eq_ignore_ascii_case(tool.name) || name.eq_ignore_ascii_case(tool.toolset)
        }));
        if selected.len() == before {
            let known = nearest(name, TOOLS.iter().flat_map(|tool| [tool.name, tool.toolset]), 1);
            return Err(Code::InvalidSetting.error(format!(
                "There is no tool or toolset `{name}`; the nearest is `{known}`."
            )));
        }
    }
    Ok(selected)
}
