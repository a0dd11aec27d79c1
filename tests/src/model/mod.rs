//! A scripted OpenAI-compatible model on loopback, one per process.

mod progress;
mod refusal;
mod reply;
mod request;
mod response;
mod script;
mod server;
mod step;

pub use refusal::Refused;
pub use request::{Message, ModelRequest};
pub use script::Script;
pub(crate) use server::base_url;
pub use step::{Question, Step};

/// The provider's key. No output of `ocmcp` may contain it.
pub const API_KEY: &str = "sk-scripted-canary-5f1c9e";
/// The answer to a prompt that names no script, and after a script's last step.
pub const DEFAULT_REPLY: &str = "Nothing is scripted.";
/// The title that the model gives every session.
pub const TITLE: &str = "Scripted title";
/// The input tokens reported for each reply.
pub const INPUT_TOKENS: u64 = 100;
/// The output tokens reported for each reply.
pub const OUTPUT_TOKENS: u64 = 20;
