//! The permission rules that we give a session.
//!
//! Before a tool acts, the host looks for the last rule that matches its permission (such as `edit`)
//! and its target (such as a file). That rule allows the call, denies it, or has the host ask. The
//! agent's rules come first, and hold the user's own config. The session's rules come after them.
//!
//! So a session rule that allows `read` would also lift the user's rule against reading `.env`. To
//! allow something without doing that, we say again what the agent's rules say about it.

use std::path::Path;

pub use super::rule::{Action, Rule};
use super::{
    records::Agent,
    tool_calls::{READING, SUBAGENT_TOOLS},
    wildcard::{covers, matches},
};

/// The permission to touch a folder outside the project.
pub(super) const OUTSIDE: &str = "external_directory";
pub(super) const WEB_TOOLS: [&str; 3] = ["webfetch", "websearch", "codesearch"];
/// Where 2.x saves long output for the model to read, and where it tells the model to put temporary files.
const HOSTS_SCRATCH: [&str; 4] = [
    "*/.local/share/opencode/shell/*",
    "*/.local/share/opencode/tool-output/*",
    "/tmp/opencode/*",
    "/private/var/folders/*/T/opencode/*",
];

pub(super) fn rule(permission: &str, pattern: &str, action: Action) -> Rule {
    Rule { permission: permission.into(), pattern: pattern.into(), action }
}

/// What the agent says about one permission: its last rule for everything, then those after it.
pub(super) fn stance(agent: &Agent, permission: &str) -> (Action, Vec<Rule>) {
    let mut stance = (Action::Ask, Vec::new());
    for own in agent.rules.iter().filter(|own| matches(&own.permission, permission)) {
        match own.pattern.as_str() {
            "*" => stance = (own.action, Vec::new()),
            pattern => stance.1.push(rule(permission, pattern, own.action)),
        }
    }
    stance
}

/// The agent's own rules for a permission, to be said again after a rule that denies everything.
pub(super) fn repeated(agent: &Agent, permission: &str) -> Vec<Rule> {
    let (general, particular) = stance(agent, permission);
    [vec![rule(permission, "*", general)], particular].concat()
}

/// Touching anything outside the project asks first, as only 1.x does by itself.
pub fn confined(agent: &Agent) -> Vec<Rule> {
    let (general, particular) = stance(agent, OUTSIDE);
    let scratch = HOSTS_SCRATCH
        .iter()
        .filter(|_| general == Action::Allow)
        .map(|folder| rule(OUTSIDE, folder, general));
    [rule(OUTSIDE, "*", general.min(Action::Ask))]
        .into_iter()
        .chain(scratch)
        .chain(particular)
        .collect()
}

/// Offers nothing but reading, and the tools of the MCP servers that were handed over.
pub fn read_only(agent: &Agent, handed_over: &[String], other_servers: &[String]) -> Vec<Rule> {
    let mut rules = vec![rule("*", "*", Action::Deny)];
    for own_prefix in handed_over.iter().map(|server| tool_prefix(server)) {
        let tools = format!("{own_prefix}*");
        rules.push(rule(&tools, "*", Action::Ask));
        rules.extend(agent.rules.iter().filter_map(|own| match &own.permission {
            name if covers(name, &tools) => Some(rule(&tools, &own.pattern, own.action)),
            name if name.starts_with(&own_prefix) => Some(own.clone()),
            // A rule such as `*_delete` is also about other tools, which must stay denied.
            name if own.action != Action::Allow && name.contains(['*', '?']) => {
                Some(rule(name, &own.pattern, Action::Deny))
            }
            _ => None,
        }));
        // The pattern for `docs` also matches the tools of `docs_admin`.
        let lookalikes = other_servers
            .iter()
            .map(|server| tool_prefix(server))
            .filter(|other| other.starts_with(&own_prefix));
        rules.extend(lookalikes.map(|other| rule(&format!("{other}*"), "*", Action::Deny)));
    }
    rules.extend(READING.iter().flat_map(|permission| repeated(agent, permission)));
    rules.extend(confined(agent));
    rules
}

/// What the names of an MCP server's tools start with.
pub(super) fn tool_prefix(server: &str) -> String {
    server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_") + "_"
}

/// Whether a host saves long output there for the model to read.
pub fn is_hosts_output(path: &Path) -> bool {
    let path = path.to_string_lossy();
    ["*/opencode/shell/*/*.out", "*/opencode/tool-output/tool_*"]
        .iter()
        .any(|files| matches(files, &path))
}

/// For a worker in a copy of this folder.
pub fn keep_out_of(folder: &str) -> Rule {
    rule(OUTSIDE, &format!("{folder}/*"), Action::Deny)
}

pub fn no_questions() -> Rule {
    rule("question", "*", Action::Deny)
}

/// On 2.x a subagent would get our allowances in place of its own restrictions. On 1.x it would
/// get only our denials, and fail without anyone being told.
pub fn no_subagents() -> [Rule; 2] {
    SUBAGENT_TOOLS.map(|tool| rule(tool, "*", Action::Deny))
}

/// Lets the edit tools change these files and folders, and any other at most as `elsewhere` says.
pub fn edits_within(agent: &Agent, paths: &[String], elsewhere: Action) -> Vec<Rule> {
    let (general, particular) = stance(agent, "edit");
    let mut rules = confined(agent);
    rules.push(rule("edit", "*", general.min(elsewhere)));
    let patterns: Vec<String> =
        paths.iter().flat_map(|path| [path.clone(), format!("{path}/*")]).collect();
    rules.extend(patterns.iter().map(|pattern| rule("edit", pattern, general)));
    for own in particular {
        if patterns.iter().any(|pattern| covers(pattern, &own.pattern)) {
            rules.push(own);
            continue;
        }
        // Repeated as it is, the rule would also open what it matches outside the paths.
        if own.action != Action::Allow {
            rules.push(rule("edit", &own.pattern, own.action.min(general).min(elsewhere)));
        }
        let covered = patterns.iter().filter(|pattern| covers(&own.pattern, pattern));
        rules.extend(covered.map(|pattern| rule("edit", pattern, own.action)));
    }
    rules
}

/// What the host would do, given these rules.
pub(super) fn decide(rules: &[Rule], permission: &str, target: &str) -> Action {
    let last = rules
        .iter()
        .rfind(|rule| matches(&rule.permission, permission) && matches(&rule.pattern, target));
    last.map_or(Action::Ask, |rule| rule.action)
}

#[cfg(test)]
pub(super) mod samples {
    use proptest::prelude::*;

    use super::*;

    pub const FILES: [&str; 7] =
        ["src/a.rs", "src/ab.rs", "src/.env", "src/gen/b.rs", ".env", "docs/c.md", "src2/d.rs"];
    pub const PERMISSIONS: [&str; 15] = [
        "read",
        "edit",
        "grep",
        "bash",
        "shell",
        "task",
        "question",
        "webfetch",
        "execute",
        "custom",
        "docs_find",
        "docs_drop",
        "docs_admin_drop",
        "opencode_session_move",
        OUTSIDE,
    ];

    pub fn agent_with(rules: Vec<Rule>) -> Agent {
        Agent { name: String::new(), mode: String::new(), hidden: false, rules }
    }

    pub fn agents() -> impl Strategy<Value = Agent> {
        let permission = prop::sample::select(&[
            "*",
            "*",
            "read",
            "edit",
            "edit",
            "bash",
            "docs_drop",
            "*_drop",
            "web*",
            OUTSIDE,
        ]);
        let pattern = prop::sample::select(&[
            "*",
            "*",
            "*.env",
            "src/*",
            "src\\gen\\*",
            "src/?.rs",
            "docs/*",
            "*.rs",
        ]);
        let action = prop::sample::select(&[Action::Deny, Action::Ask, Action::Allow]);
        prop::collection::vec(
            (permission, pattern, action).prop_map(|(a, b, c)| rule(a, b, c)),
            0..8,
        )
        .prop_map(agent_with)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{samples::*, *};

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn our_rules_never_lift_the_users(agent in agents()) {
            let scoped = edits_within(&agent, &["src".into()], Action::Deny);
            for ours in [confined(&agent), read_only(&agent, &["docs".into()], &[]), scoped.clone(), edits_within(&agent, &["src".into()], Action::Ask)] {
                let together = [agent.rules.clone(), ours].concat();
                for (permission, file) in PERMISSIONS.into_iter().flat_map(|name| FILES.map(|file| (name, file))) {
                    prop_assert!(decide(&together, permission, file) <= decide(&agent.rules, permission, file), "{permission} {file}");
                }
            }
            for file in FILES {
                prop_assert_eq!(decide(&read_only(&agent, &[], &[]), "edit", file), Action::Deny);
                prop_assert!(file.starts_with("src/") || decide(&scoped, "edit", file) == Action::Deny);
            }
        }
    }
}
