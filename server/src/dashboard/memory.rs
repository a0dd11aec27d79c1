//! Memory, as the page shows it: the notes of every project, and the index of the one it was started in.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    routing::{delete, get},
};
use ocmcp_memory::{Hit, Place, Project, Search};
use serde::Deserialize;
use serde_json::{Value, json};

use super::refusal::Answer;
use crate::{app::App, error::Result, memory::Memory, routing::Client};

const MOST_LISTED: usize = 100;
const MOST_HITS: usize = 20;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/api/memory", get(overview))
        .route("/api/memory/search", get(search))
        .route("/api/memory/notes/{id}", delete(forget))
}

async fn open(app: &App) -> Result<(&Memory, Project)> {
    app.surface.allows("search_memory")?;
    let memory = app.memory()?;
    Ok((memory, memory.project(&app.routing.folder(&Client::default(), None)?).await?))
}

async fn overview(State(app): State<Arc<App>>) -> Answer {
    let (memory, project) = open(&app).await?;
    let mut notes = memory.in_time(memory.store.notes(None)).await?;
    if !notes.is_empty() {
        memory.warm_up(&project).await;
    }
    notes.sort_by_key(|note| std::cmp::Reverse(note.created));
    notes.truncate(MOST_LISTED);
    let (stats, code) = tokio::try_join!(
        memory.in_time(memory.store.note_stats()),
        memory.in_time(memory.store.code_stats(&project))
    )?;
    Ok(Json(
        json!({ "project": project.name(), "stats": stats, "embedder": crate::memory::in_words(&stats.embedder), "code": code, "notes": notes }),
    ))
}

#[derive(Deserialize)]
struct Question {
    query: String,
}

async fn search(State(app): State<Arc<App>>, Query(Question { query }): Query<Question>) -> Answer {
    let (memory, project) = open(&app).await?;
    memory.warm_up(&project).await;
    let found = memory
        .in_time(memory.store.search(&project, Search { limit: MOST_HITS, ..Search::new(query) }))
        .await?;
    let describe = |hit: &Hit| {
        let id = if let Place::Note { id, .. } = &hit.place { Some(id) } else { None };
        json!({ "id": id, "place": hit.place.to_string(), "category": hit.category, "text": hit.text })
    };
    Ok(Json(
        json!({ "hits": found.hits.iter().map(describe).collect::<Value>(), "keywordOnly": found.keyword_only }),
    ))
}

async fn forget(State(app): State<Arc<App>>, Path(id): Path<String>) -> Answer {
    app.surface.allows("forget_context")?;
    let memory = app.memory()?;
    Ok(Json(json!(memory.in_time(memory.store.forget(None, &id)).await?)))
}
