//! The two generations of OpenCode.

use crate::error::{Code, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dialect {
    V1,
    V2,
}

impl Dialect {
    /// The only dialect that the user's `OPENCODE_BACKEND` allows; none for `auto`.
    pub fn only_allowed(backend: &str) -> Result<Option<Self>> {
        match backend.to_lowercase().as_str() {
            "auto" => Ok(None),
            "v1" => Ok(Some(Self::V1)),
            "v2" => Ok(Some(Self::V2)),
            other => Err(Code::InvalidSetting
                .error(format!("OPENCODE_BACKEND is `{other}`, not auto, v1 or v2."))),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::V1 => "1.x",
            Self::V2 => "2.x",
        }
    }
}
