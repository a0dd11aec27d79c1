//! Checks what is built on tools: prompts, resources, profiles and instructions; and settings.

use super::checker::{Checker, is_snake_case, is_word};
use crate::{
    Segment,
    format::{Effect, Instruction, Profile, Prompt, Resource, Setting},
    mistakes::Place,
};

impl Checker<'_> {
    pub(super) fn prompt(&mut self, at: &Place, _: &str, prompt: &Prompt) {
        self.wording(at, "text", &prompt.text, prompt);
        for tool in &prompt.needs {
            self.find(&at.key("needs"), "tool", tool, &self.spec.tools);
        }
        let go_together = prompt.needs.is_empty() == prompt.otherwise.is_empty();
        self.require(at, go_together, "`needs` and `otherwise` go together");
        if !prompt.otherwise.is_empty() {
            self.wording(at, "otherwise", &prompt.otherwise, prompt);
        }
    }

    fn wording(&mut self, at: &Place, key: &str, paragraphs: &[String], prompt: &Prompt) {
        let holes: Vec<&str> = paragraphs
            .iter()
            .flat_map(|paragraph| paragraph.split('{').skip(1))
            .filter_map(|after| {
                after.split_once('}').map(|(name, _)| name).filter(|name| is_word(name))
            })
            .collect();
        for hole in &holes {
            self.find(&at.key(key), "argument", hole, &prompt.arguments);
        }
        for name in prompt.arguments.keys().filter(|name| !holes.contains(&name.as_str())) {
            self.found.add(at, format!("`{name}` is dropped: the text has no `{{{name}}}`"));
        }
    }

    pub(super) fn resource(&mut self, at: &Place, uri: &str, resource: &Resource) {
        let path =
            uri.split_once("://").ok_or("expected a URI, as in `opencode://agents`".to_owned());
        let segments = path.and_then(|(_, path)| Segment::parse_all(path)).unwrap_or_else(|why| {
            self.found.add(at, why);
            Vec::new()
        });
        let Some(tool) = self.find(&at.key("tool"), "tool", &resource.tool, &self.spec.tools)
        else {
            return;
        };
        self.require(at, tool.effect == Effect::Read, "a resource's tool must only read");
        let params = self.spec.params(tool);
        let given: Vec<&str> = segments
            .iter()
            .filter_map(Segment::variable)
            .map(|name| resource.rename.get(name).map_or(name, String::as_str))
            .collect();
        for name in &given {
            self.find(at, "parameter", name, &params);
        }
        for (name, _) in
            params.iter().filter(|(name, param)| param.required && !given.contains(&name.as_str()))
        {
            self.found.add(at, format!("`{}` needs `{name}`", resource.tool));
        }
    }

    pub(super) fn profile(&mut self, at: &Place, _: &str, profile: &Profile) {
        let toolsets = self.spec.toolsets();
        for mention in
            profile.tools.iter().filter(|name| *name != "*" && !toolsets.contains(&name.as_str()))
        {
            self.find(&at.key("tools"), "tool", mention, &self.spec.tools);
        }
        for (tool, defaults) in &profile.defaults {
            let at = at.key("defaults").key(tool);
            let Some(tool) = self.find(&at, "tool", tool, &self.spec.tools) else { continue };
            let params = self.spec.params(tool);
            for (name, value) in defaults {
                if let Some(param) = self.find(&at, "parameter", name, &params) {
                    self.default_value(&at.key(name), param, value);
                }
            }
        }
        for key in profile.settings.keys() {
            self.find(&at.key("settings"), "setting", key, &self.spec.settings);
        }
    }

    pub(super) fn instruction(&mut self, at: &Place, _: &str, instruction: &Instruction) {
        for tool in &instruction.needs {
            self.find(&at.key("needs"), "tool", tool, &self.spec.tools);
        }
    }

    pub(super) fn setting(&mut self, at: &Place, key: &str, setting: &Setting) {
        self.require(at, is_snake_case(key), "a setting's name is in lower snake case");
        for variable in &setting.env {
            let owners =
                self.spec.settings.values().filter(|other| other.env.contains(variable)).count();
            self.require(at, owners == 1, format!("`{variable}` belongs to two settings"));
        }
    }
}
