//! A real `ollama serve`, offline, on the models that `cargo xtask fetch` imported.

use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::start_server;
use crate::background::listen;
use crate::process::Process;
use crate::{Home, Output, prerequisites};

pub struct Ollama {
    // First, so that the process ends before its home is removed.
    _process: Process,
    address: SocketAddr,
    models: PathBuf,
    home: Home,
}

impl Ollama {
    /// all-MiniLM-L6-v2.
    pub const EMBEDDER: &str = "all-minilm";
    /// SmolLM2-135M-Instruct, which proves the wiring and writes nonsense.
    pub const CHAT_MODEL: &str = "smollm2";

    pub fn start() -> Self {
        Self::with_models(prerequisites::ollama_models())
    }

    pub fn with_models(models: PathBuf) -> Self {
        let (address, home) = (listen().1, Home::new());
        let mut serve = command(address, &models, &home);
        let process = start_server(serve.arg("serve"), || TcpStream::connect(address).is_ok());
        Self { _process: process, address, models, home }
    }

    /// Imports the model that the `Modelfile` in `folder` describes.
    pub fn create(&self, name: &str, folder: &Path) {
        let mut create = command(self.address, &self.models, &self.home);
        Output::of(create.args(["create", name]).current_dir(folder), "").ok();
    }

    /// For `OLLAMA_HOST`.
    pub fn host(&self) -> String {
        self.address.to_string()
    }
}

fn command(address: SocketAddr, models: &Path, home: &Home) -> Command {
    let mut command = Command::new(prerequisites::conda_program("ollama"));
    command.env_clear().envs(home.variables());
    command.env("OLLAMA_HOST", address.to_string()).env("OLLAMA_MODELS", models);
    // Servers share the models, so none may tidy them.
    command.env("OLLAMA_NO_CLOUD", "1").env("OLLAMA_NOPRUNE", "1");
    command
}
