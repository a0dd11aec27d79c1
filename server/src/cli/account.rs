//! Jobs and delegations in words, for a person at a terminal.

use serde_json::Value;

use crate::opencode::shaping::{holds, items, text};

/// A job's view or a delegation's report.
pub fn of(result: &Value) -> String {
    let report = if result["result"]["status"].is_string() { &result["result"] } else { result };
    let (field, error) = (|name: &str| text(&report[name]), &report["error"]);
    let check = &report["verifyResult"];
    let files = |label: &str, name: &str| listed(label, &report[name]);
    let headline = ["status", "modelUsed", "jobId"].map(field);
    let cause = if error.is_null() {
        [field("message"), field("actionRequired")]
    } else {
        [text(&error["message"]), text(&error["next"])]
    };
    let mut paragraphs = vec![
        field("workerSummary") + &field("text"),
        field("diffStat"),
        if check["passed"] == false {
            format!("The check said:\n{}", text(&check["output"]))
        } else {
            String::new()
        },
        files("Changed outside the scope", "unexpectedFiles"),
        files("Also changed by the check", "changedByCheck"),
        files("Changed meanwhile, by no tool call of the worker", "changedMeanwhile"),
        files("Available models", "availableRecommendedModels"),
        if report["applied"] == false {
            "The changes were not applied.".into()
        } else {
            String::new()
        },
        if holds(&report["patch"]) {
            format!("Apply them with: git apply {}", field("patch"))
        } else {
            String::new()
        },
    ];
    paragraphs.extend(
        items(&report["warnings"]).iter().map(|warning| format!("Warning: {}", text(warning))),
    );
    paragraphs.push(joined([joined(headline, "  "), joined(cause, " ")], "\n"));
    paragraphs.push(next_commands(report));
    printable(&joined(paragraphs, "\n\n"))
}

fn next_commands(report: &Value) -> String {
    let (job, session) = (text(&report["jobId"]), text(&report["sessionId"]));
    let commands = [
        (holds(&report["diffStat"]), format!("Diff:   ocmcp jobs {job}")),
        (holds(&report["canUndo"]), format!("Undo:   ocmcp undo {job}")),
        (
            holds(&report["schema"]) && !session.is_empty(),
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

pub fn listed(label: &str, names: &Value) -> String {
    let names = joined(items(names).iter().map(text), ", ");
    if names.is_empty() { names } else { format!("{label}: {names}") }
}

pub fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    let parts = parts.into_iter().map(|part| part.trim_end().to_owned());
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}
