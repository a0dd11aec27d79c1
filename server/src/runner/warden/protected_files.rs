//! The files that the user's OpenCode rules keep from a model, such as `.env`.

use std::path::{Path, PathBuf};

use ocmcp_base::walk::is_tool_folder;

use crate::{
    error::Result,
    opencode::{PathRules, Site, records::Agent},
    routing::lists::find_agent,
};

#[derive(Clone)]
pub struct ProtectedFiles {
    rules: PathRules,
    /// Rules that ask about every file single out none, and hiding all would leave nothing to work on.
    asks_for_all: bool,
}

impl ProtectedFiles {
    pub async fn of(site: &Site, agent: &Agent) -> Result<Self> {
        let (rules, any) = (site.read_rules(agent).await?, Path::new("any-file"));
        Ok(Self { asks_for_all: rules.protects(any) && !rules.denies(any), rules })
    }

    pub async fn of_default_agent(site: &Site) -> Result<Self> {
        Self::of(site, &find_agent(site, None).await?).await
    }

    /// `file` is absolute, or relative to the project.
    pub fn contains(&self, file: &Path) -> bool {
        if !self.asks_for_all {
            return self.rules.protects(file);
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        self.rules.denies(file) || name.ends_with(".env") || name.contains(".env.")
    }

    /// Those in a folder, at any depth. Tools' own folders are too large to search, and hold none of the user's.
    pub(super) fn below(&self, folder: &Path) -> Vec<PathBuf> {
        let (mut found, mut folders) = (Vec::new(), vec![folder.to_owned()]);
        while let Some(folder) = folders.pop() {
            if is_tool_folder(&folder) {
                continue;
            }
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                match entry.path() {
                    path if entry.file_type().is_ok_and(|kind| kind.is_dir()) => folders.push(path),
                    path if self.contains(&path) => found.push(path),
                    _ => {}
                }
            }
        }
        found
    }
}
