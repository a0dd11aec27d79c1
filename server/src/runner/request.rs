//! What a caller asks for, before any guard has looked at it.

use serde_json::Value;

use crate::{jobs::named::Name, opencode::turn::Prompt, routing::models::Wanted, task::Briefing};

#[derive(Default)]
pub struct Request<'a> {
    /// Without one, the task gets a new session.
    pub session: Option<&'a str>,
    pub title: Option<&'a str>,
    pub assignee: Assignee<'a>,
    pub prompt: Prompt,
    /// The id that the caller chose for the prompt.
    pub message_id: Option<String>,
    /// Without it, OpenCode runs the prompt as the user set it up.
    pub delegation: Option<Delegation>,
}

/// Who is to work on a prompt.
#[derive(Clone, Copy, Default)]
pub struct Assignee<'a> {
    pub model: Wanted<'a>,
    pub agent: Option<&'a str>,
}

/// A field that is `None` is left to the session's earlier terms, and then to the defaults.
#[derive(Default)]
pub struct Delegation {
    pub read_only: bool,
    pub allowed_paths: Vec<String>,
    pub protected_paths: Vec<String>,
    pub check: Option<String>,
    pub check_seconds: Option<u64>,
    pub in_copy: Option<bool>,
    pub holds: Option<bool>,
    pub network: Option<bool>,
    /// Whether the session's earlier terms hold too.
    pub keeps_terms: bool,
    /// `allowed_paths` add to an earlier scope even if that was the whole project.
    pub widens: bool,
    /// Whether the project's own default check and protected paths apply.
    pub takes_defaults: bool,
    pub racers: Vec<String>,
    pub unattended: bool,
    /// Fields of `Limits` that override the models file's.
    pub limits: Value,
    pub files: Vec<String>,
    /// MCP servers that the worker may use.
    pub servers: Vec<String>,
    pub notes: Briefing,
    pub name: Option<Name>,
}

const TITLE_BYTES: usize = 60;

impl Request<'_> {
    /// Without a title, OpenCode spends a model request on one.
    pub(super) fn title_or_first_line(&self) -> &str {
        let line = self.prompt.text.trim().lines().next().unwrap_or_default();
        self.title.unwrap_or(&line[..line.floor_char_boundary(TITLE_BYTES)])
    }
}
