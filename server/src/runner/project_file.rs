//! `.agents/ocmcp.json`: what a project declares for every delegation. It can loosen nothing.

use std::{fmt::Display, io::ErrorKind, path::Path};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use crate::{
    error::{Code, Error, Result},
    files,
};

pub(super) const PROJECT_FILE: &str = ".agents/ocmcp.json";
const VERSION: u64 = 1;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ProjectFile {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    pub verify_cmd: Option<String>,
    pub verify_timeout_seconds: Option<u64>,
    pub protected_paths: Vec<String>,
    pub setup_cmd: Option<String>,
}

impl ProjectFile {
    pub fn read(project: &Path) -> Result<Self> {
        match std::fs::read_to_string(project.join(PROJECT_FILE)) {
            Ok(text) => Self::parse(&text).map_err(|why| Self::invalid(project, why)),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(Self::default())
            }
            Err(error) => Err(Self::invalid(project, error)),
        }
    }

    pub fn invalid(project: &Path, why: impl Display) -> Error {
        let (path, why) = (project.join(PROJECT_FILE), why.to_string());
        Code::InvalidSetting
            .error(format!("{}: {}.", path.display(), why.trim_end_matches('.')))
            .next("Correct that file.")
    }

    fn parse(text: &str) -> Result<Self, String> {
        // The version comes first, since a newer file may have fields that are unknown here.
        match files::parse_json::<Value>(text)? {
            Value::Null => return Ok(Self::default()),
            file if !file.is_object() => return Err("it must hold one JSON object".into()),
            file if file["version"].as_u64() > Some(VERSION) => {
                return Err("it is for a newer ocmcp".into());
            }
            _ => {}
        }
        let mut file: Self = files::parse_json(text)?;
        if file.verify_timeout_seconds == Some(0) {
            return Err("`verifyTimeoutSeconds` must be at least 1".into());
        }
        // A blank command would pass as a check.
        file.verify_cmd = file.verify_cmd.filter(|command| !command.trim().is_empty());
        Ok(file)
    }
}
