//! Prompts, resources, profiles, instructions and settings as their specs describe them.

pub struct Prompt {
    pub name: &'static str,
    pub description: &'static str,
    pub arguments: &'static [PromptArgument],
    pub text: &'static [&'static str],
    pub needs: &'static [&'static str],
    /// Stands in for `text` when a tool in `needs` is turned off.
    pub otherwise: &'static [&'static str],
}

pub struct PromptArgument {
    pub name: &'static str,
    pub description: &'static str,
    pub required: bool,
}

pub struct Resource {
    pub uri: &'static str,
    pub name: &'static str,
    pub description: &'static str,
    pub tool: &'static str,
    /// A variable of the URI, and the tool's parameter for it.
    pub rename: &'static [(&'static str, &'static str)],
    pub is_text: bool,
}

pub struct Profile {
    pub name: &'static str,
    pub tools: &'static [&'static str],
    /// A tool, a parameter, and its default in JSON.
    pub defaults: &'static [(&'static str, &'static str, &'static str)],
    pub settings: &'static [(&'static str, &'static str)],
}

pub struct Instruction {
    pub needs: &'static [&'static str],
    pub text: &'static str,
}

pub struct Guidance {
    pub name: &'static str,
    pub kind: GuidanceKind,
    pub description: &'static str,
    pub needs: &'static [&'static str],
    pub text: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq)]
pub enum GuidanceKind {
    Command,
    Skill,
    Rule,
}

pub struct Setting {
    pub key: &'static str,
    pub flag: Option<&'static str>,
    pub env: &'static [&'static str],
    pub description: &'static str,
    pub default: Option<&'static str>,
    pub is_switch: bool,
    pub is_path: bool,
    pub keep_empty: bool,
}
