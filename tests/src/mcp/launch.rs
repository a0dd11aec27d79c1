//! How `ocmcp`, or another MCP server, is started.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde_json::{Value, json};

use super::connection::Answerer;
use super::{LAST_HANDSHAKE_VERSION, Mcp};
use crate::{Dialect, Home, Host, Output, Proxy, Variables, host_environment, prerequisites};

/// A command in a cleared environment. Every start from one launch, or from its clones, shares a home.
#[derive(Clone)]
pub struct Launch {
    program: Option<PathBuf>,
    arguments: Vec<OsString>,
    variables: Variables,
    cwd: Option<PathBuf>,
    own_host: Option<Dialect>,
    pub(super) home: Home,
    pub(super) protocol: String,
    pub(super) capabilities: Value,
    pub(super) answerer: Option<Answerer>,
}

impl Launch {
    /// The built `ocmcp`, with no host.
    pub fn new() -> Self {
        Self {
            program: None,
            arguments: Vec::new(),
            variables: Vec::new(),
            cwd: None,
            own_host: None,
            home: Home::new(),
            protocol: LAST_HANDSHAKE_VERSION.into(),
            capabilities: json!({}),
            answerer: None,
        }
    }

    pub fn attached(host: &Host) -> Self {
        Self::new().attach(&host.url(), host.password())
    }

    pub fn through(proxy: &Proxy) -> Self {
        Self::new().attach(&proxy.url(), proxy.password())
    }

    /// An environment in which `ocmcp` starts its own host.
    pub fn with_own_host(dialect: Dialect) -> Self {
        Self { own_host: Some(dialect), ..Self::new() }
    }

    pub fn attach(self, url: &str, password: &str) -> Self {
        self.env("OPENCODE_BASE_URL", url).env("OPENCODE_SERVER_PASSWORD", password)
    }

    /// Gives memory its real embedding model. Without it, memory finds by keyword only.
    pub fn with_embedding_model(self) -> Self {
        self.env("OCMCP_MODEL_DIR", prerequisites::embedding_model())
    }

    /// Runs this in place of the built `ocmcp`.
    pub fn program(self, program: impl Into<PathBuf>) -> Self {
        Self { program: Some(program.into()), ..self }
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    /// Sets a variable, overriding the harness's own value.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    pub fn cwd(self, directory: impl AsRef<Path>) -> Self {
        Self { cwd: Some(directory.as_ref().into()), ..self }
    }

    pub fn home(self, home: &Home) -> Self {
        Self { home: home.clone(), ..self }
    }

    pub fn protocol(self, version: &str) -> Self {
        Self { protocol: version.into(), ..self }
    }

    /// Declares client capabilities, beside those declared so far.
    pub fn capabilities(mut self, capabilities: Value) -> Self {
        for (name, value) in capabilities.as_object().expect("capabilities as an object") {
            self.capabilities[name] = value.clone();
        }
        self
    }

    /// Answers the server's requests, in either era, with the result for a method and its parameters.
    pub fn answering(self, answer: impl Fn(&str, &Value) -> Value + Send + Sync + 'static) -> Self {
        Self { answerer: Some(Arc::new(answer)), ..self }
    }

    /// Declares elicitation, and answers each one's parameters with `{action, content}`.
    pub fn eliciting(self, answer: impl Fn(&Value) -> Value + Send + Sync + 'static) -> Self {
        self.capabilities(json!({ "elicitation": { "form": {} } }))
            .answering(move |_, params| answer(params))
    }

    /// Starts the server and, on a protocol version that has one, completes the handshake.
    #[track_caller]
    pub fn spawn(&self) -> Mcp {
        let mut mcp = self.spawn_without_handshake();
        mcp.handshake();
        mcp
    }

    pub fn spawn_without_handshake(&self) -> Mcp {
        Mcp::connect(self)
    }

    /// Runs the program to its end as a command line, with these further arguments.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Output {
        self.run_with_input(arguments, "")
    }

    #[track_caller]
    pub fn run_with_input(&self, arguments: &[&str], input: &str) -> Output {
        Output::of(self.command().args(arguments), input)
    }

    pub fn on_terminal(&self, arguments: &[&str]) -> crate::Terminal {
        let mut command = self.command();
        command.args(arguments);
        crate::Terminal::start(command)
    }

    /// The bare command. Keep the launch while it runs, since the launch owns its home.
    pub fn command(&self) -> Command {
        let base = match self.own_host {
            Some(dialect) => host_environment(dialect, &self.home),
            None => self.home.variables(),
        };
        let mut command = Command::new(self.program.clone().unwrap_or_else(prerequisites::ocmcp));
        command
            .args(&self.arguments)
            .current_dir(self.cwd.clone().unwrap_or_else(|| self.home.working_dir()))
            .env_clear()
            .envs(base)
            .envs(self.variables.iter().cloned());
        command
    }
}

impl Default for Launch {
    fn default() -> Self {
        Self::new()
    }
}
