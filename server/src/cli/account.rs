//! Jobs and delegations in words, for a person at a terminal.

use serde_json::json;

use crate::{advice, error::Error, opencode::shaping::text, task::Task};

pub fn of(task: &Task) -> String {
    let report = &task.report;
    let failed_check = report.check.as_ref().filter(|check| !check.passed());
    let mut paragraphs = vec![
        report.work.text.clone(),
        report.diff_stat.clone(),
        listed("Added packages", &report.packages),
        failed_check.map(|check| format!("The check said:\n{}", check.output)).unwrap_or_default(),
        listed("Changed outside the scope", &report.unexpected),
        listed("Parts of the check that the worker changed", &report.changed_check_files),
        listed("Also changed by the check", &report.changed_by_check),
        listed("Changed meanwhile, by no tool call of the worker", &report.changed_meanwhile),
        listed("Available models", &report.alternatives),
        if report.is_held {
            "The changes were not applied. They are held for a week.".into()
        } else {
            String::new()
        },
    ];
    paragraphs.extend(
        report.racers.iter().map(|racer| {
            format!("{}  {}  {}", text(&json!(racer.status)), racer.model, racer.job_id)
        }),
    );
    paragraphs.extend(report.confinement.iter().map(|confined| {
        listed(&format!("The sandbox ({}) lacks", confined.name), &confined.lacks)
    }));
    paragraphs.extend(report.warnings.iter().map(|warning| format!("Warning: {warning}")));
    let headline = [state(task), report.work.model.clone().unwrap_or_default(), task.id.clone()];
    paragraphs.push(joined(
        [joined(headline, "  "), task.error().map(in_words).unwrap_or_default()],
        "\n",
    ));
    paragraphs.push(next_commands(task));
    printable(&joined(paragraphs, "\n\n"))
}

/// Its verdict, or without one its status.
pub fn state(task: &Task) -> String {
    text(&task.report.verdict.map_or(json!(task.status()), |verdict| json!(verdict)))
}

pub fn in_words(error: &Error) -> String {
    format!("{} {}", error.message, advice::for_person(&error.next))
}

fn next_commands(Task { id, report, session_id, .. }: &Task) -> String {
    let session = session_id.as_deref().unwrap_or_default();
    let commands = [
        (!report.touched.is_empty(), format!("Diff:   ocmcp jobs {id}")),
        (report.is_held, format!("Apply:  ocmcp apply {id}")),
        (report.can_undo, format!("Undo:   ocmcp undo {id}")),
        (
            report.verdict.is_some() && !session.is_empty(),
            format!("Go on:  ocmcp delegate --session {session} TASK"),
        ),
    ];
    joined(commands.into_iter().filter_map(|(applies, line)| applies.then_some(line)), "\n")
}

/// A model's or a file's control characters must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

pub fn listed(label: &str, names: &[String]) -> String {
    if names.is_empty() { String::new() } else { format!("{label}: {}", names.join(", ")) }
}

pub fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    let parts = parts.into_iter().map(|part| part.trim_end().to_owned());
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}
