//! The one place where a model's name is resolved, among the models that the host has now.

use std::time::Duration;

use super::{lists::find_refreshing, models_file::ModelsFile};
use crate::{
    error::{Code, Result, excerpt, nearest},
    opencode::{
        Site,
        records::{Model, ModelChoice},
    },
    settings::Settings,
    spec::routes,
};

const MOST_ALTERNATIVES: usize = 12;

/// A model as callers name it: any part may be missing, and `id` may be an alias or `provider/model`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Wanted<'a> {
    pub provider: Option<&'a str>,
    pub id: Option<&'a str>,
    pub variant: Option<&'a str>,
}

/// A stored name is never matched in part: when a free model goes, a paid one may be named much like it.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Typed,
    Stored,
}

pub struct Models<'a> {
    site: &'a Site,
    settings: &'a Settings,
    pub file: ModelsFile,
    /// The file's default and fallbacks, and the wish for a free model, are for delegations alone.
    is_for_delegation: bool,
}

impl<'a> Wanted<'a> {
    pub fn named(name: &'a str) -> Self {
        Self { id: Some(name), ..Self::default() }
    }

    pub fn names_a_model(&self) -> bool {
        self.provider.is_some() || self.id.is_some()
    }
}

impl<'a> Models<'a> {
    pub async fn for_delegation(site: &'a Site, settings: &'a Settings) -> Result<Self> {
        let file = ModelsFile::read(site.local_folder())?;
        let lifetime = Duration::from_secs(file.execution.model_cache_ttl_seconds);
        site.forget_cached_every(lifetime, routes::ModelList).await;
        Ok(Self { site, settings, file, is_for_delegation: true })
    }

    /// Only the file's aliases matter here, so it is read only when there is a name to look up.
    pub fn for_prompt(site: &'a Site, settings: &'a Settings, wanted: Wanted) -> Result<Self> {
        let has_name = wanted.id.is_some() || settings.default_model.is_some();
        let file =
            if has_name { ModelsFile::read(site.local_folder())? } else { ModelsFile::default() };
        Ok(Self { site, settings, file, is_for_delegation: false })
    }

    /// The caller's choice, else the session's, else the user's default. `None` leaves it to the host.
    pub async fn choose(
        &self,
        wanted: Wanted<'_>,
        current: Option<&ModelChoice>,
    ) -> Result<Option<ModelChoice>> {
        let preferred = current.map(|current| current.provider.as_str());
        if wanted.names_a_model() {
            // The plain tools take an id, so a mistyped one must not run another model.
            let source = if self.is_for_delegation { Source::Typed } else { Source::Stored };
            return self.find(wanted, source, preferred).await.map(Some);
        }
        let model = match current {
            // A plain prompt leaves it to the host to say that the session's model has gone.
            Some(current) if !self.is_for_delegation => Some(current.clone()),
            Some(current) => {
                let found = self.stored(&current.to_string(), None).await?;
                Some(ModelChoice { variant: current.variant.clone(), ..found })
            }
            None => self.default().await?,
        };
        if wanted.variant.is_none() {
            return Ok(model);
        }
        let name = self.or_hosts_own(model).await?.ok_or_else(|| {
            Code::InvalidArgument
                .error("`variant` needs a model, since OpenCode has no default model set.")
        })?;
        self.stored(&name, wanted.variant).await.map(Some)
    }

    /// The model to start with, then the listed fallbacks that exist. A named model has no fallbacks.
    pub async fn line_up(
        &self,
        wanted: Wanted<'_>,
        current: Option<&ModelChoice>,
    ) -> Result<Vec<ModelChoice>> {
        let mut models = Vec::from_iter(self.choose(wanted, current).await?);
        if wanted.names_a_model() || self.file.fallbacks.is_empty() {
            return Ok(models);
        }
        if models.is_empty()
            && let Some(name) = self.or_hosts_own(None).await?
        {
            models.push(self.stored(&name, None).await?);
        }
        for name in &self.file.fallbacks {
            let is_new = |model: &ModelChoice| {
                models.iter().all(|known| known.to_string() != model.to_string())
            };
            let fallback = self.stored(name, None).await.ok().filter(is_new);
            models.extend(fallback);
        }
        Ok(models)
    }

    pub async fn named(&self, name: &str) -> Result<ModelChoice> {
        self.find(Wanted::named(name), Source::Typed, None).await
    }

    /// The model that a task gets unless it names one, also where the host chooses it.
    pub async fn default_name(&self) -> Result<Option<String>> {
        self.or_hosts_own(self.default().await?).await
    }

    /// The same, as one of the models that the host has now.
    pub async fn checked_default(&self) -> Result<Option<ModelChoice>> {
        match self.default_name().await? {
            Some(name) => self.stored(&name, None).await.map(Some),
            None => Ok(None),
        }
    }

    async fn default(&self) -> Result<Option<ModelChoice>> {
        if let Some(name) = self.file.default_model().filter(|_| self.is_for_delegation) {
            return self.stored(name, None).await.map(Some);
        }
        let Settings { default_provider, default_model, prefer_free_model, .. } = self.settings;
        let set = Wanted {
            provider: default_provider.as_deref(),
            id: default_model.as_deref(),
            variant: None,
        };
        if set.names_a_model() {
            return self.find(set, Source::Stored, None).await.map(Some);
        }
        if !(self.is_for_delegation && *prefer_free_model) {
            return Ok(None);
        }
        let free = recommended(self.site).await?.into_iter().find(Model::is_free);
        free.map(|model| Some(model.choice)).ok_or_else(|| {
            Code::ModelUnavailable
                .error("OpenCode has no free model.")
                .next("Name a model, or set OPENCODE_MCP_MODEL.")
        })
    }

    async fn or_hosts_own(&self, model: Option<ModelChoice>) -> Result<Option<String>> {
        match model {
            Some(model) => Ok(Some(model.to_string())),
            None => self.site.fetch(routes::ModelDefault).await,
        }
    }

    async fn stored(&self, name: &str, variant: Option<&str>) -> Result<ModelChoice> {
        self.find(Wanted { variant, ..Wanted::named(name) }, Source::Stored, None).await
    }

    async fn find(
        &self,
        wanted: Wanted<'_>,
        source: Source,
        preferred: Option<&str>,
    ) -> Result<ModelChoice> {
        let alias =
            wanted.id.filter(|_| wanted.provider.is_none()).and_then(|id| self.file.alias(id));
        let (wanted, source) = match alias {
            Some(_) => (Wanted { id: alias, ..wanted }, Source::Stored),
            None => (wanted, source),
        };
        let preferred = preferred.or(self.settings.default_provider.as_deref());
        let search = |models: Vec<Model>| pick(&models, wanted, source, preferred);
        find_refreshing(self.site, || routes::ModelList, search).await
    }
}

fn pick(
    models: &[Model],
    wanted: Wanted,
    source: Source,
    preferred: Option<&str>,
) -> Result<ModelChoice> {
    let name = wanted.id.unwrap_or_default().trim().to_lowercase();
    let full = |model: &Model| model.choice.to_string().to_lowercase();
    let has_id = |model: &Model| wanted.id.is_none() || model.choice.id.to_lowercase() == name;
    let may_be_part = source == Source::Typed && wanted.provider.is_none() && !name.contains('/');
    let holds_name = |model: &Model| may_be_part && full(model).contains(&name);
    // The first of these tests that any model passes decides.
    let tests: [&dyn Fn(&Model) -> bool; 5] = [
        &|model| full(model) == name,
        &|model| has_id(model) && Some(model.choice.provider.as_str()) == preferred,
        &has_id,
        &|model| holds_name(model) && model.is_free(),
        &holds_name,
    ];
    let offered = models.iter().filter(|model| {
        wanted.provider.is_none_or(|provider| provider.eq_ignore_ascii_case(&model.choice.provider))
    });
    let mut passing =
        tests.iter().map(|test| offered.clone().filter(|model| test(model)).collect::<Vec<_>>());
    let written = [wanted.provider, wanted.id].into_iter().flatten().collect::<Vec<_>>().join("/");
    let name_of = |model: &Model| model.choice.to_string();
    match &passing.find(|found| !found.is_empty()).unwrap_or_default()[..] {
        [only] => with_variant(only, wanted.variant),
        [] => Err(Code::ModelUnavailable.error(format!(
            "OpenCode has no model `{}`. Available: {}.",
            excerpt(&written),
            nearest(&written, models.iter().map(name_of), 8)
        ))),
        // Models differ in price, so we do not guess.
        several => {
            let known = nearest(&written, several.iter().map(|model| name_of(model)), 8);
            Err(Code::InvalidArgument
                .error(format!("`{written}` could be any of: {known}."))
                .next("Name one of them in full."))
        }
    }
}

fn with_variant(model: &Model, variant: Option<&str>) -> Result<ModelChoice> {
    match variant.filter(|variant| *variant != "default") {
        Some(variant) if !model.variants.iter().any(|known| known == variant) => {
            Err(Code::InvalidArgument.error(format!(
                "{} has no variant `{}`. Its variants: {}.",
                model.choice,
                excerpt(variant),
                nearest(variant, &model.variants, 8)
            )))
        }
        variant => Ok(ModelChoice { variant: variant.map(Into::into), ..model.choice.clone() }),
    }
}

/// Models that can use tools, the free and then the cheapest first.
pub async fn recommended(site: &Site) -> Result<Vec<Model>> {
    let mut models: Vec<Model> = site.fetch(routes::ModelList).await?;
    models.retain(|model| model.tools != Some(false));
    // A price of zero may only mean that none was configured.
    models.sort_by_key(|model| {
        let price = (model.cost.output.unwrap_or(f64::MAX) * 1e6) as u64;
        (!model.is_free(), !model.is_called_free(), price)
    });
    Ok(models)
}

/// What to offer in place of models that failed.
pub async fn alternatives(site: &Site, failed: &[&str]) -> Vec<String> {
    let models = recommended(site).await.unwrap_or_default();
    let names = models.into_iter().map(|model| model.choice.to_string());
    names.filter(|name| !failed.contains(&name.as_str())).take(MOST_ALTERNATIVES).collect()
}

#[test]
fn a_name_finds_the_one_model_that_it_can_mean() {
    use Source::*;
    let models = ["a/big", "b/big", "a/big-free", "a/small", "b/a/small", "b/tiny"].map(|name| {
        let (provider, id) = name.split_once('/').unwrap();
        let model = serde_json::json!({ "providerID": provider, "id": id, "cost": {}, "variants": ["high"] });
        serde_json::from_value::<Model>(model).unwrap()
    });
    for (provider, id, source, preferred, expected) in [
        (None, " A/Small ", Stored, Some("b"), Ok("a/small")),
        (Some("b"), "a/small", Stored, None, Ok("b/a/small")),
        (None, "big", Typed, Some("b"), Ok("b/big")),
        (None, "big", Typed, None, Err(Code::InvalidArgument)),
        (None, "bi", Typed, None, Ok("a/big-free")),
        (None, "tin", Typed, None, Ok("b/tiny")),
        (None, "tin", Stored, None, Err(Code::ModelUnavailable)),
        (Some("b"), "tin", Typed, None, Err(Code::ModelUnavailable)),
        (Some("a"), "tiny", Typed, None, Err(Code::ModelUnavailable)),
    ] {
        let found = pick(&models, Wanted { provider, ..Wanted::named(id) }, source, preferred);
        let found = found.map(|model| model.to_string()).map_err(|error| error.code);
        assert_eq!(found, expected.map(String::from), "{id}");
    }
}
