//! The user's own folders.

use std::path::PathBuf;

use etcetera::BaseStrategy;

use crate::error::{Code, Result};

/// XDG folders, also on macOS, where OpenCode keeps its own in them too.
pub fn user_folders() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy()
        .map_err(|_| Code::InvalidSetting.error("The home folder is unknown.").next("Set HOME."))
}

/// No shell stands between a client's config and us, so `~` arrives as typed.
pub fn expand_home(path: &str) -> PathBuf {
    let below_home =
        path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']));
    match (below_home, std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest.trim_start_matches(['/', '\\'])),
        _ => path.into(),
    }
}
