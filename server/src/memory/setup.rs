//! Builds memory from the settings.

use std::{path::PathBuf, time::Duration};

use etcetera::BaseStrategy;
use ocmcp_memory::EmbedderChoice;

use super::{Context7, LookupRules, Memory, Rewriter};
use crate::{
    error::{Code, Result},
    settings::{Settings, expand_home, user_folders},
};

impl Memory {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let data_folder = match &settings.data_dir {
            Some(folder) => absolute(folder.clone())?,
            None => user_folders()?.data_dir().join("ocmcp"),
        };
        let store = ocmcp_memory::Settings {
            store: settings.memory_path.as_deref().map(store_place).transpose()?,
            embedder: embedder(settings)?,
            model_folder: settings.model_dir.clone(),
            hf_endpoint: settings.hf_endpoint.clone(),
            ollama_host: settings.ollama_host.clone(),
            ..ocmcp_memory::Settings::new(&data_folder)
        };
        Ok(Self {
            store: ocmcp_memory::Memory::new(store),
            context7: Context7::new(&settings.context7_api_url, policy(settings)?),
            rewriter: Rewriter {
                host: settings.ollama_host.clone(),
                model: settings.inference_model.trim().to_owned(),
                time_limit: Duration::from_millis(settings.inference_timeout_ms),
            },
            data_folder,
            time_limit: Duration::from_millis(settings.memory_timeout_ms),
            warmed_up: Default::default(),
        })
    }
}

fn store_place(setting: &str) -> Result<String> {
    if setting.contains("://") {
        return Ok(setting.to_owned());
    }
    Ok(absolute(expand_home(setting))?.display().to_string())
}

fn absolute(path: PathBuf) -> Result<PathBuf> {
    std::path::absolute(&path)
        .map_err(|error| Code::InvalidSetting.error(format!("{}: {error}.", path.display())))
}

fn embedder(settings: &Settings) -> Result<EmbedderChoice> {
    match settings.embedder.trim().to_lowercase().as_str() {
        "builtin" => Ok(EmbedderChoice::MiniLm),
        "ollama" => Ok(EmbedderChoice::Ollama { model: settings.embedding_model.clone() }),
        other => Err(Code::InvalidSetting
            .error(format!("OCMCP_EMBEDDER is `{other}`, which is not `builtin` or `ollama`."))),
    }
}

fn policy(settings: &Settings) -> Result<LookupRules> {
    let threshold = settings.local_confidence_threshold;
    if !(0.0..=1.0).contains(&threshold) {
        return Err(Code::InvalidSetting.error(format!(
            "LOCAL_CONFIDENCE_THRESHOLD is {threshold}, which is not between 0 and 1."
        )));
    }
    let key = settings.context7_api_key.as_deref().unwrap_or_default().trim().to_owned();
    Ok(LookupRules {
        is_enabled: settings.enable_context7.unwrap_or(!key.is_empty()),
        key,
        is_hybrid: settings.use_hybrid,
        threshold,
    })
}
