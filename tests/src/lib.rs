//! The test harness: real OpenCode hosts on a scripted model, and a client that drives `ocmcp`.
//!
//! Every call blocks, has a time limit, and panics on failure.
//!
//! ```no_run
//! use ocmcp_tests::{Dialect, Host, Mcp, Project, Script, Step, json};
//!
//! let project = Project::new();
//! let script = Script::new([Step::write("a.txt", "hi"), Step::say("done")]);
//! let mcp = Mcp::attached(Host::shared(Dialect::V2));
//! let arguments = json!({ "prompt": script.prompt(), "directory": project.dir() });
//! assert_eq!(mcp.call("opencode_run", arguments).ok()["text"], "done");
//! assert_eq!(project.read("a.txt"), "hi");
//! ```

mod background;
mod cleanup;
mod dialect;
mod gate;
mod home;
mod host;
mod mcp;
mod model;
pub mod prerequisites;
mod process;
mod project;
mod proxy;
mod real_projects;
mod services;
mod terminal;
mod wait;

pub use dialect::Dialect;
pub use gate::Gate;
pub use home::{Home, Variables};
pub use host::{Api, Host, host_environment};
pub use mcp::{
    ERAS, HttpClient, HttpResponse, HttpServer, LAST_HANDSHAKE_VERSION, Launch, Mcp, Pending,
    STATELESS_VERSION, ToolResult,
};
pub use model::{
    API_KEY, DEFAULT_REPLY, INPUT_TOKENS, Message, ModelRequest, OUTPUT_TOKENS, Question, Refused,
    Script, Step, TITLE,
};
pub use process::{Output, is_running};
pub use project::Project;
pub use proxy::{ProxiedRequest, Proxy};
pub use real_projects::{RUST_MANIFESTS, pip_install};
pub use serde_json::{Value, json};
pub use services::{Ollama, S3, WebAnswer, WebRequest, WebServer, context7_answer};
pub use terminal::Terminal;
pub use wait::{PATIENCE, eventually};
