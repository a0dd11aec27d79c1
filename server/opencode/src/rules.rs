//! The permission rules that we give a session.
//!
//! A session's rules outrank its agent's, which hold the user's own. So wherever we allow
//! something, we repeat what the agent says about it.

pub use super::rule::{Action, Rule};
use super::{
    records::Agent,
    tool_calls::{READING, SUBAGENT_TOOLS},
};

const OUTSIDE: &str = "external_directory";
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
    let prefix = |server: &String| {
        server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_") + "_"
    };
    let mut rules = vec![rule("*", "*", Action::Deny)];
    for own_prefix in handed_over.iter().map(prefix) {
        rules.extend(repeated(agent, &format!("{own_prefix}*")));
        rules.extend(
            agent.rules.iter().filter(|own| own.permission.starts_with(&own_prefix)).cloned(),
        );
        // The pattern for `docs` also matches the tools of `docs_admin`.
        let lookalikes =
            other_servers.iter().map(prefix).filter(|other| other.starts_with(&own_prefix));
        rules.extend(lookalikes.map(|other| rule(&format!("{other}*"), "*", Action::Deny)));
    }
    rules.extend(READING.iter().flat_map(|permission| repeated(agent, permission)));
    rules.extend(confined(agent));
    rules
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
        if patterns.iter().any(|pattern| matches(pattern, &own.pattern)) {
            rules.push(own);
            continue;
        }
        // Repeated as it is, the rule would also open what it matches outside the paths.
        if own.action != Action::Allow {
            rules.push(rule("edit", &own.pattern, own.action.min(general).min(elsewhere)));
        }
        let covered = patterns.iter().filter(|pattern| matches(&own.pattern, pattern));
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

/// OpenCode's wildcard: `*` is any run of characters.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, more)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = more.rsplit_once('*').unwrap_or(("", more));
    let between = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    between.is_some_and(|between| {
        middle.split('*').try_fold(between, |rest, part| Some(rest.split_once(part)?.1)).is_some()
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FILES: [&str; 6] =
        ["src/a.rs", "src/.env", "src/gen/b.rs", ".env", "docs/c.md", "src2/d.rs"];

    fn agents() -> impl Strategy<Value = Agent> {
        let permission = prop::sample::select(&["*", "read", "edit", "bash", OUTSIDE]);
        let pattern = prop::sample::select(&["*", "*.env", "src/*", "src/gen/*", "docs/*", "*.rs"]);
        let action = prop::sample::select(&[Action::Deny, Action::Ask, Action::Allow]);
        prop::collection::vec(
            (permission, pattern, action).prop_map(|(a, b, c)| rule(a, b, c)),
            0..6,
        )
        .prop_map(|rules| Agent {
            name: String::new(),
            mode: String::new(),
            hidden: false,
            rules,
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn our_rules_never_lift_the_users(agent in agents()) {
            let scoped = edits_within(&agent, &["src".into()], Action::Deny);
            for ours in [confined(&agent), read_only(&agent, &[], &[]), scoped.clone(), edits_within(&agent, &["src".into()], Action::Ask)] {
                let together = [agent.rules.clone(), ours].concat();
                for (permission, file) in ["read", "edit", "bash", OUTSIDE].into_iter().flat_map(|name| FILES.map(|file| (name, file))) {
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
