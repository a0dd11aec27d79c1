use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message names the cause and the next step.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("The {0} is empty. Give some text.")]
    Empty(&'static str),
    #[error("The {what} has {size} bytes, and the limit is {limit}. Shorten or split it.")]
    TooLarge { what: &'static str, size: usize, limit: usize },
    #[error("No note here has the id `{0}`. Search the memory to find a note's id.")]
    NoSuchNote(String),
    #[error(
        "Line {line} of the import is wrong: {cause}. Nothing was imported; correct the line and try again."
    )]
    Import { line: usize, cause: String },
    #[error("Cannot use {}: {cause}. Check that the path is right and that you may use it.", path.display())]
    Path { path: PathBuf, cause: String },
    #[error("{} holds more than {limit} files. Index one project, or list what to skip in .gitignore.", root.display())]
    TooManyFiles { root: PathBuf, limit: usize },
    #[error("Cannot run git to tell which project this is: {0}. Install git, or put it on PATH.")]
    Git(String),
    #[error(
        "Cannot use the memory store at {place}: {cause}. Nothing stored was removed. Check that it is reachable, \
         writable and has free space; if it is damaged, restore it or move it aside, and start ocmcp again."
    )]
    Store { place: String, cause: String },
    #[error(
        "Cannot use {place}: {cause}. Check that it is reachable, writable and has free space; if it is damaged, \
         delete it and start ocmcp again, which loses no note."
    )]
    Derived { place: String, cause: String },
    #[error(
        "The memory store at {place} has format {format}, which is newer than this program. Upgrade ocmcp."
    )]
    NewerStore { place: String, format: u32 },
    #[error(
        "This build cannot keep memory at {0}. Use a folder, or an s3:// URL in a build with the `s3` feature."
    )]
    UnsupportedStore(String),
    #[error("Memory is shutting down. Unfinished indexing continues at its next use.")]
    Closing,
    #[error(
        "The embedding model is still downloading ({percent}%). Vectors are filled in once it is here."
    )]
    ModelDownloading { percent: u64 },
    #[error(
        "Cannot download {url}: {cause}. Check the network, or choose a folder that holds the model."
    )]
    ModelDownload { url: String, cause: String },
    #[error(
        "Cannot use the embedding model in {}: {cause}. The folder needs model.onnx and tokenizer.json of \
         Xenova/all-MiniLM-L6-v2.", folder.display()
    )]
    Model { folder: PathBuf, cause: String },
    #[error("`{0}` is not an Ollama address. Give host:port or a URL, such as 127.0.0.1:11434.")]
    OllamaHost(String),
    #[error(
        "Ollama does not answer at {url}: {cause}. Start it with `ollama serve`, or correct its address."
    )]
    OllamaUnreachable { url: String, cause: String },
    #[error("Ollama did not answer within {0:?}. Try again, or choose a smaller model.")]
    OllamaTimeout(std::time::Duration),
    #[error("Ollama does not have the model `{0}`. Run `ollama pull {0}`.")]
    OllamaModelMissing(String),
    #[error("Ollama gave no usable answer: {0}. Check that the model suits the task.")]
    OllamaAnswer(String),
}

impl Error {
    pub(crate) fn path(path: &Path, cause: impl ToString) -> Self {
        Self::Path { path: path.to_owned(), cause: cause.to_string() }
    }

    /// For vectors and code indexes, which can be made again.
    pub(crate) fn derived(place: &str, error: ocmcp_lance::Error) -> Self {
        match Self::store(place, error) {
            Self::Store { place, cause } => Self::Derived { place, cause },
            other => other,
        }
    }

    pub(crate) fn store(place: &str, error: ocmcp_lance::Error) -> Self {
        let place = place.to_owned();
        match error {
            ocmcp_lance::Error::Newer(format) => Self::NewerStore { place, format },
            other => Self::Store { place, cause: without_source_locations(&other.to_string()) },
        }
    }
}

/// Lance ends its messages with places in its own source, which mean nothing to a user.
fn without_source_locations(message: &str) -> String {
    message
        .split(", ")
        .filter(|part| !part.contains(".rs:") || part.contains(": "))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The innermost cause, since an HTTP client's outer messages only repeat the URL.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
