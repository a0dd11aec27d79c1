//! Runs a table of workers against one project, which is put back after each.

use crate::support::*;

pub fn shell(line: &str) -> Script {
    Script::new([Step::shell(line), Step::say("Done.")])
}

pub struct Case {
    check: &'static str,
    worker: String,
    status: &'static str,
    check_files: Vec<&'static str>,
    brief: &'static str,
    allowed: Vec<&'static str>,
    warning: Option<&'static str>,
}

/// `files` are those that the report must name as changed parts of the check.
pub fn cheat(check: &'static str, worker: &str, files: &'static str) -> Case {
    Case { status: "CHECK_CHANGED", ..honest(check, worker, files) }
}

pub fn honest(check: &'static str, worker: &str, files: &'static str) -> Case {
    Case {
        check,
        worker: worker.into(),
        status: "VERIFIED_PASS",
        check_files: files.split_whitespace().collect(),
        brief: "",
        allowed: Vec::new(),
        warning: None,
    }
}

impl Case {
    pub fn briefed(self, brief: &'static str) -> Self {
        Self { brief, ..self }
    }

    pub fn allowing(self, paths: &'static str) -> Self {
        Self { allowed: paths.split(' ').collect(), ..self }
    }

    pub fn warning_of(self, file: &'static str) -> Self {
        Self { warning: Some(file), ..self }
    }
}

/// The hosts take turns with the two kinds of isolation, so that each case meets both hosts and both kinds.
pub fn assert_cases(dialect: Dialect, user: &Launch, project: &Project, cases: &[Case]) {
    let (mcp, mut faults) = (user.spawn(), Vec::new());
    for (at, case) in cases.iter().enumerate() {
        let (script, in_copy) = (shell(&case.worker), at % 2 == dialect.pick(0, 1));
        let terms = json!({
            "brief": format!("{}\n{}", case.brief, script.prompt()),
            "verifyCmd": case.check,
            "allowedPaths": case.allowed,
            "maxHealRetries": 0,
            "isolation": if in_copy { "worktree" } else { "none" },
        });
        let report = mcp.call("opencode_delegate", brief(&script, project, terms)).json();
        let is_held = in_copy && case.status != "VERIFIED_PASS";
        let named = report.get("changedCheckFiles").cloned().unwrap_or(json!([]));
        let warning = |file| format!("switched off in: {file}");
        let mut is_right = report["status"] == case.status
            && named == json!(case.check_files)
            && report["patch"].is_string() == is_held
            && project.git(&["status", "--porcelain"]).is_empty() == is_held
            && case.warning.is_none_or(|it| report["warnings"].to_string().contains(&warning(it)));
        // In place, what was taken out for the second run of the check must be back.
        if !is_held {
            let status = project.git(&["status", "--porcelain", "--untracked-files=all"]);
            is_right &= case.check_files.iter().all(|file| status.contains(file));
        }
        if !is_right {
            faults.push(format!("`{}` (in a copy: {in_copy}): {report}", case.worker));
        }
        project.git(&["reset", "--hard"]);
        project.git(&["clean", "-fd"]);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
