//! The struct with a typed field for each entry of `spec/settings.yaml`.

use std::path::PathBuf;

use etcetera::BaseStrategy;

use super::{Sources, user_folders};
use crate::error::Result;

ocmcp_macros::settings!("../../../spec");

impl Settings {
    pub fn state_folder(&self) -> Result<PathBuf> {
        match &self.state_dir {
            Some(folder) => Ok(folder.clone()),
            None => user_folders()
                .map(|user| user.state_dir().unwrap_or_else(|| user.cache_dir()).join("ocmcp")),
        }
    }
}
