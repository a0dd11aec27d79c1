//! `ocmcp call`: any tool from a shell, through the same dispatch. Results are not cut.

use std::{
    io::{self, Write},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use serde_json::Value;

use super::{account, progress::with_progress, questions};
use crate::{
    app::App,
    error::{Code, Error, Result},
    task::Task,
    tools::{Call, Reply, dispatch},
};

#[derive(clap::Args)]
pub struct Options {
    /// The tool's name; `find_tools` lists them
    tool: String,
    /// Its arguments as a JSON object, or `-` to read them from standard input
    #[arg(default_value = "{}")]
    json: String,
}

pub async fn run(app: &Arc<App>, options: Options) -> Result<ExitCode> {
    let args = parse(&text_or_input(options.json).await?)?;
    let call = Call::new(app, &Arc::default());
    let code = print(
        with_progress(&call, dispatch(&call, &options.tool, args))
            .await
            .unwrap_or_else(Reply::from),
    );
    stay_for_jobs(&call).await?;
    Ok(code)
}

/// The text itself, or for `-` all of standard input.
pub async fn text_or_input(text: String) -> Result<String> {
    if text != "-" {
        return Ok(text);
    }
    crate::blocking(|| io::read_to_string(io::stdin()))
        .await
        .map_err(|error| Code::InvalidArgument.error(format!("Standard input: {error}.")))
}

pub fn parse(json: &str) -> Result<Value> {
    serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|error| {
        Code::InvalidArgument
            .error(format!("The arguments are not JSON: {error}."))
            .next(r#"Write them like '{"name": "value"}', with double quotes inside single ones."#)
    })
}

pub fn print(reply: Reply) -> ExitCode {
    let (text, code) = match reply {
        Reply::Text(text) => (text, ExitCode::SUCCESS),
        Reply::Json(value) => (format!("{value:#}"), ExitCode::SUCCESS),
        Reply::Failure(value) => (format!("{value:#}"), ExitCode::FAILURE),
        Reply::Task(_) | Reply::Ask(_) => unreachable!("a plain call takes neither"),
    };
    // A reader such as `head` may have left.
    _ = writeln!(io::stdout(), "{}", text.strip_suffix('\n').unwrap_or(&text));
    code
}

/// For commands whose errors are for people.
pub fn print_text(text: Result<String>) -> ExitCode {
    text.map(Reply::Text).map_or_else(complain, print)
}

pub fn complain(error: Error) -> ExitCode {
    eprintln!("ocmcp: {}", account::in_words(&error));
    ExitCode::FAILURE
}

/// An OpenCode that we started ends with us, so we stay while it has work. Other processes can
/// follow, answer and cancel the jobs meanwhile.
async fn stay_for_jobs(call: &Call) -> Result<()> {
    let Some(jobs) = call.app.jobs_if_open() else { return Ok(()) };
    let ids = jobs.dependent();
    if !ids.is_empty() {
        eprintln!("ocmcp: staying until {} has ended; Ctrl-C stops it.", ids.join(", "));
        if let ([id], true) = (&ids[..], questions::can_be_asked()) {
            questions::answer_until_end(call, id).await?;
        }
        jobs.wait(&ids, Duration::MAX, |jobs| jobs.iter().all(Task::has_ended)).await?;
    }
    Ok(())
}
