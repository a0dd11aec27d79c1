//! `.agents/ocmcp.json`: what a project declares for every delegation. It can loosen nothing.

use std::{io::ErrorKind, path::Path};

use serde::Deserialize;

use crate::{
    error::{Code, Result},
    files,
};

pub(super) const PROJECT_FILE: &str = ".agents/ocmcp.json";
const VERSION: u32 = 1;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ProjectFile {
    version: u32,
    pub verify_cmd: Option<String>,
    pub verify_timeout_seconds: Option<u64>,
    pub protected_paths: Vec<String>,
    pub setup_cmd: Option<String>,
}

impl ProjectFile {
    pub fn read(project: &Path) -> Result<Self> {
        let path = project.join(PROJECT_FILE);
        let read = match std::fs::read_to_string(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Self::default());
            }
            read => read.map_err(|error| error.to_string()),
        };
        let file =
            read.and_then(|text| files::parse_json::<Option<Self>>(&text)).and_then(|file| {
                let file = file.unwrap_or_default();
                if file.version > VERSION {
                    Err("it is for a newer ocmcp".into())
                } else if file.verify_timeout_seconds == Some(0) {
                    Err("`verifyTimeoutSeconds` must be at least 1".into())
                } else {
                    Ok(file)
                }
            });
        let invalid = |why| {
            Code::InvalidSetting
                .error(format!("{}: {why}.", path.display()))
                .next("Correct that file.")
        };
        let mut file = file.map_err(invalid)?;
        // A blank command would pass as a check.
        file.verify_cmd = file.verify_cmd.filter(|command| !command.trim().is_empty());
        Ok(file)
    }
}
