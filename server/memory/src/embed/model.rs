//! A loaded embedding model of either kind.

use std::sync::Arc;

use super::{Embedding, Ollama, OllamaModel, Urgency, download, minilm::MiniLm};
use crate::{EmbedderChoice, Result, Settings, blocking, hash};

/// More than any model here reads, so that a huge query costs no more than a long one.
const MOST_BYTES: usize = 4000;
/// Few, so that a search waits little behind background work.
const OLLAMA_BATCH: usize = 8;
/// Models differ in the cosine that they give to unrelated texts. These measure it.
const UNRELATED: [&str; 6] = [
    "Retry the request after the connection times out.",
    "Her grandmother bakes rye bread on Sundays.",
    "The glacier retreated during the last century.",
    "Which violin sonata was played at the concert?",
    "fn area(radius: f64) -> f64 { PI * radius * radius }",
    "Invoices are due within thirty days.",
];

pub struct Model {
    name: String,
    unrelated_cosine: f32,
    engine: Engine,
}

enum Engine {
    MiniLm(Arc<MiniLm>),
    Ollama { client: Ollama, model: String },
}

impl Model {
    pub(super) async fn load(
        settings: &Settings,
        progress: download::Progress<'_>,
    ) -> Result<Self> {
        match &settings.embedder {
            EmbedderChoice::MiniLm => {
                let folder = match &settings.model_folder {
                    Some(folder) => folder.clone(),
                    None => download::fetch(settings, progress).await?,
                };
                let engine = blocking(move || MiniLm::load(folder)).await?;
                Ok(Self {
                    name: engine.name().to_owned(),
                    unrelated_cosine: 0.0,
                    engine: Engine::MiniLm(Arc::new(engine)),
                })
            }
            EmbedderChoice::Ollama { model } => {
                let client = Ollama::new(&settings.ollama_host)?;
                let OllamaModel { name, digest } = client.model(model).await?;
                let name = format!("ollama:{name}@{digest:.12}");
                let mut loaded = Self {
                    name,
                    unrelated_cosine: 0.0,
                    engine: Engine::Ollama { client, model: model.clone() },
                };
                let samples =
                    loaded.embed(UNRELATED.map(str::to_owned).into(), Urgency::Now).await?;
                loaded.unrelated_cosine = mean_cosine(&samples).clamp(0.0, 0.95);
                Ok(loaded)
            }
        }
    }

    /// Names the weights, not just the model. Vectors are only ever compared under one name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Turns the key of a text into the key of its stored vector, and back.
    pub fn salt(&self) -> i64 {
        hash::key(&[&self.name])
    }

    pub fn unrelated_cosine(&self) -> f32 {
        self.unrelated_cosine
    }

    /// One vector for each text.
    pub async fn embed(&self, mut texts: Vec<String>, urgency: Urgency) -> Result<Vec<Embedding>> {
        for text in &mut texts {
            text.truncate(text.floor_char_boundary(MOST_BYTES));
        }
        let mut vectors = Vec::new();
        match &self.engine {
            Engine::MiniLm(engine) => {
                // One text at a time needs no padding, and lets the process exit promptly.
                for text in texts {
                    let engine = engine.clone();
                    vectors.push(blocking(move || engine.embed(&text, urgency)).await?);
                }
            }
            Engine::Ollama { client, model } => {
                for batch in texts.chunks(OLLAMA_BATCH) {
                    vectors.extend(
                        client
                            .embed(model, batch)
                            .await?
                            .iter()
                            .map(|floats| Embedding::new(floats)),
                    );
                }
            }
        }
        Ok(vectors)
    }
}

fn mean_cosine(vectors: &[Embedding]) -> f32 {
    let pairs = vectors
        .iter()
        .enumerate()
        .flat_map(|(at, one)| vectors[..at].iter().map(move |other| (one, other)));
    let cosines: Vec<f32> = pairs.filter_map(|(one, other)| one.cosine(other)).collect();
    cosines.iter().sum::<f32>() / cosines.len().max(1) as f32
}
