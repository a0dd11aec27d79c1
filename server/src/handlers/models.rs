//! The models for delegation, and the project's choice among them.

use super::prelude::*;
use crate::{
    error::Error,
    opencode::{Site, shaping::text},
    routing::{
        Purpose,
        models::{Models, alternatives, recommended},
    },
    task::Verdict,
};

/// The answer to a call that named a model which the host does not have.
pub async fn unavailable(
    call: &Call,
    site: &Site,
    named: Option<&str>,
    error: Error,
) -> Result<Reply> {
    let file = Models::for_delegation(site, &call.app.settings).await?.file;
    Ok(Reply::Json(json!({
        "status": Verdict::ModelUnavailable,
        "valid": false,
        "requestedModel": named.or(file.default_model()),
        "availableRecommendedModels": alternatives(site, &[]).await,
        "configPath": file.path,
        "message": error.message,
        "actionRequired": error.next,
    })))
}

#[handler]
async fn opencode_models(call: &Call, args: args::OpencodeModels) -> Result<Reply> {
    use args::OpencodeModelsAction as Action;
    let site = call.site_for(Purpose::Looking, args.directory.as_deref(), None).await?;
    let models = Models::for_delegation(&site, &call.app.settings).await?;
    let (key, value, shown_as) = match (args.action, &args.model, args.trigger_mode) {
        (Action::List | Action::Refresh, None, None) => {
            return overview(&site, &models, args.action == Action::Refresh).await;
        }
        (Action::SetMode, None, Some(mode)) => ("triggerMode", text(&json!(mode)), "triggerMode"),
        (Action::SetDefault, Some(name), None) => match models.named(name).await {
            Err(error) if error.code == Code::ModelUnavailable => {
                return unavailable(call, &site, Some(name), error).await;
            }
            other => ("defaultModel", other?.to_string(), "newModel"),
        },
        _ => {
            let why = "set_default takes `model`, set_mode takes `triggerMode`, and the other actions take neither.";
            return Err(Code::InvalidArgument.error(why));
        }
    };
    models.file.set(key, &value)?;
    Ok(Reply::Json(
        json!({ "status": "CONFIG_UPDATED", shown_as: value, "configPath": models.file.path }),
    ))
}

async fn overview(site: &Site, models: &Models<'_>, refresh: bool) -> Result<Reply> {
    if refresh {
        site.forget_cached(routes::ModelList).await;
    }
    let (default, file) = (models.default_name().await, &models.file);
    let count = site.call(routes::ModelList).await?.as_array().map_or(0, Vec::len);
    let trouble = match &default {
        _ if count == 0 => Some(Code::ProviderAuth.error("OpenCode has no provider signed in.")),
        other => other.clone().err(),
    };
    Ok(Reply::Json(json!({
        "status": "OK",
        "defaultModel": default.as_ref().map_or(file.default_model(), Option::as_deref),
        "message": trouble.as_ref().map(ToString::to_string),
        "fallbacks": file.fallbacks,
        "aliases": file.aliases,
        "triggerMode": file.trigger_mode.as_deref().unwrap_or("slash_only"),
        "availableRecommendedModels": alternatives(site, &[]).await,
        "totalModelsCount": count,
        "configPath": file.path,
    })))
}

#[handler]
async fn models(call: &Call, args: args::Models) -> Result<Reply> {
    let site = call.site_for(Purpose::Looking, None, None).await?;
    let default = Models::for_delegation(&site, &call.app.settings).await?.default_name().await;
    let shown =
        recommended(&site).await?.into_iter().filter(|model| !args.free_only || model.is_free());
    let names: Vec<String> = shown.map(|model| model.choice.to_string()).collect();
    let error = default.as_ref().err().map(ToString::to_string);
    Ok(Reply::Json(
        json!({ "ok": true, "models": names, "default": default.unwrap_or_default(), "free_only": args.free_only, "error": error }),
    ))
}
