//! Who sees a note.

use serde::Serialize;

pub(crate) const GLOBAL: &str = "global";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    Project,
    /// Seen from every project.
    Global,
}

impl Scope {
    pub(crate) fn of(stored: &str) -> Self {
        if stored == GLOBAL { Self::Global } else { Self::Project }
    }
}
