//! The `opencode_` tools of guarded delegation.

use super::{
    prelude::*,
    waiting::{report_or_state, seconds_left, wait_for},
};
use crate::{
    delegation::{
        Brief, Briefing, Policy, Status,
        choice::{Chooser, alternatives},
    },
    error::Error,
    opencode::{
        Site,
        records::Session,
        shaping::{object, text},
    },
};

impl args::Policy {
    fn over(&self, file: Policy) -> Policy {
        Policy {
            retries_per_model: self.retries_per_model.unwrap_or(file.retries_per_model),
            timeout_ms: self.timeout_ms.unwrap_or(file.timeout_ms),
            idle_timeout_ms: self.idle_timeout_ms.unwrap_or(file.idle_timeout_ms),
            adaptive_extension_ms: self.adaptive_extension_ms.unwrap_or(file.adaptive_extension_ms),
            max_adaptive_extensions: self
                .max_adaptive_extensions
                .unwrap_or(file.max_adaptive_extensions),
            max_heal_retries: self.max_heal_retries.unwrap_or(file.max_heal_retries),
            ..file
        }
    }
}

#[handler]
async fn opencode_delegate(call: &Call, args: args::OpencodeDelegate) -> Result<Reply> {
    let (begun, delegator) = (std::time::Instant::now(), call.app.delegator().await?);
    call.progress.send_replace("reaching OpenCode".into());
    let session = args.session_id.as_deref();
    let (site, current) =
        match session.map(|id| delegator.isolated_project(id)).transpose()?.flatten() {
            Some(project) => (call.site(Some(&project), None).await?, None),
            None => {
                let site = call.site(args.directory.as_deref(), session).await?;
                let record: Option<Session> = match session {
                    Some(session_id) => site.fetch(routes::SessionGet { session_id }).await?,
                    None => None,
                };
                (site, record.and_then(|record| record.model))
            }
        };
    let (chooser, racers) =
        (Chooser::open(&site, &call.app.settings).await?, args.models.unwrap_or_default());
    let models = match (&racers[..], args.model_override.as_deref()) {
        ([], named) => chooser.line_up(named, current).await,
        (_, None) => chooser.racers(&racers).await,
        (_, Some(_)) => {
            Err(Code::InvalidArgument.error("Give `models` or `modelOverride`, not both."))
        }
    };
    let brief = Brief {
        models: match models {
            Err(error) if error.code == Code::ModelUnavailable => {
                return Ok(unavailable(&chooser, args.model_override.as_deref(), error).await);
            }
            other => other?,
        },
        notes: notes_for(call, &site, &args.brief, args.policy.use_memory).await,
        text: args.brief,
        files: args.context_files,
        read_only: args.read_only,
        allowed_paths: args.allowed_paths,
        verify: args.verify_cmd,
        isolated: args.isolation == args::OpencodeDelegateIsolation::Worktree,
        session: args.session_id,
        keeps_contract: true,
        races: !racers.is_empty(),
        unattended: args.policy.unattended == Some(true) || !racers.is_empty(),
        policy: args.policy.over(chooser.file.execution),
        ..Brief::default()
    };
    let id = delegator.start(site.clone(), brief).await?;
    if call.takes_tasks {
        return Ok(Reply::Task(delegator.jobs.get(&id).await?.into()));
    }
    let job = wait_for(call, id, seconds_left(args.timeout_seconds, begun)).await?;
    Ok(report_or_state(&job))
}

#[handler]
async fn opencode_continue(call: &Call, args: args::OpencodeContinue) -> Result<Reply> {
    let follow_up = args::OpencodeDelegate {
        brief: args.delta_brief,
        session_id: Some(args.session_id),
        directory: args.directory,
        verify_cmd: args.verify_cmd,
        model_override: args.model_override,
        timeout_seconds: args.timeout_seconds,
        policy: args.policy,
        allowed_paths: Vec::new(),
        context_files: Vec::new(),
        read_only: false,
        isolation: args::OpencodeDelegateIsolation::None,
        models: None,
    };
    opencode_delegate(call, follow_up).await
}

pub async fn notes_for(call: &Call, site: &Site, task: &str, is_wanted: bool) -> Briefing {
    match site
        .local_folder()
        .filter(|_| is_wanted && call.app.surface.allows("search_memory").is_ok())
    {
        Some(folder) => call.app.briefing(folder, task).await,
        None => Briefing::default(),
    }
}

async fn unavailable(chooser: &Chooser<'_>, named: Option<&str>, error: Error) -> Reply {
    Reply::Json(json!({
        "status": Status::ModelUnavailable,
        "valid": false,
        "requestedModel": named.or(chooser.file.default_model()),
        "availableRecommendedModels": alternatives(chooser.site, &[]).await,
        "configPath": chooser.file.path,
        "message": error.message,
        "actionRequired": error.next,
    }))
}

#[handler]
async fn opencode_undo(call: &Call, args: args::OpencodeUndo) -> Result<Reply> {
    let undone = call.app.delegator().await?.undo(&args.job_id).await?;
    Ok(Reply::Json(object(vec![
        ("directory", json!(undone.root)),
        ("restored", json!(undone.restored)),
        ("removed", json!(undone.removed)),
        ("copiesIn", json!(undone.copies)),
    ])))
}

#[handler]
async fn opencode_models(call: &Call, args: args::OpencodeModels) -> Result<Reply> {
    use args::OpencodeModelsAction as Action;
    let site = call.site(args.directory.as_deref(), None).await?;
    let chooser = Chooser::open(&site, &call.app.settings).await?;
    let (key, value, shown_as) = match (args.action, &args.model, args.trigger_mode) {
        (Action::List | Action::Refresh, None, None) => return overview(&site, &chooser, args.action == Action::Refresh).await,
        (Action::SetMode, None, Some(mode)) => ("triggerMode", text(&json!(mode)), "triggerMode"),
        (Action::SetDefault, Some(name), None) => match chooser.named(name).await {
            Err(error) if error.code == Code::ModelUnavailable => return Ok(unavailable(&chooser, Some(name), error).await),
            other => ("defaultModel", other?.to_string(), "newModel"),
        },
        _ => return Err(Code::InvalidArgument.error("set_default takes `model`, set_mode takes `triggerMode`, and the other actions take neither.")),
    };
    chooser.file.set(key, &value)?;
    Ok(Reply::Json(
        json!({ "status": "CONFIG_UPDATED", shown_as: value, "configPath": chooser.file.path }),
    ))
}

async fn overview(site: &Site, chooser: &Chooser<'_>, refresh: bool) -> Result<Reply> {
    if refresh {
        site.forget_cached(routes::ModelList).await;
    }
    let (default, file) = (chooser.default_name().await, &chooser.file);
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
