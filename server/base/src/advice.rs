//! Next steps that name a tool or a parameter. A person at a terminal has commands and flags in
//! their place, so each is written for both readers.

macro_rules! advice {
    ($($name:ident: $for_model:literal, $for_person:literal;)*) => {
        $(pub const $name: &str = $for_model;)*
        const FOR_PERSON: &[(&str, &str)] = &[$(($name, $for_person)),*];
    };
}

advice! {
    FIND_TOOLS: "Call find_tools to see what exists.", "Run `ocmcp call find_tools` to see what exists.";
    LIST_WORKSPACES: "Call list_workspaces, or register the name with set_workspace.",
        "Give a path, or declare the workspace in the config file.";
    LIST_SESSIONS: "Call opencode_session_list to see the sessions.",
        "Run `ocmcp call opencode_session_list` to see the sessions.";
    LIST_COMMANDS: "Choose one from opencode_command_list.",
        "Run `ocmcp call opencode_command_list` to see the commands.";
    LIST_JOBS: "Call opencode_job_list to see the jobs.", "Run `ocmcp jobs` to see the jobs.";
    GO_ON_AFTER_CHECK: "Read the check's output, then use opencode_continue.",
        "Read the check's output, then go on with `ocmcp delegate --session`.";
    REVIEW_BREACH: "Review those files. Held work lands with opencode_apply, and work in the project is reverted by opencode_undo.",
        "Review those files. Held work lands with `ocmcp apply`, and work in the project is reverted by `ocmcp undo`.";
    REVIEW_CHANGED_CHECK: "Review those files. If they were meant to change, use opencode_continue with them in `allowedPaths`, or opencode_apply.",
        "Review those files. If they were meant to change, go on with `ocmcp delegate --session` and --allow them, or use `ocmcp apply`.";
    REVIEW_DISCARDED_WORK: "Held work has not touched your files, and opencode_apply lands it if that was meant. Otherwise opencode_undo brings them back.",
        "Held work has not touched your files, and `ocmcp apply` lands it if that was meant. Otherwise `ocmcp undo` brings them back.";
    WIDEN_THE_SCOPE: "If the task needs that file, use opencode_continue with it in `allowedPaths`.",
        "If the task needs that file, go on with `ocmcp delegate --session` and --allow it.";
    CORRECT_THE_CHECK: "Correct `verifyCmd`; if a worker has run, opencode_continue goes on from its work.",
        "Correct --verify; if a worker has run, `ocmcp delegate --session` goes on from its work.";
    ALLOW_LONGER_CHECK: "If it is only slow, use opencode_continue with a larger `verifyTimeoutSeconds`.",
        "If it is only slow, go on with `ocmcp delegate --session` and a larger --verify-timeout-seconds.";
    ALLOW_NETWORK: "If that is safe, use opencode_continue with `network: true`.",
        "If that is safe, go on with `ocmcp delegate --session` and --network.";
    APPLY_LATER: "Once the project is still, call opencode_apply with `verify: true`.",
        "Once the project is still, run `ocmcp apply`.";
    APPLY_UNCHECKED: "Have it mended with opencode_continue, or land it as it is with opencode_apply and `verify: false`.",
        "Have it mended with `ocmcp delegate --session`, or land it as it is with `ocmcp apply --no-verify`.";
    MERGE_HELD_WORK: "The work is held. Merge `patch` by hand, call opencode_apply once those edits are out of the way, or run the task again.",
        "The work is held. Run `ocmcp apply` once those edits are out of the way, or run the task again.";
    AFTER_CRASH_IN_COPY: "Its work was not checked, and the project is as it was. opencode_continue goes on from that work.",
        "Its work was not checked, and the project is as it was. `ocmcp delegate --session` goes on from that work.";
    AFTER_CRASH_IN_PLACE: "What it changed was not checked. Review that, then use opencode_continue or opencode_undo.",
        "What it changed was not checked. Review that, then use `ocmcp delegate --session` or `ocmcp undo`.";
    ANSWER_OR_CANCEL: "Answer it with opencode_job_input, or stop it with opencode_job_cancel; then call again.",
        "Answer or cancel it in `ocmcp dashboard`, then try again.";
    FOLLOW_UP_INSTEAD: "Use opencode_continue.", "Use `ocmcp delegate --session`.";
    REVERT_SESSION: "Use opencode_session_revert, or git.", "Use git.";
    READ_REMOTELY: "Delegate read-only without attachments, or use opencode_run.",
        "Delegate with --read-only and without attachments.";
    NAME_THE_PROJECT: "Pass the project's path as `directory`, or set OPENCODE_DEFAULT_CWD.",
        "Run the command in the project's folder.";
}

/// An error's next step as a person at a terminal should read it.
pub fn for_person(next: &str) -> &str {
    FOR_PERSON.iter().find(|(for_model, _)| *for_model == next).map_or(next, |(_, advice)| advice)
}
