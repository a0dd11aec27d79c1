//! The one error that callers see: a stable code, the cause, and the next step.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::advice;

const EXCERPT_BYTES: usize = 200;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    InvalidArgument,
    InvalidSetting,
    LimitExceeded,
    UnknownTool,
    ToolDisabled,
    UnsupportedCapability,
    OpencodeNotFound,
    HostStartFailed,
    HostUnreachable,
    HostAuthFailed,
    HostTimeout,
    HostError,
    HostLost,
    NotFound,
    CwdNotExists,
    WorkspaceNotRegistered,
    SessionNotFound,
    SessionBusy,
    JobNotFound,
    RequestNotPending,
    Conflict,
    GuardRefused,
    ModelUnavailable,
    AgentNotFound,
    ProviderAuth,
    ProviderError,
    QuotaExceeded,
    ToolRefused,
    TurnIncomplete,
    TimedOut,
    VerifyFailed,
    CheckChanged,
    ScopeBreached,
    WorkDiscarded,
    SandboxRefused,
    StoreUnavailable,
    Internal,
}

impl Code {
    fn usual_next_step(self) -> &'static str {
        match self {
            Self::InvalidArgument => "Correct the argument and call again.",
            Self::InvalidSetting => "Correct the setting and start ocmcp again.",
            Self::LimitExceeded => "Ask for less at a time.",
            Self::UnknownTool => advice::FIND_TOOLS,
            Self::ToolDisabled => {
                "Ask the user to change --profile, --toolsets, --exclude or --read-only."
            }
            Self::UnsupportedCapability => {
                "Do without it, or use the other major version of OpenCode."
            }
            Self::OpencodeNotFound => {
                "Install it with `npm install -g opencode-ai`, or set OPENCODE_BIN to its path."
            }
            Self::HostStartFailed => "Run `opencode serve` in a terminal to see why.",
            Self::HostUnreachable => {
                "Start `opencode serve` there, or unset OPENCODE_BASE_URL to let ocmcp start its own."
            }
            Self::HostAuthFailed => {
                "Set OPENCODE_SERVER_PASSWORD to the password that this OpenCode was started with."
            }
            Self::HostTimeout => "Try again, or raise OPENCODE_TIMEOUT_MS.",
            Self::HostError => "Check the arguments; OpenCode's own log has the details.",
            Self::HostLost | Self::TurnIncomplete | Self::TimedOut => {
                "Check what was changed, then continue the same session."
            }
            Self::NotFound => "Check the id or path.",
            Self::CwdNotExists => "Give the absolute path of an existing folder.",
            Self::WorkspaceNotRegistered => advice::LIST_WORKSPACES,
            Self::SessionNotFound => advice::LIST_SESSIONS,
            Self::SessionBusy => "Wait for the session's turn to end, or stop it.",
            Self::JobNotFound => advice::LIST_JOBS,
            Self::RequestNotPending => "Look at the job again for its current inputs.",
            Self::Conflict => "Look at the current state before trying again.",
            Self::GuardRefused => "Choose another path.",
            Self::ModelUnavailable => {
                "Choose one of the available models, or sign in with `opencode auth login`."
            }
            Self::AgentNotFound => "Choose one of the available agents.",
            Self::ProviderAuth => "Sign in to the provider with `opencode auth login`.",
            Self::ProviderError => "Try again, or choose another model.",
            Self::QuotaExceeded => "Choose another model, or wait for the quota.",
            Self::ToolRefused => "Continue the same session with another way to do it.",
            Self::VerifyFailed => advice::GO_ON_AFTER_CHECK,
            Self::ScopeBreached => advice::REVIEW_BREACH,
            Self::CheckChanged => advice::REVIEW_CHANGED_CHECK,
            Self::WorkDiscarded => advice::REVIEW_DISCARDED_WORK,
            Self::SandboxRefused => "Run `ocmcp doctor` to see what the sandbox offers here.",
            Self::StoreUnavailable => {
                "Check that its folder is writable and has room, or set OCMCP_STATE_DIR to another. If it is damaged, move it away to start an empty one."
            }
            Self::Internal => "This is a fault in ocmcp; please report it.",
        }
    }

    pub fn error(self, message: impl fmt::Display) -> Error {
        Error { code: self, message: message.to_string(), next: self.usual_next_step().into() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub next: String,
}

impl Error {
    pub fn next(self, step: impl Into<String>) -> Self {
        Self { next: step.into(), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.message, self.next)
    }
}

impl std::error::Error for Error {}

/// The known names most like a wrong one, best first, for an error's message.
pub fn nearest(
    wrong: &str,
    known: impl IntoIterator<Item = impl Into<String>>,
    count: usize,
) -> String {
    // Comparing two names takes time with the square of their length, so a huge one is cut first.
    let wrong = excerpt(wrong).to_lowercase();
    let likeness = |name: String| {
        let plain = name.to_lowercase();
        (strsim::jaro(&wrong, &plain) + f64::from(wrong.len() > 2 && plain.contains(&wrong)), name)
    };
    let mut names: Vec<(f64, String)> =
        known.into_iter().map(|name| likeness(name.into())).collect();
    names.sort_by(|a, b| b.0.total_cmp(&a.0));
    let names: Vec<String> = names.into_iter().take(count).map(|(_, name)| name).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

/// The first of many names, for a message.
pub fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 20;
    match names.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!("{} and {} more", shown.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

/// Enough of someone's text to recognise it in a message.
pub fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(EXCERPT_BYTES)]
}

/// Whether an excerpt is too short to have been cut.
pub fn is_whole_excerpt(text: &str) -> bool {
    text.len() + char::MAX_LEN_UTF8 <= EXCERPT_BYTES
}
