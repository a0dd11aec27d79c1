//! A delegation's report, written for an expensive model to read: what says nothing is left out.

use serde_json::{Value, json};

use crate::{
    error::Error,
    opencode::shaping::holds,
    task::{Report, Task, Verdict},
};

const MOST_REFUSALS: usize = 10;

pub fn short(task: &Task) -> Value {
    let report = &task.report;
    let failed_check = report.check.as_ref().filter(|check| !check.passed());
    let counts = report.short_diff.is_none().then(|| counts(&report.diff_stat));
    let confinement = report.confinement.as_ref().map(ToString::to_string);
    let fields = [
        ("status", json!(report.verdict)),
        ("workerSummary", json!(report.work.text)),
        ("touchedFiles", json!(report.touched)),
        ("addedPackages", json!(report.packages)),
        ("diff", json!(report.short_diff)),
        ("diffStat", json!(counts)),
        ("unexpectedFiles", json!(report.unexpected)),
        ("changedCheckFiles", json!(report.changed_check_files)),
        (
            "verifyResult",
            json!(failed_check.map(|check| verify_result(check.exit_code, &check.output))),
        ),
        ("unauthorizedCommitDetected", json!(report.has_committed)),
        ("healAttemptsUsed", json!(report.heal_rounds)),
        ("timeoutReason", json!(report.timeout_reason)),
        ("extensionsGranted", json!(report.extensions)),
        ("fallbackAttempts", json!(report.failed_models)),
        ("modelUsed", json!(report.work.model)),
        ("tokens", without_empty(json!(report.work.tokens))),
        ("cost", json!(report.work.cost)),
        ("durationMs", json!(report.duration_ms)),
        ("sandbox", json!(confinement)),
        ("held", json!(report.is_held)),
        ("sessionId", json!(task.session_id)),
        ("jobId", json!(task.id)),
    ];
    let mut value = without_empty(fields.into_iter().collect());
    add_particulars(&mut value, task);
    if task.error().is_none() {
        let next = match counts {
            _ if report.is_held => {
                "The work is held, and is not in the project. opencode_apply lands it."
            }
            Some(counts) if !counts.is_empty() => {
                "opencode_diff gives the diff, whole or for one file."
            }
            _ => return value,
        };
        value["next"] = next.into();
    }
    value
}

pub(super) fn verify_result(exit_code: Option<i32>, output: &str) -> Value {
    json!({ "passed": exit_code == Some(0), "exitCode": exit_code, "output": output })
}

/// Adds the fields that every shape has only when they apply.
pub(super) fn add_particulars(value: &mut Value, task: &Task) {
    let report = &task.report;
    let model_key = if report.verdict == Some(Verdict::QuotaExceeded) {
        "exhaustedModel"
    } else {
        "requestedModel"
    };
    let has_lost_model =
        matches!(report.verdict, Some(Verdict::QuotaExceeded | Verdict::ModelUnavailable));
    let error = |field: fn(&Error) -> Value| task.error().map(field).unwrap_or_default();
    let particulars = [
        ("changedByCheck", json!(report.changed_by_check)),
        ("changedMeanwhile", json!(report.changed_meanwhile)),
        ("warnings", json!(report.warnings)),
        ("notesUsed", json!(report.notes_used)),
        ("refusedCalls", refused_calls(report)),
        ("canUndo", json!(report.can_undo)),
        ("undone", json!(report.undone)),
        ("patch", json!(report.patch)),
        ("race", json!(report.racers)),
        ("code", error(|error| json!(error.code))),
        ("message", error(|error| json!(error.message))),
        ("actionRequired", error(|error| json!(error.next))),
        (model_key, json!(report.work.model.as_ref().filter(|_| has_lost_model))),
        ("availableRecommendedModels", json!(report.alternatives)),
    ];
    for (key, field) in particulars.into_iter().filter(|(_, field)| holds(field)) {
        value[key] = field;
    }
    // That work did not land is worth saying, unless there was none.
    if let Some(applied) = report.applied.filter(|_| report.verdict != Some(Verdict::NoChanges)) {
        value["applied"] = applied.into();
    }
}

fn refused_calls(report: &Report) -> Value {
    let refused = report.work.tools.iter().filter(|call| call.refused).take(MOST_REFUSALS);
    refused.map(|call| json!({ "name": call.name, "target": call.target })).collect()
}

fn without_empty(mut value: Value) -> Value {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| holds(field) && field.as_f64() != Some(0.0));
    }
    value
}

/// The lines of a `git diff --stat`, without the padding and the bars that are only for the eye.
fn counts(diff_stat: &str) -> String {
    let line = |line: &str| match line.rsplit_once(" | ") {
        Some((name, amount)) => {
            format!("{} | {}", name.trim(), amount.replace(['+', '-'], "").trim())
        }
        None => line.trim().into(),
    };
    diff_stat.lines().map(line).collect::<Vec<_>>().join("\n")
}
