//! Checks everything that ocmcp depends on, and says how to fix what fails.

mod check;
#[cfg(feature = "memory")]
mod memory;

use std::sync::Arc;

pub use check::{Check, Health};
use serde::Serialize;

use crate::{
    app::App,
    error::{Code, Result},
    opencode::{Site, records::Model, shaping::text},
    routing::{self, Client, Purpose, models::Models},
    settings::Sources,
    spec::{SETTINGS, routes},
};

#[derive(Serialize)]
pub struct ShownSetting {
    pub key: &'static str,
    pub value: String,
    pub source: String,
}

pub async fn checks(app: &Arc<App>, directory: Option<&str>) -> Vec<Check> {
    let site = app.routing.site(Purpose::Looking, &Client::default(), directory, None).await;
    let mut checks =
        vec![Check::required("OpenCode", async { version(&site.clone()?).await }.await)];
    if let Ok(site) = &site {
        checks.push(Check::required("Providers", providers(site).await));
        checks.push(Check::required("Default model", default_model(app, site).await));
        checks.extend(sandbox(app, directory).await);
    }
    for workspace in
        app.routing.workspaces().into_iter().filter(|workspace| workspace.name != routing::DEFAULT)
    {
        let found = async {
            version(
                &app.routing
                    .site(Purpose::Looking, &Client::default(), Some(&workspace.name), None)
                    .await?,
            )
            .await
        };
        checks.push(Check::required(format!("Workspace {}", workspace.name), found.await));
    }
    checks
        .push(Check::required("Job store", app.jobs().await.map(|jobs| jobs.table.store.place())));
    checks.push(Check::required(
        "Snapshots",
        async { app.engine().await?.snapshot_place().await }.await,
    ));
    #[cfg(feature = "memory")]
    checks.extend(memory::checks(app).await);
    checks
}

async fn version(site: &Site) -> Result<String> {
    let version = text(&site.call(routes::HostHealth).await?["version"]);
    let place = match site.host.launch.as_ref().filter(|_| site.is_ours()) {
        Some(launch) => format!("started from {}", launch.executable()?.display()),
        None => format!("at {}", site.url()),
    };
    Ok(format!("{version}, {place}, in {}", site.directory()))
}

async fn providers(site: &Site) -> Result<String> {
    let models: Vec<Model> = site.fetch(routes::ModelList).await?;
    let providers: std::collections::BTreeSet<&str> =
        models.iter().map(|model| model.choice.provider.as_str()).collect();
    if providers.is_empty() {
        return Err(Code::ProviderAuth.error("OpenCode has no provider signed in."));
    }
    Ok(format!("{}; {} models", Vec::from_iter(providers).join(", "), models.len()))
}

async fn default_model(app: &App, site: &Site) -> Result<String> {
    let default = Models::for_delegation(site, &app.settings).await?.checked_default().await?;
    Ok(default.map_or("left to OpenCode".into(), |model| model.to_string()))
}

/// `None` if the job store cannot be used, which has a check of its own.
async fn sandbox(app: &App, directory: Option<&str>) -> Option<Check> {
    let confinement = app.engine().await.ok()?.confinement().await;
    let site = match app.routing.site(Purpose::Guarded, &Client::default(), directory, None).await {
        Ok(site) => site,
        Err(error) => return Some(Check::required("Sandbox", Err(error))),
    };
    let fix = match confinement.mechanism() {
        _ if confinement.is_off() => {
            Some("Unset OCMCP_SANDBOX. Until then a worker's shell can do whatever you can.")
        }
        None => Some(
            "Use a system that allows user namespaces or Landlock, or accept the risk with OCMCP_SANDBOX=off.",
        ),
        Some(_) if !site.is_supervised() => Some(
            "Unset OPENCODE_BASE_URL, so that ocmcp starts an OpenCode of its own. Until then that host's formatters and plugins run unconfined on a worker's files.",
        ),
        Some(_) => None,
    };
    let status = if fix.is_some() { Health::Warning } else { Health::Ok };
    let details = confinement.details().map(|details| format!(" {details}")).unwrap_or_default();
    Some(Check {
        name: "Sandbox".into(),
        status,
        detail: format!("{}.{details}", confinement.describe(&site)),
        fix: fix.map(Into::into),
    })
}

/// Every setting that has a value, without its secrets.
pub fn settings(sources: &Sources) -> Vec<ShownSetting> {
    let show = |setting: &crate::spec::Setting| {
        let (value, source) = sources.find(setting)?;
        // A URL can hold a password, with or without its scheme.
        let value = match value
            .rsplit_once('@')
            .filter(|_| setting.key.ends_with("_url") || value.contains("://"))
        {
            _ if setting.flag.is_none() => "(set)".into(),
            Some((_, host)) => format!("(credentials)@{host}"),
            None => value,
        };
        Some(ShownSetting { key: setting.key, value, source })
    };
    SETTINGS.iter().filter_map(show).collect()
}
