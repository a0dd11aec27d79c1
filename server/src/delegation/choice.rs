//! Chooses a delegation's models from those that the host has now.

use std::time::Duration;

use super::models_file::ModelsFile;
use crate::{
    error::{Code, Result, excerpt},
    opencode::{
        Site,
        records::{Model, ModelChoice},
    },
    routing::models::{Wanted, choose_model, in_current},
    settings::Settings,
    spec::routes,
};

const MOST_ALTERNATIVES: usize = 12;
const MOST_RACERS: usize = 8;

/// Models that can use tools, the free and then the cheapest first.
pub async fn recommended(site: &Site) -> Result<Vec<Model>> {
    let mut models: Vec<Model> = site.fetch(routes::ModelList).await?;
    models.retain(|model| model.tools != Some(false));
    // A price of zero may only mean that none was configured.
    let rank = |model: &Model| {
        (
            !model.is_free(),
            !model.is_called_free(),
            (model.cost.output.unwrap_or(f64::MAX) * 1e6) as u64,
        )
    };
    models.sort_by_key(rank);
    Ok(models)
}

/// What to offer in place of models that failed.
pub async fn alternatives(site: &Site, failed: &[&str]) -> Vec<String> {
    let names = recommended(site)
        .await
        .unwrap_or_default()
        .into_iter()
        .map(|model| model.choice.to_string());
    names.filter(|name| !failed.contains(&name.as_str())).take(MOST_ALTERNATIVES).collect()
}

pub struct Chooser<'a> {
    pub site: &'a Site,
    pub settings: &'a Settings,
    pub file: ModelsFile,
}

impl<'a> Chooser<'a> {
    pub async fn open(site: &'a Site, settings: &'a Settings) -> Result<Self> {
        let file = ModelsFile::read(site.local_folder())?;
        site.forget_cached_every(
            Duration::from_secs(file.execution.model_cache_ttl_seconds as u64),
            routes::ModelList,
        )
        .await;
        Ok(Self { site, settings, file })
    }

    /// A name that the caller typed: an alias, an id, or a part of one id.
    pub async fn named(&self, name: &str) -> Result<ModelChoice> {
        let alias = self.file.alias(name);
        self.find(alias.unwrap_or(name), alias.is_none() && !name.contains('/')).await
    }

    /// A stored name is never matched in part: when a free model goes, a paid one may be named much like it.
    async fn stored(&self, name: &str) -> Result<ModelChoice> {
        self.find(self.file.alias(name).unwrap_or(name), false).await
    }

    async fn find(&self, name: &str, in_part: bool) -> Result<ModelChoice> {
        let wanted = name.trim().to_lowercase();
        let search = |models: Vec<Model>| {
            let full = |model: &Model| model.choice.to_string().to_lowercase();
            let tests: [&dyn Fn(&Model) -> bool; 4] = [
                &|model| full(model) == wanted,
                &|model| model.choice.id.to_lowercase() == wanted,
                &|model| in_part && full(model).contains(&wanted) && model.is_free(),
                &|model| in_part && full(model).contains(&wanted),
            ];
            let mut found = tests
                .iter()
                .map(|test| models.iter().filter(|model| test(model)).collect::<Vec<_>>());
            match &found.find(|found| !found.is_empty()).unwrap_or_default()[..] {
                [only] => Ok(only.choice.clone()),
                [] => Err(Code::ModelUnavailable
                    .error(format!("OpenCode has no model `{}`.", excerpt(name)))),
                several => {
                    let names: Vec<String> = several
                        .iter()
                        .take(MOST_ALTERNATIVES)
                        .map(|model| model.choice.to_string())
                        .collect();
                    Err(Code::ModelUnavailable
                        .error(format!("`{name}` could be any of: {}.", names.join(", ")))
                        .next("Name one of them in full."))
                }
            }
        };
        in_current(self.site, || routes::ModelList, search).await
    }

    /// `None` leaves the choice to the host.
    pub async fn default(&self) -> Result<Option<ModelChoice>> {
        if let Some(name) = self.file.default_model() {
            return self.stored(name).await.map(Some);
        }
        let chosen =
            choose_model(self.site, Wanted::default(), None, Wanted::by_default(self.settings))
                .await?;
        if chosen.is_some() || !self.settings.prefer_free_model {
            return Ok(chosen);
        }
        let free = recommended(self.site)
            .await?
            .into_iter()
            .find(Model::is_free)
            .map(|model| Some(model.choice));
        free.ok_or_else(|| {
            Code::ModelUnavailable
                .error("OpenCode has no free model.")
                .next("Name a model, or set OPENCODE_MCP_MODEL.")
        })
    }

    /// The default's name, also where the host chooses it.
    pub async fn default_name(&self) -> Result<Option<String>> {
        match self.default().await? {
            Some(model) => Ok(Some(model.to_string())),
            None => self.site.fetch(routes::ModelDefault).await,
        }
    }

    /// The model to start with, then the listed fallbacks that exist. A named model has no fallbacks.
    pub async fn line_up(
        &self,
        named: Option<&str>,
        current: Option<ModelChoice>,
    ) -> Result<Vec<ModelChoice>> {
        let first = match (named, current) {
            (Some(name), _) => return Ok(vec![self.named(name).await?]),
            (None, Some(current)) => Some(ModelChoice {
                variant: current.variant.clone(),
                ..self.find(&current.to_string(), false).await?
            }),
            (None, None) => self.default().await?,
        };
        let first = match first {
            None if !self.file.fallbacks.is_empty() => match self.default_name().await? {
                Some(name) => Some(self.find(&name, false).await?),
                None => None,
            },
            first => first,
        };
        let mut models = Vec::from_iter(first);
        for name in &self.file.fallbacks {
            let is_new = |model: &ModelChoice| {
                models.iter().all(|known| known.to_string() != model.to_string())
            };
            let fallback = self.stored(name).await.ok().filter(is_new);
            models.extend(fallback);
        }
        Ok(models)
    }

    pub async fn racers(&self, names: &[String]) -> Result<Vec<ModelChoice>> {
        if names.len() > MOST_RACERS {
            return Err(Code::LimitExceeded.error(format!("`models` takes at most {MOST_RACERS}.")));
        }
        futures::future::try_join_all(names.iter().map(|name| self.named(name))).await
    }
}
