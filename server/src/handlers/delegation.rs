//! The `opencode_` tools of guarded delegation.

use std::time::Instant;

use super::{
    models::unavailable,
    prelude::*,
    waiting::{seconds_left, wait_for},
};
use crate::{
    jobs::Terms,
    opencode::{Site, shaping::object, turn::Prompt},
    routing::{Purpose, models::Wanted},
    runner::{Assignee, Delegation, Request, part_of_diff},
    task::{Briefing, Verdict},
};

impl args::Terms {
    /// What a first call and a follow-up have in common.
    fn delegation(self, policy: &args::Policy) -> Delegation {
        Delegation {
            check: self.verify_cmd.filter(|command| !command.trim().is_empty()),
            check_seconds: self.verify_timeout_seconds.map(|seconds| seconds as u64),
            protected_paths: self.protected_paths,
            holds: self.apply.map(|apply| !apply),
            network: self.network,
            keeps_terms: true,
            takes_defaults: true,
            unattended: policy.unattended == Some(true),
            limits: json!(policy),
            ..Delegation::default()
        }
    }
}

#[handler]
async fn opencode_delegate(call: &Call, args: args::OpencodeDelegate) -> Result<Reply> {
    let delegation = Delegation {
        read_only: args.read_only,
        allowed_paths: args.allowed_paths,
        in_copy: args
            .isolation
            .map(|isolation| isolation == args::OpencodeDelegateIsolation::Worktree),
        racers: args.models.unwrap_or_default(),
        files: args.context_files,
        ..args.terms.delegation(&args.policy)
    };
    let request =
        request(args.brief, args.session_id.as_deref(), args.model_override.as_deref(), delegation);
    delegate(call, args.directory.as_deref(), request, &args.policy, args.timeout_seconds).await
}

#[handler]
async fn opencode_continue(call: &Call, args: args::OpencodeContinue) -> Result<Reply> {
    let delegation = Delegation {
        allowed_paths: args.allowed_paths,
        widens: true,
        ..args.terms.delegation(&args.policy)
    };
    let request = request(
        args.delta_brief,
        Some(&args.session_id),
        args.model_override.as_deref(),
        delegation,
    );
    delegate(call, args.directory.as_deref(), request, &args.policy, args.timeout_seconds).await
}

pub fn request<'a>(
    text: String,
    session: Option<&'a str>,
    model: Option<&'a str>,
    delegation: Delegation,
) -> Request<'a> {
    Request {
        session,
        assignee: Assignee { model: Wanted { id: model, ..Wanted::default() }, agent: None },
        prompt: Prompt { text, ..Prompt::default() },
        delegation: Some(delegation),
        ..Request::default()
    }
}

async fn delegate(
    call: &Call,
    directory: Option<&str>,
    mut request: Request<'_>,
    policy: &args::Policy,
    seconds: f64,
) -> Result<Reply> {
    let (begun, engine) = (Instant::now(), call.app.engine().await?);
    call.progress.send_replace("reaching OpenCode".into());
    let terms = match request.session {
        Some(session) => Terms::of(&engine.jobs.table.store, session).await?,
        None => None,
    };
    let site = match terms.filter(|terms| terms.isolated) {
        Some(terms) => call.site_for(Purpose::Guarded, Some(&terms.directory), None).await?,
        None => call.site_for(Purpose::Guarded, directory, request.session).await?,
    };
    if let Some(delegation) = &mut request.delegation {
        delegation.notes = notes_for(call, &site, &request.prompt.text, policy.use_memory).await;
    }
    let named = request.assignee.model.id;
    match engine.start(site.clone(), &call.app.settings, request).await {
        Err(error) if error.code == Code::ModelUnavailable => {
            unavailable(call, &site, named, error).await
        }
        started => report_or_handle(call, started?, seconds_left(seconds, begun)).await,
    }
}

async fn report_or_handle(call: &Call, id: String, seconds: f64) -> Result<Reply> {
    if call.takes_tasks {
        return Ok(Reply::Task(call.app.jobs().await?.get(&id).await?.into()));
    }
    Ok(call.app.shape.for_delegator(&wait_for(call, id, seconds).await?).into())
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

#[handler]
async fn opencode_apply(call: &Call, args: args::OpencodeApply) -> Result<Reply> {
    let (begun, engine) = (Instant::now(), call.app.engine().await?);
    let held = engine.held(&args.job_id).await?;
    // Work that did not pass is landed on the caller's word, since its check would fail again.
    let has_passed = held.report.verdict == Some(Verdict::VerifiedPass);
    if held.contract.check.is_none() || !args.verify.unwrap_or(has_passed) {
        let id = engine.land_unchecked(held).await?;
        return report_or_handle(call, id, args.timeout_seconds).await;
    }
    let site = call.site_for(Purpose::Guarded, Some(&held.directory), None).await?;
    let id = engine.check_and_land(site, &call.app.settings, held).await?;
    report_or_handle(call, id, seconds_left(args.timeout_seconds, begun)).await
}

#[handler]
async fn opencode_diff(call: &Call, args: args::OpencodeDiff) -> Result<Reply> {
    let jobs = call.app.jobs().await?;
    let task = jobs.get(&args.job_id).await?;
    if !task.contract.is_guarded() {
        return Err(Code::NotFound
            .error("That job was no delegation, so its changes were not recorded.")
            .next("opencode_session_diff has what OpenCode recorded."));
    }
    if !task.has_ended() {
        return Err(Code::Conflict
            .error("That job has not ended.")
            .next("Call opencode_wait first."));
    }
    let Some(diff) = jobs.table.diff(&task.id).await?.filter(|diff| !diff.is_empty()) else {
        return Ok(Reply::Text("No file was changed.".into()));
    };
    let Some(file) = args.file else { return Ok(Reply::Text(diff)) };
    let inside =
        file.strip_prefix(&task.directory).and_then(|rest| rest.strip_prefix('/')).unwrap_or(&file);
    match part_of_diff(&diff, inside) {
        part if part.is_empty() => Err(Code::NotFound
            .error(format!("The job did not change `{}`.", crate::error::excerpt(&file)))
            .next(format!(
                "The nearest that it changed are: {}.",
                crate::error::nearest(inside, &task.report.touched, 8)
            ))),
        part => Ok(Reply::Text(part)),
    }
}

#[handler]
async fn opencode_undo(call: &Call, args: args::OpencodeUndo) -> Result<Reply> {
    let undone = call.app.engine().await?.undo(&args.job_id).await?;
    Ok(Reply::Json(object(vec![
        ("directory", json!(undone.root)),
        ("restored", json!(undone.restored)),
        ("removed", json!(undone.removed)),
        ("copiesIn", json!(undone.copies)),
    ])))
}
