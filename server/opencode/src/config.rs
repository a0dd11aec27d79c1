//! Changing a host's config.

use serde_json::{Value, json};

use super::{
    Dialect, Site, secrets,
    shaping::{each, holds, object},
};
use crate::{
    error::{Code, Result},
    private, routes, stamps,
};

#[derive(Clone, Copy, PartialEq)]
pub enum ConfigScope {
    Project,
    Global,
}

impl Site {
    /// Gives the keys that were written, and what the host then has for them.
    pub async fn update_config(&self, given: &Value, scope: ConfigScope) -> Result<Value> {
        secrets::remember(given);
        let before = self.call(routes::ConfigRead).await?;
        let changes = secrets::changes(given, &before)?;
        let changed = each(&changes, &|key, _| key.clone());
        if !holds(&changes) {
            return Ok(json!({ "changed": changed }));
        }
        if self.dialect() == Dialect::V1 && !self.busy_sessions().await?.is_empty() {
            return Err(Code::SessionBusy
                .error("Reloading the config would abort the turns that run in this project."));
        }
        let file = match scope {
            ConfigScope::Project => self.write_project_config(changes.clone()).await?,
            ConfigScope::Global => {
                self.call(routes::ConfigWriteGlobal { changes: changes.clone() }).await?;
                self.call(routes::DirectoryRelease).await?;
                Value::Null
            }
        };
        // 2.x skips what it does not understand, so the caller must see what came of it.
        let after = self.call(routes::ConfigRead).await?;
        let mut now = secrets::mask(&after);
        if let Some(now) = now.as_object_mut() {
            now.retain(|key, _| changes.get(key).is_some() || after[key] != before[key]);
        }
        Ok(object(vec![("changed", changed), ("file", file), ("inEffect", now)]))
    }

    async fn write_project_config(&self, changes: Value) -> Result<Value> {
        let write =
            |dry_run| self.call(routes::ConfigWriteProject { changes: changes.clone(), dry_run });
        if self.dialect() == Dialect::V1 {
            self.check_config(write(true).await?["config"].clone()).await?;
        }
        let file = write(false).await?["file"].clone();
        self.call(routes::DirectoryRelease).await?;
        Ok(file)
    }

    /// Once 1.x has met an invalid config, it refuses that directory until it is restarted.
    async fn check_config(&self, config: Value) -> Result<()> {
        let scratch = std::env::temp_dir().join(format!("ocmcp-{}", stamps::random()));
        private::create_folder(&scratch).map_err(|error| {
            Code::StoreUnavailable
                .error(format!("{} cannot be created: {error}.", scratch.display()))
        })?;
        let checked = async {
            let site = Site::open(&self.host, &scratch.to_string_lossy()).await?;
            let checked = site.call(routes::ConfigCheck { config }).await;
            site.call(routes::DirectoryRelease).await.and(checked)
        };
        let checked = checked.await;
        _ = std::fs::remove_dir_all(&scratch);
        checked.map(drop)
    }
}
