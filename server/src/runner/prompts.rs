//! What a caller asks of a delegation, and what the worker is told.

use serde::Deserialize;

use super::{Plan, check::Verdict, named::Name};
use crate::opencode::{Site, records::ModelChoice};

#[derive(Default)]
pub struct Brief {
    pub text: String,
    pub title: Option<String>,
    pub files: Vec<String>,
    pub read_only: bool,
    pub allowed_paths: Vec<String>,
    pub verify: Option<String>,
    pub isolated: bool,
    /// The session to go on with.
    pub session: Option<String>,
    /// Whether that session's earlier restrictions hold too.
    pub keeps_contract: bool,
    pub name: Option<Name>,
    /// The first choice, then the fallbacks; in a race, all at once. Empty leaves the choice to the host.
    pub models: Vec<ModelChoice>,
    pub races: bool,
    /// MCP servers that a read-only worker may use.
    pub servers: Vec<String>,
    /// Nobody will answer the worker, so its requests are refused.
    pub unattended: bool,
    pub policy: Policy,
    pub notes: Briefing,
}

/// Notes from the project's memory.
#[derive(Debug, Default, PartialEq)]
pub struct Briefing {
    pub note_ids: Vec<String>,
    /// A block to add to the task. Empty without notes.
    pub text: String,
}

/// The `execution` section of the models file.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    pub retries_per_model: usize,
    pub timeout_ms: usize,
    pub idle_timeout_ms: usize,
    pub adaptive_extension_ms: usize,
    pub max_adaptive_extensions: usize,
    pub max_heal_retries: usize,
    pub model_cache_ttl_seconds: usize,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            retries_per_model: 3,
            timeout_ms: 300_000,
            idle_timeout_ms: 90_000,
            adaptive_extension_ms: 60_000,
            max_adaptive_extensions: 3,
            max_heal_retries: 2,
            model_cache_ttl_seconds: 900,
        }
    }
}

impl Plan {
    pub(super) fn first_prompt(&self, site: &Site) -> String {
        let mut rules = Vec::new();
        match &self.writing {
            None => rules.push("You can read and search, but change nothing.".to_owned()),
            Some(writing) => {
                rules.push("Do not commit, stage, stash or switch branches, and leave nothing running in the background.".into());
                if site.directory() != self.site.directory() {
                    rules.push(format!(
                        "You work in a copy of the project. Read any path under {} as under {}.",
                        self.site.directory(),
                        site.directory()
                    ));
                }
                if !writing.scope.entries().is_empty() {
                    rules.push(format!(
                        "Change only these paths: {}",
                        serde_json::json!(writing.scope.entries())
                    ));
                }
                rules.extend(self.contract.verify.iter().map(|command| {
                    format!("Afterwards this check must pass:\n{}", fenced(command))
                }));
            }
        }
        rules.extend(
            Some(format!("\n{}", self.brief.notes.text))
                .filter(|_| !self.brief.notes.note_ids.is_empty()),
        );
        let recap = self
            .contract
            .recap
            .iter()
            .map(|recap| format!("{recap}\n\nThe follow-up:\n\n"))
            .collect::<String>();
        format!("{recap}{}\n\n{}", self.brief.text, rules.join("\n"))
    }
}

pub(super) fn healing_prompt(verdict: &Verdict) -> String {
    let how = verdict
        .exit_code
        .map_or("did not finish".into(), |code| format!("failed with exit code {code}"));
    format!(
        "The check {how}. Fix the cause, within the same limits. Its output:\n{}",
        fenced(&verdict.output)
    )
}

/// A fence longer than any in the text, so that the text cannot end it.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
