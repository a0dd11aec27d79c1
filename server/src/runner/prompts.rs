//! What a worker is told.

use serde_json::json;

use super::plan::{Guards, Plan, Writing};
use crate::{opencode::Site, task::CheckResult};

pub(super) const HANDOVER: &str =
    "The model before you could not go on. Finish the task above from where it stands.";
pub(super) const RESUME: &str =
    "The provider asked for a pause, which is over. Finish the task above from where it stands.";

/// `site` is where the worker works, and `is_new` says whether its session has seen nothing yet.
pub(super) fn for_task(plan: &Plan, site: &Site, is_new: bool) -> String {
    let Some(guards) = &plan.guards else { return plan.prompt.text.clone() };
    let mut rules = match &guards.writing {
        None => vec!["You can read and search, but change nothing.".to_owned()],
        Some(writing) => writing_rules(plan, guards, writing, site),
    };
    if guards.confinement.gives_shell(site) && !plan.contract.network {
        rules.push("Your shell has no network beyond its own localhost.".into());
    }
    if !guards.notes.note_ids.is_empty() {
        rules.push(format!("\n{}", guards.notes.text));
    }
    let recap = guards.terms.recap.as_ref().filter(|_| is_new);
    let recap = recap.map_or(String::new(), |recap| format!("{recap}\n\nThe follow-up:\n\n"));
    format!("{recap}{}\n\n{}", plan.prompt.text, rules.join("\n"))
}

fn writing_rules(plan: &Plan, guards: &Guards, writing: &Writing, site: &Site) -> Vec<String> {
    let mut rules = vec![
        "Do not commit, stage, stash or switch branches, and leave nothing running in the background.".to_owned(),
    ];
    if site.directory() != plan.site.directory() {
        let (original, copy) = (plan.site.directory(), site.directory());
        rules.push(if guards.confinement.layers_copies() && site.is_supervised() {
            format!("You work in a copy of the project, to which both {original} and {copy} lead.")
        } else {
            format!(
                "You work in a copy of the project. Read any path under {original} as under {copy}."
            )
        });
    }
    if let Some(earlier) = &writing.earlier {
        let is_there = earlier.report.is_held || earlier.report.can_undo;
        let fate = if is_there { "are in" } else { "are not in" };
        rules.push(format!("The changes of the earlier task {fate} the files that you see."));
    }
    if !writing.scope.entries().is_empty() {
        rules.push(format!("Change only these paths: {}", json!(writing.scope.entries())));
    }
    if !plan.contract.protected_paths.is_empty() {
        rules.push(format!(
            "Leave these paths as they are: {}",
            json!(plan.contract.protected_paths)
        ));
    }
    rules.extend(plan.contract.check.iter().map(|command| {
        format!(
            "Afterwards this check must pass, with no existing test weakened:\n{}",
            fenced(command)
        )
    }));
    rules
}

/// `dropped` are ignored folders in which the worker's changes were thrown away before the check.
pub(super) fn for_healing(check: &CheckResult, dropped: &[String]) -> String {
    let how =
        check.exit_code.map_or("was killed".into(), |code| format!("failed with exit code {code}"));
    let dropped = match dropped {
        [] => String::new(),
        _ => format!(" It ran without your changes in {}, which are not kept.", json!(dropped)),
    };
    format!(
        "The check {how}.{dropped} Fix the cause, within the same limits. Its output:\n{}",
        fenced(&check.output)
    )
}

/// What a new session must know of the tasks so far. `answer` is `None` while this one has none.
pub(super) fn recap(plan: &Plan, guards: &Guards, answer: Option<&str>) -> String {
    let earlier = guards.terms.recap.as_deref().unwrap_or_default();
    let ending = answer
        .map_or("It was broken off.".into(), |answer| format!("Its worker said:\n\n{answer}"));
    format!("{earlier}\n\nAn earlier task:\n\n{}\n\n{ending}", plan.prompt.text).trim().into()
}

/// A fence longer than any in the text, so that the text cannot end it.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
