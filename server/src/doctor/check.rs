//! One finding of the doctor.

use serde::Serialize;

use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// ocmcp works without it, less well.
    Warning,
    Failed,
}

#[derive(Serialize)]
pub struct Check {
    pub name: String,
    pub status: Health,
    pub detail: String,
    pub fix: Option<String>,
}

impl Check {
    pub(super) fn required(name: impl Into<String>, found: Result<String>) -> Self {
        match found {
            Ok(detail) => Self { name: name.into(), status: Health::Ok, detail, fix: None },
            Err(Error { message, next, .. }) => {
                Self { name: name.into(), status: Health::Failed, detail: message, fix: Some(next) }
            }
        }
    }
}
