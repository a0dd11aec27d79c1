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
    REVIEW_BREACH: "Review those files; opencode_undo restores them unless they were left in a worktree.",
        "Review those files; `ocmcp undo` restores them unless they were left in a worktree.";
}

/// An error's next step as a person at a terminal should read it.
pub fn for_person(next: &str) -> &str {
    FOR_PERSON.iter().find(|(for_model, _)| *for_model == next).map_or(next, |(_, advice)| advice)
}
