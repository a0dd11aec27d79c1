use std::path::{Path, PathBuf};

use ocmcp_base::error::Code;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message names the cause, and [`Error::next_step`] what to do about it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("The {0} is empty.")]
    Empty(&'static str),
    #[error("The {what} has {size} bytes, and the limit is {limit}.")]
    TooLarge { what: &'static str, size: usize, limit: usize },
    #[error("No note here has the id `{0}`.")]
    NoSuchNote(String),
    #[error("Line {line} of the import is wrong: {cause}.")]
    Import { line: usize, cause: String },
    #[error("Cannot use {}: {cause}.", path.display())]
    Path { path: PathBuf, cause: String },
    #[error("{} holds more than {limit} files.", root.display())]
    TooManyFiles { root: PathBuf, limit: usize },
    #[error("Cannot run git to tell which project this is: {0}.")]
    Git(String),
    #[error("Cannot use the memory store at {place}: {cause}. Nothing stored was removed.")]
    Store { place: String, cause: String },
    #[error("Cannot use {place}: {cause}.")]
    Derived { place: String, cause: String },
    #[error("The memory store at {place} has format {format}, which is newer than this program.")]
    NewerStore { place: String, format: u32 },
    #[error("This build cannot keep memory at {0}.")]
    UnsupportedStore(String),
    #[error("Memory is shutting down.")]
    Closing,
    #[error("The embedding model is still downloading ({percent}%).")]
    ModelDownloading { percent: u64 },
    #[error("Cannot download {url}: {cause}.")]
    ModelDownload { url: String, cause: String },
    #[error("Cannot use the embedding model in {}: {cause}.", folder.display())]
    Model { folder: PathBuf, cause: String },
    #[error("`{0}` is not an Ollama address.")]
    OllamaHost(String),
    #[error("Ollama does not answer at {url}: {cause}.")]
    OllamaUnreachable { url: String, cause: String },
    #[error("Ollama did not answer within {0:?}.")]
    OllamaTimeout(std::time::Duration),
    #[error("Ollama does not have the model `{0}`.")]
    OllamaModelMissing(String),
    #[error("Ollama gave no usable answer: {0}.")]
    OllamaAnswer(String),
}

impl From<Error> for ocmcp_base::error::Error {
    fn from(error: Error) -> Self {
        use Error::*;
        let code = match error {
            Empty(_) | Import { .. } => Code::InvalidArgument,
            TooLarge { .. } | TooManyFiles { .. } => Code::LimitExceeded,
            NoSuchNote(_) | Path { .. } | Git(_) => Code::NotFound,
            Store { .. } | Derived { .. } | NewerStore { .. } | Closing => Code::StoreUnavailable,
            UnsupportedStore(_) | OllamaHost(_) => Code::InvalidSetting,
            ModelDownloading { .. }
            | ModelDownload { .. }
            | Model { .. }
            | OllamaUnreachable { .. }
            | OllamaTimeout(_)
            | OllamaModelMissing(_)
            | OllamaAnswer(_) => Code::ModelUnavailable,
        };
        code.error(&error).next(error.next_step())
    }
}

impl Error {
    /// The cause and the next step, as one text.
    pub fn in_full(&self) -> String {
        format!("{self} {}", self.next_step())
    }

    pub fn next_step(&self) -> String {
        match self {
            Self::Empty(_) => "Give some text.",
            Self::TooLarge { .. } => "Shorten or split it.",
            Self::NoSuchNote(_) => "Search the memory to find a note's id.",
            Self::Import { .. } => "Nothing was imported; correct the line and try again.",
            Self::Path { .. } => "Check that the path is right and that you may use it.",
            Self::TooManyFiles { .. } => "Index one project, or list what to skip in .gitignore.",
            Self::Git(_) => "Install git, or put it on PATH.",
            Self::Store { .. } => "Check that it is reachable, writable and has free space; if it is damaged, restore it or move it aside, and start ocmcp again.",
            Self::Derived { .. } => "Check that it is reachable, writable and has free space; if it is damaged, delete it and start ocmcp again, which loses no note.",
            Self::NewerStore { .. } => "Upgrade ocmcp.",
            Self::UnsupportedStore(_) => "Use a folder, or an s3:// URL in a build with the `s3` feature.",
            Self::Closing => "Unfinished indexing continues at its next use.",
            Self::ModelDownloading { .. } => "Vectors are filled in once it is here.",
            Self::ModelDownload { .. } => "Check the network, or choose a folder that holds the model.",
            Self::Model { .. } => "The folder needs model.onnx and tokenizer.json of Xenova/all-MiniLM-L6-v2.",
            Self::OllamaHost(_) => "Give host:port or a URL, such as 127.0.0.1:11434.",
            Self::OllamaUnreachable { .. } => "Start it with `ollama serve`, or correct its address.",
            Self::OllamaTimeout(_) => "Try again, or choose a smaller model.",
            Self::OllamaModelMissing(model) => return format!("Run `ollama pull {model}`."),
            Self::OllamaAnswer(_) => "Check that the model suits the task.",
        }
        .into()
    }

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
