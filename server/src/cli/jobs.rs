//! `ocmcp jobs` and `ocmcp undo`.

use std::{process::ExitCode, sync::Arc};

use jiff::{Timestamp, tz::TimeZone};

use super::{
    account::{self, joined, listed, printable},
    call::print_text,
};
use crate::{
    app::App,
    error::{Code, Result},
    routing::Client,
    task::Task,
};

const MOST_SEARCHED: usize = 1000;

#[derive(clap::Args)]
pub struct Show {
    /// The job to show
    job: Option<String>,
    /// How many jobs to list
    #[arg(long, default_value_t = 20)]
    limit: u16,
}

#[derive(clap::Args)]
pub struct Undo {
    /// The delegation's job [default: the project's latest that is not yet undone]
    job: Option<String>,
    /// The project [default: the working directory]
    #[arg(long, short = 'C', conflicts_with = "job")]
    directory: Option<String>,
}

pub async fn show(app: &Arc<App>, Show { job, limit }: Show) -> ExitCode {
    let shown = async {
        app.surface.allows(if job.is_some() { "opencode_check" } else { "opencode_job_list" })?;
        let jobs = app.jobs().await?;
        let Some(id) = job else {
            let lines = joined(jobs.list(limit.into()).await?.iter().map(line), "\n");
            return Ok(if lines.is_empty() { "There are no recent jobs.".into() } else { lines });
        };
        let task = jobs.get(&id).await?;
        Ok(joined([jobs.table.diff(&id).await?.unwrap_or_default(), account::of(&task)], "\n\n"))
    };
    print_text(shown.await.map(|text| printable(&text)))
}

fn line(job: &Task) -> String {
    let started = Timestamp::from_millisecond(job.created_at).unwrap_or_default();
    let state = if job.report.undone { "undone".into() } else { account::state(job) };
    format!(
        "{}  {}  {state:<20}  {}  {}",
        job.id,
        started.to_zoned(TimeZone::system()).strftime("%b %d %H:%M"),
        job.directory,
        job.title.as_deref().unwrap_or_default()
    )
}

pub async fn undo(app: &Arc<App>, Undo { job, directory }: Undo) -> ExitCode {
    let undone = async {
        app.surface.allows("opencode_undo")?;
        let id = match job {
            Some(id) => id,
            None => latest_to_undo(app, directory.as_deref()).await?,
        };
        let undone = app.engine().await?.undo(&id).await?;
        let copies =
            undone.copies.map(|folder| format!("The undone versions are in {}", folder.display()));
        let lines = [
            format!("Undid {id} in {}", undone.root.display()),
            listed("Restored", &undone.restored),
            listed("Removed", &undone.removed),
            copies.unwrap_or_default(),
        ];
        Ok(printable(&joined(lines, "\n")))
    };
    print_text(undone.await)
}

async fn latest_to_undo(app: &App, directory: Option<&str>) -> Result<String> {
    let (folder, tasks) = writing_tasks(app, directory).await?;
    let mut open = tasks.into_iter().filter(|task| !task.report.undone);
    match open.next() {
        Some(latest) if latest.report.can_undo || !latest.has_ended() => Ok(latest.id),
        // The one before may be work that the person wants to keep.
        Some(latest) => Err(Code::NotFound
            .error(format!(
                "The latest delegation, {}, has no recorded changes to undo.",
                latest.id
            ))
            .next("To undo an earlier one, name its job; `ocmcp jobs` lists them.")),
        None => Err(Code::NotFound
            .error(format!("No recent delegation in {} has changes to undo.", folder.display()))
            .next("To undo an older one, name its job.")),
    }
}

/// The project's newest delegation whose work is held.
pub async fn latest_held(app: &App, directory: Option<&str>) -> Result<String> {
    let (folder, tasks) = writing_tasks(app, directory).await?;
    tasks.into_iter().find(|task| task.report.is_held).map(|task| task.id).ok_or_else(|| {
        Code::NotFound
            .error(format!("No recent delegation in {} has work that is held.", folder.display()))
            .next(crate::advice::LIST_JOBS)
    })
}

/// The project, and its delegations that could write, newest first. A race stands for its children.
async fn writing_tasks(
    app: &App,
    directory: Option<&str>,
) -> Result<(std::path::PathBuf, Vec<Task>)> {
    let folder = app.routing.folder(&Client::default(), directory)?;
    let folder = dunce::canonicalize(&folder).unwrap_or(folder);
    let mut tasks = app.jobs().await?.list(MOST_SEARCHED).await?;
    tasks.retain(|task| {
        folder == *task.directory && task.contract.writes() && task.parent.is_none()
    });
    Ok((folder, tasks))
}
