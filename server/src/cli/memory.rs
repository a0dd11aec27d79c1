//! `ocmcp memory`. Unlike a tool call, a command waits for the model and for vectors, since
//! nothing goes on after it.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ocmcp_memory::{EmbedderStatus, Note, Phase, Project, limits};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use super::{
    account::printable,
    call::{complain, print, text_or_input},
};
use crate::{
    app::App,
    error::{Code, Error, Result, excerpt},
    memory::Memory,
    private,
    tools::{Call, Reply, run_allowed},
};

const REDRAW_EVERY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Options {
    /// The project's path or a workspace's name [default: the working directory]
    #[arg(long, short = 'C', global = true)]
    directory: Option<String>,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Search the notes and the indexed code
    Search {
        #[arg(required = true)]
        query: Vec<String>,
        /// Only this category; code has `code`
        #[arg(long)]
        category: Option<String>,
        /// How many passages to show
        #[arg(long, default_value_t = 5)]
        limit: u32,
    },
    /// Store a note
    Learn {
        /// The note, or `-` to read it from standard input
        text: String,
        /// Its category [default: general]
        #[arg(long)]
        category: Option<String>,
        /// Let every project see it
        #[arg(long)]
        global: bool,
        /// A note to forget in its favour
        #[arg(long, value_name = "ID")]
        replaces: Option<String>,
    },
    /// Show each note's id, date, category and first line, newest first
    List,
    /// Delete a note
    Forget { id: String },
    /// Index the project's code
    Index {
        /// A folder in the project
        path: Option<String>,
    },
    /// Write the notes that the project sees as JSON lines
    Export {
        /// A new file [default: standard output]
        file: Option<PathBuf>,
        /// The notes of all projects, each tied to its own
        #[arg(long)]
        all: bool,
    },
    /// Add the notes of an export
    Import {
        /// The file, or `-` for standard input
        file: PathBuf,
    },
}

pub async fn run(app: &Arc<App>, Options { directory, action }: Options) -> Result<ExitCode> {
    let tool = match action {
        Action::Search { .. } | Action::List | Action::Export { .. } => "search_memory",
        Action::Learn { .. } | Action::Import { .. } => "learn_context",
        Action::Forget { .. } => "forget_context",
        Action::Index { .. } => "index_codebase",
    };
    app.surface.allows(tool)?;
    let (call, memory) = (Call::new(app, &Arc::default()), app.memory()?);
    let folder = app.routing.folder(&call.client, directory.as_deref())?;
    let path = if let Action::Index { path } = &action { path.as_deref() } else { None };
    let project = memory.project_at(&folder, path).await?;
    let run_tool = async |mut args: Value| {
        args["directory"] = folder.to_string_lossy().into();
        run_allowed(&call, tool, args).await
    };
    let outcome = async {
        match action {
            Action::Search { query, category, limit } => {
                if memory.in_time(memory.store.has_notes(&folder)).await? {
                    embed_notes(memory).await;
                }
                run_tool(json!({ "query": query.join(" "), "category": category, "limit": limit }))
                    .await
            }
            Action::Learn { text, category, global, replaces } => {
                let (text, scope) = (text_or_input(text).await?, global.then_some("global"));
                load_embedder(memory).await;
                let note = json!({ "information": text, "category": category, "scope": scope, "replaces": replaces });
                let learned = run_tool(note).await?;
                embed_notes(memory).await;
                Ok(learned)
            }
            Action::List => list(memory, &project).await,
            Action::Forget { id } => run_tool(json!({ "id": id })).await,
            Action::Index { .. } => index(memory, &project).await,
            Action::Export { file, all } => export(memory, (!all).then_some(&project), file).await,
            Action::Import { file } => import(memory, &project, &file).await,
        }
    };
    Ok(outcome.await.map_or_else(complain, print))
}

async fn list(memory: &Memory, project: &Project) -> Result<Reply> {
    let notes = memory.in_time(memory.store.notes(Some(project))).await?;
    let line = |note: &Note| {
        let (day, start) =
            (note.created.strftime("%F"), note.text.lines().next().unwrap_or_default());
        format!("{}  {day}  [{}] {}\n", note.id, note.category, excerpt(start))
    };
    let lines: String = notes.iter().map(line).collect();
    Ok(Reply::Text(if lines.is_empty() {
        "There are no notes. `ocmcp memory learn` adds one.".into()
    } else {
        printable(&lines)
    }))
}

async fn index(memory: &Memory, project: &Project) -> Result<Reply> {
    let mut indexing = memory.index(project).await?;
    load_embedder(memory).await;
    let bar = bar("{pos}/{len}");
    loop {
        let progress = indexing.wait(Phase::Completed, REDRAW_EVERY).await?;
        if progress.phase == Phase::Completed {
            let mut summary = format!(
                "Indexed {}: {} files, {} chunks.",
                dunce::simplified(project.root()).display(),
                progress.files - progress.files_skipped,
                progress.chunks,
            );
            summary.extend(progress.keyword_only.map(|why| format!("\nBy keyword only: {why}")));
            return Ok(Reply::Text(summary));
        }
        let (what, done, total) = progress.step();
        show(&bar, what, done as u64, total as u64);
    }
}

async fn export(
    memory: &Memory,
    project: Option<&Project>,
    file: Option<PathBuf>,
) -> Result<Reply> {
    let lines = memory.in_time(memory.store.export(project)).await?;
    let Some(file) = file else { return Ok(Reply::Text(lines)) };
    let created = private::file().write(true).create_new(true).open(&file);
    created
        .and_then(|mut out| out.write_all(lines.as_bytes()))
        .map_err(|error| unusable(&file, error))?;
    Ok(Reply::Text(format!("Wrote {} notes to {}.", lines.lines().count() - 1, file.display())))
}

async fn import(memory: &Memory, project: &Project, file: &Path) -> Result<Reply> {
    let lines = match file.to_str() {
        Some("-") => text_or_input("-".into()).await?,
        _ => read_export(file).await.map_err(|error| unusable(file, error))?,
    };
    let imported = memory.store.import(project, lines).await?;
    if let Some(why) = embed_notes(memory).await {
        eprintln!("ocmcp: the notes are found by keyword only for now. {why}");
    }
    Ok(Reply::Json(json!(imported)))
}

async fn read_export(path: &Path) -> std::io::Result<String> {
    let (file, mut bytes) = (tokio::fs::File::open(path).await?, Vec::new());
    file.take(limits::IMPORT_BYTES as u64 + 1).read_to_end(&mut bytes).await?;
    if bytes.len() > limits::IMPORT_BYTES {
        return Err(std::io::Error::other(format!(
            "it is over {} MiB",
            limits::IMPORT_BYTES >> 20
        )));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into()),
        _ => Err(std::io::Error::other("it is not saved as UTF-8")),
    }
}

fn unusable(file: &Path, error: std::io::Error) -> Error {
    Code::InvalidArgument.error(format!("{}: {error}.", file.display())).next("Name another file.")
}

/// Memory works without a model, and each result says why there is none.
async fn load_embedder(memory: &Memory) {
    let bar = bar("{bytes}/{total_bytes}");
    let redraw = async || {
        if let EmbedderStatus::Downloading { bytes, total } = memory.store.embedder_status() {
            show(&bar, "downloading the embedding model", bytes, total);
        }
    };
    _ = redrawing(memory.store.load_embedder(), redraw).await;
}

/// Gives the reason if some notes are left without vectors.
async fn embed_notes(memory: &Memory) -> Option<ocmcp_memory::Error> {
    load_embedder(memory).await;
    let bar = bar("{pos}/{len}");
    let redraw = async || {
        if let Ok(Some(pending)) = memory.store.pending_note_vectors().await {
            let total = bar.length().unwrap_or_default().max(pending as u64);
            show(&bar, "embedding notes", total - pending as u64, total);
        }
    };
    redrawing(memory.store.embed_notes(), redraw).await.err()
}

async fn redrawing<T>(work: impl Future<Output = T>, redraw: impl AsyncFn()) -> T {
    let redraw_forever = async {
        loop {
            tokio::time::sleep(REDRAW_EVERY).await;
            redraw().await;
        }
    };
    tokio::select! {
        done = work => done,
        never = redraw_forever => never,
    }
}

/// Drawn on a terminal only, and cleared when dropped.
fn bar(amount: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {amount} {{eta}}"));
    ProgressBar::no_length()
        .with_style(style.expect("a valid template"))
        .with_finish(ProgressFinish::AndClear)
}

fn show(bar: &ProgressBar, what: &'static str, done: u64, total: u64) {
    bar.set_message(what);
    bar.set_length(total);
    bar.set_position(done);
}
