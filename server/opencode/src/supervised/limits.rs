//! What the owner of a guarded task says about its worker.

use std::path::{Path, PathBuf};

use crate::{records::Agent, rules::Rule};

/// Every refusal that a model reads starts with this.
pub const REFUSED: &str = crate::message_parts::OUR_REFUSAL;

/// A reviewer's edit fails as a tool that was not offered does. Its answer still stands.
pub(super) const ONLY_READS: &str = "This task only reads, so it has no tool that edits.";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Edit,
}

/// Decides for one session and its subagents. It is called on a blocking thread, and the model
/// reads its errors.
pub trait Supervisor: Send + Sync {
    /// Names the sandbox for a shell command. It is asked before the tool runs, and again by the shell.
    fn ticket(&self) -> Result<String, String>;
    /// The path to use in place of this absolute one, which may lead through links and may not exist.
    fn locate(&self, path: &Path, access: Access) -> Result<PathBuf, String>;
    /// As `locate`, for a worker that has a shell, and so a temporary folder of its own.
    fn locate_beside_shell(&self, path: &Path, access: Access) -> Result<PathBuf, String> {
        self.locate(path, access)
    }
    /// The command to run in place of the model's.
    fn command(&self, line: &str) -> String {
        line.into()
    }
    /// Whether a search must not show this file's lines.
    fn hides(&self, path: &Path) -> bool;
    /// A tool's result as the model may read it.
    fn mask(&self, text: &str) -> String;
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct WorkerLimits {
    /// Without these the worker may only read.
    pub edits: Option<Edits>,
    /// Only a supervised host gives one.
    pub shell: bool,
    pub network: bool,
    /// The MCP servers whose tools the worker may use.
    pub handed_over: Vec<String>,
    /// Nobody would answer a question.
    pub unattended: bool,
    /// Folders to read as if they were in the project, such as the original of a copy.
    pub readable_outside: Vec<PathBuf>,
    /// The folder that holds the shell's temporary one. The supervisor decides what is open in it.
    pub scratch: Option<PathBuf>,
    /// Rules that the session had before it was guarded. They count as the user's.
    pub inherited: Vec<Rule>,
}

/// Patterns are in OpenCode's wildcard, and also cover what is below them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Edits {
    /// The folder that the patterns are relative to.
    pub top: PathBuf,
    /// None stands for all of the session's directory.
    pub allowed: Vec<String>,
    pub denied: Vec<String>,
}

impl WorkerLimits {
    /// The agent with all of the user's rules for this session.
    pub(super) fn users_agent(&self, agent: &Agent) -> Agent {
        Agent { rules: [&agent.rules[..], &self.inherited].concat(), ..agent.clone() }
    }
}

pub(super) fn refusal(why: &str) -> String {
    if why == ONLY_READS { why.into() } else { format!("{REFUSED}: {why}") }
}
