//! Finds a model or an agent among those that the host has now, before a turn is spent on a wrong name.

use serde::de::DeserializeOwned;

use crate::{
    error::{Code, Result, excerpt, nearest},
    opencode::{
        Site,
        records::{Agent, Model, ModelChoice},
        route::RouteCall,
    },
    settings::Settings,
    spec::routes,
};

/// A model as callers name it: any part may be missing, and `id` may be `provider/model`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Wanted<'a> {
    pub provider: Option<&'a str>,
    pub id: Option<&'a str>,
    pub variant: Option<&'a str>,
}

impl<'a> Wanted<'a> {
    pub fn by_default(settings: &'a Settings) -> Self {
        Self {
            provider: settings.default_provider.as_deref(),
            id: settings.default_model.as_deref(),
            variant: None,
        }
    }

    fn names_a_model(&self) -> bool {
        self.provider.is_some() || self.id.is_some()
    }
}

/// The caller's choice, else the session's, else the user's default. `None` leaves it to the host.
pub async fn choose_model(
    site: &Site,
    wanted: Wanted<'_>,
    current: Option<&ModelChoice>,
    default: Wanted<'_>,
) -> Result<Option<ModelChoice>> {
    let hosts_own;
    let wanted = match current {
        _ if wanted.names_a_model() => wanted,
        Some(current) if wanted.variant.is_none() => return Ok(Some(current.clone())),
        Some(current) => {
            Wanted { provider: Some(&current.provider), id: Some(&current.id), ..wanted }
        }
        None if default.names_a_model() => Wanted { variant: wanted.variant, ..default },
        None if wanted.variant.is_none() => return Ok(None),
        None => {
            hosts_own = site.call(routes::ModelDefault).await?;
            let id = hosts_own.as_str().ok_or_else(|| {
                Code::InvalidArgument
                    .error("`variant` needs `modelID`, since OpenCode has no default model set.")
            })?;
            Wanted { id: Some(id), ..wanted }
        }
    };
    let preferred = current.map(|current| current.provider.as_str()).or(default.provider);
    in_current(
        site,
        || routes::ModelList,
        |models: Vec<Model>| pick_model(&models, wanted, preferred),
    )
    .await
    .map(Some)
}

fn pick_model(
    models: &[Model],
    wanted: Wanted,
    preferred_provider: Option<&str>,
) -> Result<ModelChoice> {
    let fits = |model: &&Model| {
        wanted.provider.is_none_or(|provider| provider == model.choice.provider)
            && wanted.id.is_none_or(|id| id == model.choice.id || id == model.choice.to_string())
    };
    let found: Vec<&Model> = models.iter().filter(fits).collect();
    let written = [wanted.provider, wanted.id].into_iter().flatten().collect::<Vec<_>>().join("/");
    let exact = found.iter().find(|model| model.choice.to_string() == written);
    let preferred = found.iter().find(|model| {
        wanted.id.is_some() && Some(model.choice.provider.as_str()) == preferred_provider
    });
    let model = match (exact.or(preferred), &found[..]) {
        (Some(model), _) | (None, [model]) => model,
        (None, []) => {
            let known = nearest(&written, models.iter().map(|model| model.choice.to_string()), 8);
            return Err(Code::ModelUnavailable.error(format!(
                "OpenCode has no model `{}`. Available: {known}.",
                excerpt(&written)
            )));
        }
        // Models differ in price, so we do not guess.
        (None, several) => {
            let known = nearest(&written, several.iter().map(|model| model.choice.to_string()), 8);
            return Err(Code::InvalidArgument
                .error(format!("`{written}` could be any of: {known}."))
                .next("Name the provider and the model."));
        }
    };
    if let Some(variant) = wanted.variant.filter(|variant| {
        *variant != "default" && !model.variants.iter().any(|known| known == variant)
    }) {
        let known = nearest(variant, &model.variants, 8);
        return Err(Code::InvalidArgument.error(format!(
            "{} has no variant `{}`. Its variants: {known}.",
            model.choice,
            excerpt(variant)
        )));
    }
    Ok(ModelChoice {
        variant: wanted.variant.filter(|variant| *variant != "default").map(Into::into),
        ..model.choice.clone()
    })
}

/// The named agent, or the one that the host uses by default.
pub async fn find_agent(site: &Site, name: Option<&str>) -> Result<Agent> {
    let pick = |agents: Vec<Agent>| {
        let fits = |agent: &&Agent| {
            name.map_or(!agent.hidden && agent.mode != "subagent", |name| name == agent.name)
        };
        agents.iter().find(fits).cloned().ok_or_else(|| {
            let name = name.unwrap_or_default();
            let known = nearest(
                name,
                agents.iter().filter(|agent| !agent.hidden).map(|agent| &agent.name),
                10,
            );
            Code::AgentNotFound
                .error(format!("OpenCode has no agent `{}`. Available: {known}.", excerpt(name)))
        })
    };
    in_current(site, || routes::AgentList, pick).await
}

/// Searches a cached list, and the host's own before giving up: what is wanted may be new.
pub async fn in_current<C: RouteCall, L: DeserializeOwned, T>(
    site: &Site,
    list: impl Fn() -> C,
    search: impl Fn(L) -> Result<T>,
) -> Result<T> {
    if let Ok(found) = search(site.fetch(list()).await?) {
        return Ok(found);
    }
    site.forget_cached(list()).await;
    search(site.fetch(list()).await?)
}
