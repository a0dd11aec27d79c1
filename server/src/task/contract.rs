//! What a task is held to.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::opencode::records::ModelChoice;

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// A plain prompt, which OpenCode runs as the user set it up.
    #[default]
    Unguarded,
    Read,
    Write,
}

/// The default is a plain prompt's contract, which asks for nothing.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Contract {
    pub access: Access,
    pub allowed_paths: Vec<String>,
    pub protected_paths: Vec<String>,
    pub check: Option<String>,
    pub check_seconds: u64,
    /// The work is done in a copy of the project.
    pub in_copy: bool,
    /// Work that passes is held in place of being landed.
    pub holds: bool,
    pub network: bool,
    /// The first choice, then the fallbacks; in a race, all at once. Empty leaves the choice to the host.
    pub models: Vec<ModelChoice>,
    pub races: bool,
    /// Nobody will answer the worker, so its requests are refused.
    pub unattended: bool,
    pub limits: Option<Limits>,
}

impl Contract {
    pub fn is_guarded(&self) -> bool {
        self.access != Access::Unguarded
    }

    pub fn writes(&self) -> bool {
        self.access == Access::Write
    }
}

/// The `execution` section of the models file. A call can override each field under the same name.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Limits {
    pub retries_per_model: u32,
    pub max_heal_retries: u32,
    pub timeout_ms: u64,
    pub idle_timeout_ms: u64,
    pub adaptive_extension_ms: u64,
    pub max_adaptive_extensions: u32,
    pub model_cache_ttl_seconds: u64,
}

impl Default for Limits {
    /// A model may think for minutes without a word, and may run a ten-minute suite several times.
    fn default() -> Self {
        let minutes = |count: u64| Duration::from_mins(count).as_millis() as u64;
        Self {
            retries_per_model: 3,
            max_heal_retries: 2,
            timeout_ms: minutes(60),
            idle_timeout_ms: minutes(10),
            adaptive_extension_ms: minutes(1),
            max_adaptive_extensions: 3,
            model_cache_ttl_seconds: 900,
        }
    }
}

/// Notes from the project's memory.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Briefing {
    pub note_ids: Vec<String>,
    /// A block to add to the task. Empty without notes.
    pub text: String,
}
