//! What memory talks to: real Ollama and S3 servers, and stand-ins for the hosted services.

mod context7;
mod ollama;
mod s3;
mod web;

use std::net::TcpListener;
use std::process::Command;
use std::sync::LazyLock;
use std::thread;

pub use context7::context7_answer;
pub use ollama::Ollama;
pub use s3::S3;
pub use web::{WebAnswer, WebRequest, WebServer};

use crate::Variables;
use crate::process::{Capture, Process};
use crate::wait::{PATIENCE, holds_within};

/// Points each service at a port of ours that hangs up, so that no test reaches a real one by default.
pub(crate) fn unreachable_services() -> Variables {
    static URL: LazyLock<String> = LazyLock::new(|| {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("the listener's address"));
        thread::spawn(move || listener.incoming().for_each(drop));
        url
    });
    ["HF_ENDPOINT", "OLLAMA_HOST", "CONTEXT7_API_URL"]
        .map(|name| (name.into(), URL.as_str().into()))
        .into()
}

fn start_server(command: &mut Command, mut is_ready: impl FnMut() -> bool) -> Process {
    let (mut process, _, stdout) = Process::spawn(command);
    let stdout = Capture::start(stdout);
    let settled = holds_within(PATIENCE, || process.status().is_some() || is_ready());
    assert!(
        settled && process.status().is_none(),
        "{:?} did not start:\n{}\n{}",
        command.get_program(),
        stdout.final_text(),
        process.stderr.final_text()
    );
    process
}
