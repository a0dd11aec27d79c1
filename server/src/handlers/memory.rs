//! The memory tools.

use std::{path::Path, time::Duration};

use ocmcp_memory::{
    EmbedderStatus, Found, Hit, IndexProgress, NewNote, Phase, Place, Project, Scope, Search,
    Within,
};
use tokio::time::Instant;

use super::prelude::*;
use crate::{
    error::excerpt,
    memory::{Memory, Refinement, require_project},
};

/// An unrelated query reaches this confidence by chance.
const WEAK_MATCH: f32 = 0.25;
const PROGRESS_EVERY: Duration = Duration::from_millis(500);

#[handler]
async fn learn_context(call: &Call, args: args::LearnContext) -> Result<Reply> {
    let folder = call.app.routing.folder(&call.client, args.directory.as_deref())?;
    let (memory, project) = warmed_up(call, &folder).await?;
    if args.scope != Some(args::LearnContextScope::Global) && args.replaces.is_none() {
        require_project(&project)?;
    }
    let note = NewNote {
        text: args.information,
        category: args.category,
        scope: args.scope.map(|scope| match scope {
            args::LearnContextScope::Project => Scope::Project,
            args::LearnContextScope::Global => Scope::Global,
        }),
        replaces: given(args.replaces),
    };
    let learned = memory.in_time(memory.store.learn(&project, note)).await?;
    let close =
        learned.close.iter().map(|note| json!({ "id": note.id, "text": excerpt(&note.passage) }));
    let close: Vec<Value> = close.collect();
    Ok(without_nulls(json!({
        "id": learned.id,
        "status": if learned.duplicate { "already_known" } else { "stored" },
        "category": learned.category,
        "chunks": learned.chunks,
        "replaced": learned.replaced,
        "close": (!close.is_empty()).then_some(&close),
        "next": (!close.is_empty()).then_some("If a close note is now outdated, remove it with forget_context."),
        "keywordOnly": learned.keyword_only,
    })))
}

#[handler]
async fn forget_context(call: &Call, args: args::ForgetContext) -> Result<Reply> {
    let folder = call.app.routing.folder(&call.client, args.directory.as_deref())?;
    let memory = call.app.memory()?;
    let project = memory.project(&folder).await?;
    let note = memory.in_time(memory.store.forget(Some(&project), &args.id)).await?;
    Ok(Reply::Json(json!({ "id": note.id, "status": "forgotten", "text": excerpt(&note.text) })))
}

#[handler]
async fn search_memory(call: &Call, args: args::SearchMemory) -> Result<Reply> {
    let folder = call.app.routing.folder(&call.client, args.directory.as_deref())?;
    let (memory, project) = warmed_up(call, &folder).await?;
    let search = Search {
        category: given(args.category),
        limit: args.limit as usize,
        within: match args.within {
            args::SearchMemoryWithin::All => Within::Everything,
            args::SearchMemoryWithin::Notes => Within::Notes,
            args::SearchMemoryWithin::Code => Within::Code,
        },
        ..Search::new(args.query)
    };
    Ok(Reply::Text(listing(&memory.in_time(memory.store.search(&project, search)).await?)))
}

#[handler]
async fn index_codebase(call: &Call, args: args::IndexCodebase) -> Result<Reply> {
    let folder = call.app.routing.folder(&call.client, args.directory.as_deref())?;
    let memory = call.app.memory()?;
    let project = memory.project_at(&folder, args.path.as_deref()).await?;
    let deadline = Instant::now() + Duration::from_secs_f64(args.timeout_seconds);
    let mut indexing = memory.index(&project).await?;
    loop {
        let step = deadline.saturating_duration_since(Instant::now()).min(PROGRESS_EVERY);
        let progress = indexing.wait(Phase::Completed, step).await?;
        if progress.phase == Phase::Completed || Instant::now() >= deadline {
            return Ok(index_report(&project, progress));
        }
        call.progress.send_replace(download_progress(memory).unwrap_or_else(|| {
            let (what, done, total) = progress.step();
            format!("{what}: {done} of {total}")
        }));
    }
}

#[handler]
async fn refine_prompt(call: &Call, args: args::RefinePrompt) -> Result<Reply> {
    let folder = call.app.routing.folder(&call.client, args.directory.as_deref())?;
    let (memory, project) = warmed_up(call, &folder).await?;
    let refinement = Refinement {
        prompt: &args.prompt,
        category: given(args.category_filter),
        max_tokens: args.max_tokens,
    };
    memory.refine(&project, &folder, refinement).await.map(Reply::Text)
}

#[handler]
async fn configure_context7(call: &Call, args: args::ConfigureContext7) -> Result<Reply> {
    let context7 = &call.app.memory()?.context7;
    context7.configure(|policy| {
        policy.is_enabled = args.enable;
        policy.is_hybrid = args.use_hybrid.unwrap_or(policy.is_hybrid);
        policy.threshold = args.threshold.unwrap_or(policy.threshold);
        if let Some(key) = args.api_key {
            policy.key = key.trim().to_owned();
        }
    });
    let policy = context7.policy();
    Ok(Reply::Json(json!({
        "enabled": policy.is_enabled,
        "hasApiKey": !policy.key.is_empty(),
        "useHybrid": policy.is_hybrid,
        "threshold": policy.threshold,
    })))
}

async fn warmed_up<'a>(call: &'a Call, folder: &Path) -> Result<(&'a Memory, Project)> {
    let memory = call.app.memory()?;
    let project = memory.project(folder).await?;
    let report = async {
        loop {
            tokio::time::sleep(PROGRESS_EVERY).await;
            if let Some(progress) = download_progress(memory) {
                call.progress.send_replace(progress);
            }
        }
    };
    tokio::select! {
        () = memory.warm_up(&project) => {}
        () = report => {}
    }
    Ok((memory, project))
}

fn download_progress(memory: &Memory) -> Option<String> {
    let EmbedderStatus::Downloading { bytes, total } = memory.store.embedder_status() else {
        return None;
    };
    Some(format!("downloading the embedding model: {}%", bytes * 100 / total))
}

/// Some models fill every optional parameter, with an empty string if need be.
fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

fn listing(found: &Found) -> String {
    let entry = |hit: &Hit| {
        let is_global = matches!(hit.place, Place::Note { scope: Scope::Global, .. });
        let scope = if is_global { " (global)" } else { "" };
        format!("[{}] {}{scope}\n{}", hit.category, hit.place, hit.text.trim_end())
    };
    let hits = if found.hits.is_empty() {
        "Nothing found. learn_context adds notes, and index_codebase adds the project's code."
            .into()
    } else {
        found.hits.iter().map(entry).collect::<Vec<_>>().join("\n---\n")
    };
    let hits = if !found.hits.is_empty() && found.confidence < WEAK_MATCH {
        format!("No close match; these are only the nearest.\n\n{hits}")
    } else {
        hits
    };
    match (&found.keyword_only, found.pending_vectors) {
        (Some(why), _) => format!("{hits}\n\nSearched by keyword only: {why}"),
        (None, 0) => hits,
        (None, pending) => {
            format!(
                "{hits}\n\n{pending} passages are found by keyword only until they have vectors."
            )
        }
    }
}

fn index_report(project: &Project, progress: IndexProgress) -> Reply {
    let next = match progress.phase {
        Phase::Reading => Some("Call again to wait on."),
        Phase::Embedding => {
            Some("Keyword search works already. Call again to wait for the vectors.")
        }
        Phase::Completed => None,
    };
    without_nulls(json!({
        "status": if next.is_some() { "running" } else { "completed" },
        "directory": dunce::simplified(project.root()).to_string_lossy(),
        "files": progress.files,
        "filesChanged": progress.files_changed,
        "filesRemoved": progress.files_removed,
        "filesSkipped": progress.files_skipped,
        "chunks": progress.chunks,
        "chunksEmbedded": progress.chunks_embedded,
        "keywordOnly": progress.keyword_only,
        "next": next,
    }))
}

fn without_nulls(mut result: Value) -> Reply {
    if let Some(fields) = result.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    Reply::Json(result)
}
