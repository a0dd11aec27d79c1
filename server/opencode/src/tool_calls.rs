//! What the hosts' own tools can do, under the names of either dialect.

use super::records::ToolUse;
use crate::error::is_whole_excerpt;

/// Reading, searching and web research.
pub const READING: [&str; 8] =
    ["read", "grep", "glob", "list", "lsp", "webfetch", "websearch", "codesearch"];
pub const SUBAGENT_TOOLS: [&str; 2] = ["task", "subagent"];
const WITHOUT_FILES: [&str; 4] = ["question", "skill", "todoread", "todowrite"];
const FOR_ONE_FILE: [&str; 2] = ["edit", "write"];

/// What a call can have changed on disk.
pub enum Reach<'a> {
    Nothing,
    File(&'a str),
    Anything,
}

impl ToolUse {
    pub fn reach(&self) -> Reach<'_> {
        let name = &self.name.as_str();
        match self.target.as_deref() {
            _ if READING.contains(name) || WITHOUT_FILES.contains(name) => Reach::Nothing,
            Some(path) if cfg!(unix) && path.contains('\\') => Reach::Anything,
            Some(path) if FOR_ONE_FILE.contains(name) && is_whole_excerpt(path) => {
                Reach::File(path)
            }
            _ => Reach::Anything,
        }
    }
}
