//! A report in the shape of opencode-delegate, which always has every one of its fields.

use serde_json::{Value, json};

use super::report::{add_particulars, verify_result};
use crate::task::{CheckResult, Task, Verdict};

const SCHEMA: &str = "opencode-bridge.result.v1";

pub fn report(task: &Task) -> Value {
    let report = &task.report;
    let mut value = json!({
        "schema": SCHEMA,
        "status": status(task),
        "workerSummary": report.work.text,
        "touchedFiles": report.touched,
        "unexpectedFiles": report.unexpected,
        "diffStat": report.diff_stat,
        "verifyResult": report.check.as_ref().map(|check| verify_result(check.exit_code, &check.output)),
        "unauthorizedCommitDetected": report.has_committed,
        "healAttemptsUsed": report.heal_rounds,
        "modelUsed": report.work.model,
        "fallbackAttempts": report.failed_models,
        "agentMode": if task.contract.writes() { "build" } else { "plan" },
        "timeoutReason": report.timeout_reason,
        "extensionsGranted": report.extensions,
        "durationMs": report.duration_ms,
        "tokens": report.work.tokens,
        "cost": report.work.cost,
        "sessionId": task.session_id,
        "jobId": task.id,
    });
    add_particulars(&mut value, task);
    if !report.changed_check_files.is_empty() {
        value["changedCheckFiles"] = json!(report.changed_check_files);
    }
    // That server's worker always had a shell, so its callers are told when this one had none.
    if let Some(confined) = &report.confinement
        && confined.lacks.iter().any(|lack| lack.starts_with("a shell"))
    {
        value["sandbox"] = confined.to_string().into();
    }
    if report.undone {
        value["canUndo"] = false.into();
    }
    if report.verdict == Some(Verdict::NoChanges) && status(task) == Some(Verdict::VerifiedPass) {
        value["warnings"] = json!(
            [&report.warnings[..], &["The check passes, but no file was changed.".into()]].concat()
        );
    }
    value
}

/// That server knows fewer verdicts.
pub fn status(task: &Task) -> Option<Verdict> {
    let has_passed = task.report.check.as_ref().is_some_and(CheckResult::passed);
    task.report.verdict.map(|verdict| match verdict {
        Verdict::NoChanges if task.error().is_some() => Verdict::VerifiedFailAfterRetries,
        Verdict::NoChanges if has_passed => Verdict::VerifiedPass,
        Verdict::NoChanges => Verdict::CompletedUnverified,
        Verdict::CheckChanged => Verdict::ExecutionError,
        known => known,
    })
}
