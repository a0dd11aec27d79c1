use std::path::PathBuf;

#[derive(Clone)]
pub struct Settings {
    /// Holds the downloaded model, the code indexes and, unless `store` is set, the notes.
    pub data_folder: PathBuf,
    /// Another place for the notes: a folder or an `s3://` URL.
    pub store: Option<String>,
    pub embedder: EmbedderChoice,
    /// A folder with `model.onnx` and `tokenizer.json`. With it, nothing is downloaded.
    pub model_folder: Option<PathBuf>,
    pub hf_endpoint: String,
    /// In any form that Ollama accepts in `OLLAMA_HOST`.
    pub ollama_host: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum EmbedderChoice {
    /// all-MiniLM-L6-v2, in this process.
    #[default]
    MiniLm,
    Ollama {
        model: String,
    },
}

impl Settings {
    pub fn new(data_folder: impl Into<PathBuf>) -> Self {
        Self {
            data_folder: data_folder.into(),
            store: None,
            embedder: EmbedderChoice::default(),
            model_folder: None,
            hf_endpoint: "https://huggingface.co".to_owned(),
            ollama_host: "127.0.0.1:11434".to_owned(),
        }
    }
}
