//! The checks of memory and the services that it can use.

use std::time::Duration;

use ocmcp_memory::Ollama;

use super::check::{Check, Health};
use crate::{
    app::App,
    error::{Code, Result},
    memory::{Memory, in_words},
};

const TIME_TO_LOAD: Duration = Duration::from_secs(60);

pub async fn checks(app: &App) -> Vec<Check> {
    let memory = match app.memory() {
        Ok(memory) => memory,
        Err(error) => return vec![Check::required("Memory", Err(error))],
    };
    let (store, embedder, ollama, context7) =
        tokio::join!(store(memory), embedder(memory), ollama(app), context7(memory));
    vec![
        Check::required("Memory store", store),
        optional("Embedder", embedder),
        optional("Ollama", ollama),
        optional("Context7", context7),
    ]
}

fn optional(name: &str, found: Result<String>) -> Check {
    let check = Check::required(name, found);
    Check { status: if check.status == Health::Ok { Health::Ok } else { Health::Warning }, ..check }
}

async fn store(memory: &Memory) -> Result<String> {
    memory.project(std::path::Path::new(".")).await?;
    let stats = memory.in_time(memory.store.note_stats()).await?;
    Ok(format!("{} notes in {}", stats.notes, stats.place))
}

async fn embedder(memory: &Memory) -> Result<String> {
    match tokio::time::timeout(TIME_TO_LOAD, memory.store.load_embedder()).await {
        Ok(loaded) => {
            loaded.map(|()| in_words(&memory.store.embedder_status())).map_err(Into::into)
        }
        Err(_) => Err(Code::ModelUnavailable
            .error(in_words(&memory.store.embedder_status()))
            .next("Run `ocmcp memory index` to finish the download.")),
    }
}

async fn ollama(app: &App) -> Result<String> {
    let model = app.settings.inference_model.trim();
    if model.is_empty() {
        return Ok("not used to rewrite prompts".into());
    }
    let status = async { Ollama::new(&app.settings.ollama_host)?.status().await }.await.map_err(|error| {
        crate::error::Error::from(error).next("It is optional: start Ollama to have prompts rewritten, or set MCP_INFERENCE_MODEL to nothing.")
    })?;
    match status.model(model) {
        Some(_) => Ok(format!("{}, with {model}", status.version)),
        None => Err(Code::ModelUnavailable
            .error(format!("Ollama {} has no model {model}.", status.version))
            .next(format!("Run `ollama pull {model}`."))),
    }
}

async fn context7(memory: &Memory) -> Result<String> {
    if !memory.context7.policy().is_enabled {
        return Ok("off; CONTEXT7_API_KEY or ENABLE_CONTEXT7=true turns it on".into());
    }
    memory.context7.documentation("react", "hooks").await.map(|_| "answers".into())
}
