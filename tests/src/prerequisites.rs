//! Where the programs that tests need are, and how to get a missing one.

use std::env;
use std::path::{Path, PathBuf};

use crate::Dialect;

const FETCH: &str = "cargo xtask fetch";

// Folders in `tools_dir`.
pub const EMBEDDING_MODEL: &str = "embedding-model";
pub const OLLAMA_MODELS: &str = "ollama-models";
pub const CONDA: &str = "conda";
pub const PYTHON_PACKAGES: &str = "python-packages";
pub const CARGO_HOME: &str = "cargo-home";

/// The folder of the running cargo profile, such as `target/debug`.
fn profile_dir() -> PathBuf {
    let executable = env::current_exe().expect("the path of this executable");
    let folder = executable.ancestors().skip(1).find(|folder| !folder.ends_with("deps"));
    folder.expect("an executable built by cargo").to_owned()
}

/// Cargo's target folder, wherever it was configured to be.
pub fn target_dir() -> PathBuf {
    profile_dir().parent().expect("an executable built by cargo").to_owned()
}

/// Where `cargo xtask fetch` installs the packages of `tests/package.json`.
pub fn tools_dir() -> PathBuf {
    target_dir().join("test-tools")
}

/// The `ocmcp` built in the running profile.
pub fn ocmcp() -> PathBuf {
    existing(profile_dir().join("ocmcp"), "The ocmcp binary", "cargo xtask test")
}

/// Where the pinned OpenCode of a dialect is once fetched.
pub fn opencode_path(dialect: Dialect) -> PathBuf {
    let system = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let package = dialect.pick("opencode", "@opencode/cli");
    tools_dir().join(format!("node_modules/{package}-{system}-{processor}/bin/opencode"))
}

/// The pinned OpenCode of a dialect, with the programs that it runs.
pub fn opencode(dialect: Dialect) -> PathBuf {
    git();
    on_path("rg", "ripgrep");
    existing(opencode_path(dialect), &format!("OpenCode {dialect}"), FETCH)
}

/// A folder from which Node can import the official MCP client.
pub fn typescript_client_dir() -> PathBuf {
    let package = tools_dir().join("node_modules/@modelcontextprotocol/client");
    existing(package, "The TypeScript MCP client", FETCH);
    tools_dir()
}

/// The Node that `cargo xtask fetch` takes from conda-forge for the conformance suite.
pub const CONFORMANCE_NODE: &str = "22.22.3";

pub fn conformance_node_dir() -> PathBuf {
    tools_dir().join(format!("node-{CONFORMANCE_NODE}"))
}

/// The official conformance suite's script, and a Node that can run it.
pub fn conformance() -> (PathBuf, PathBuf) {
    let script = tools_dir().join("node_modules/@modelcontextprotocol/conformance/dist/index.js");
    let node = conformance_node_dir().join("bin/node");
    (existing(script, "The conformance suite", FETCH), existing(node, "Node 22", FETCH))
}

/// A folder with the built-in embedder's `model.onnx` and `tokenizer.json`.
pub fn embedding_model() -> PathBuf {
    fetched(EMBEDDING_MODEL, "The embedding model")
}

pub fn ollama_models() -> PathBuf {
    fetched(OLLAMA_MODELS, "Ollama's folder of models")
}

/// `ollama` or `weed`.
pub fn conda_program(name: &str) -> PathBuf {
    fetched(CONDA, name).join("bin").join(name)
}

/// Holds `wheels`, and pip with setuptools in `installer`.
pub fn python_packages() -> PathBuf {
    fetched(PYTHON_PACKAGES, "The folder of Python packages").canonicalize().expect("a folder")
}

/// A `registry` folder for a Cargo home, with the dependency of the tests' Rust project.
pub fn cargo_registry() -> PathBuf {
    fetched(CARGO_HOME, "The Cargo registry").join("registry")
}

fn fetched(folder: &str, what: &str) -> PathBuf {
    existing(tools_dir().join(folder).join(".fetched"), what, FETCH);
    tools_dir().join(folder)
}

pub fn chromium() -> PathBuf {
    on_path("chromium", "chromium")
}

pub fn curl() -> PathBuf {
    on_path("curl", "curl")
}

pub fn git() -> PathBuf {
    on_path("git", "git")
}

pub fn node() -> PathBuf {
    on_path("node", "nodejs")
}

pub fn npm() -> PathBuf {
    on_path("npm", "npm")
}

pub fn python() -> PathBuf {
    on_path("python3", "python3")
}

pub fn cargo() -> PathBuf {
    on_path("cargo", "cargo")
}

pub fn unshare() -> PathBuf {
    on_path("unshare", "util-linux")
}

fn existing(path: PathBuf, what: &str, command: &str) -> PathBuf {
    assert!(path.exists(), "{what} is missing at {}. Run `{command}`.", path.display());
    path
}

fn on_path(program: &str, package: &str) -> PathBuf {
    let installer = if cfg!(target_os = "macos") { "brew" } else { "apt-get" };
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join(program))
        .find(|path| Path::is_file(path))
        .unwrap_or_else(|| {
            panic!("`{program}` is not on PATH. Run `{installer} install {package}`.")
        })
}
