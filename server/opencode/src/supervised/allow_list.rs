//! The session rules of a guarded worker: nothing is allowed but what is listed.

use std::path::{Path, PathBuf};

use super::{
    arguments::{HARMLESS_TOOLS, SHELL_TOOLS},
    limits::{Edits, WorkerLimits},
};
use crate::{
    Dialect, Site,
    error::Result,
    path_rules::{Naming, normalized},
    records::Agent,
    rules::{
        Action, OUTSIDE, Rule, WEB_TOOLS, decide, edits_within, read_only, repeated, rule, stance,
    },
    tool_calls::SUBAGENT_TOOLS,
};

/// The permissions that lead to a file's content.
pub(super) const FILE_PERMISSIONS: [&str; 3] = ["read", "edit", "grep"];
/// 2.x's `execute` can reach the network, and the others leave the directory.
const SIDE_DOORS: [&str; 4] = ["execute", "lsp", "opencode_session_*", "opencode_worktree_*"];

/// What else stands between a worker and the files.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Guard {
    Plugin,
    Vetting,
    /// The host's files are on another machine.
    Nothing,
}

impl Site {
    /// The rules for a guarded session. They allow nothing that the agent's own do not.
    pub async fn worker_rules(&self, agent: &Agent, limits: &WorkerLimits) -> Result<Vec<Rule>> {
        let other_servers = match limits.handed_over.as_slice() {
            [] => Vec::new(),
            names => self.offer_servers(names).await?,
        };
        let guard = match self.is_supervised() {
            true => Guard::Plugin,
            false if self.host.remote => Guard::Nothing,
            false => Guard::Vetting,
        };
        Ok(allow_list(
            &limits.users_agent(agent),
            limits,
            &other_servers,
            &self.naming().await?,
            guard,
        ))
    }
}

fn allow_list(
    agent: &Agent,
    limits: &WorkerLimits,
    other_servers: &[String],
    naming: &Naming,
    guard: Guard,
) -> Vec<Rule> {
    let denied = |permission: &&str| rule(permission, "*", Action::Deny);
    let as_the_user_says = |permission: &&str| repeated(agent, permission);
    let mut rules = read_only(agent, &limits.handed_over, other_servers);
    rules.extend(HARMLESS_TOOLS.iter().chain(&["doom_loop"]).flat_map(as_the_user_says));
    rules.extend(SIDE_DOORS.iter().map(denied));
    // To 1.x, reading a resource of any MCP server is a `read`.
    rules.push(rule("read", "mcp:*", Action::Deny));
    if !limits.network {
        rules.extend(WEB_TOOLS.iter().map(denied));
    }
    if let Some(edits) = &limits.edits {
        rules.extend(edit_rules(agent, edits, naming));
        if !limits.unattended {
            rules.extend(repeated(agent, "question"));
        }
    }
    rules.extend(
        limits.readable_outside.iter().flat_map(|folder| reading_in(agent, folder, naming)),
    );

    let mut vetted: &[&str] = if guard == Guard::Vetting { &FILE_PERMISSIONS } else { &[] };
    if guard == Guard::Plugin {
        let own_name = usize::from(naming.dialect == Dialect::V2);
        rules.extend(repeated(agent, SUBAGENT_TOOLS[own_name]));
        if limits.shell {
            rules.extend(repeated(agent, SHELL_TOOLS[own_name]));
            rules.extend(temporary_files(agent, limits, naming));
        }
        // The rules stay with the session, and a plain host's shell could write.
        if limits.edits.is_none() {
            vetted = &SHELL_TOOLS;
        }
    }
    for rule in rules.iter_mut().filter(|rule| vetted.contains(&rule.permission.as_str())) {
        rule.action = rule.action.min(Action::Ask);
    }
    rules
}

/// Spares the questions about the shell's temporary folder, which lies outside the project.
fn temporary_files(agent: &Agent, limits: &WorkerLimits, naming: &Naming) -> Vec<Rule> {
    let Some(scratch) = &limits.scratch else { return Vec::new() };
    let mut rules = vec![rule(OUTSIDE, &format!("{}/*", scratch.display()), Action::Allow)];
    if limits.edits.is_some() {
        let files = format!("{}/*", naming.pattern(scratch));
        rules.push(rule("edit", &files, stance(agent, "edit").0));
    }
    rules
}

fn edit_rules(agent: &Agent, edits: &Edits, naming: &Naming) -> Vec<Rule> {
    let allowed: Vec<String> = match edits.allowed.as_slice() {
        [] => vec![naming.pattern(&naming.directory)],
        some => {
            some.iter().flat_map(|pattern| spellings(&edits.top, pattern, naming, true)).collect()
        }
    };
    let mut rules = edits_within(agent, &allowed, Action::Deny);
    let denied =
        edits.denied.iter().flat_map(|pattern| spellings(&edits.top, pattern, naming, false));
    let mut denied: Vec<_> = denied.flat_map(|pattern| [format!("{pattern}/*"), pattern]).collect();
    // A leading `*` also matches what is outside.
    denied.push("/*".into());
    denied
        .extend((!allowed.iter().any(|pattern| pattern.starts_with("../"))).then(|| "../*".into()));
    rules.extend(denied.iter().map(|pattern| rule("edit", pattern, Action::Deny)));
    rules
}

/// A pattern as the host would spell the files that it matches. 2.x counts from the session's
/// directory, so a wildcard above that needs a second pattern for what is inside. Where none is
/// exact, that one matches too much if `may_widen`, and else too little.
fn spellings(top: &Path, pattern: &str, naming: &Naming, may_widen: bool) -> Vec<String> {
    let whole = normalized(&top.join(pattern));
    let is_plain =
        |part: &std::path::Component| !part.as_os_str().to_string_lossy().contains(['*', '?']);
    let plain: PathBuf = whole.components().take_while(is_plain).collect();
    let mut spellings = vec![naming.pattern(&whole)];
    if plain != naming.root && naming.root.starts_with(&plain) {
        let rest = whole.strip_prefix(&plain).unwrap_or(&whole).to_string_lossy();
        let last = rest.rsplit('/').next().unwrap_or_default();
        match rest.as_ref() {
            "" => spellings.push("*".into()),
            _ if may_widen => spellings.push(
                last.rfind(['*', '?']).map_or("*".into(), |at| format!("*{}", &last[at + 1..])),
            ),
            rest if rest.starts_with('*') => spellings.push(rest.into()),
            _ => {}
        }
    }
    spellings
}

/// Spares the question about leaving the project, since to the user this folder is the project.
fn reading_in(agent: &Agent, folder: &Path, naming: &Naming) -> Vec<Rule> {
    let below = format!("{}/*", folder.display());
    let (general, particular) = stance(agent, OUTSIDE);
    let is_open = general != Action::Deny && decide(&particular, OUTSIDE, &below) != Action::Deny;
    let opened = is_open.then(|| rule(OUTSIDE, &below, Action::Allow));
    let closed = particular.into_iter().filter(|own| own.action == Action::Deny);
    let is_apart = !naming.directory.starts_with(folder);
    let unchanged =
        is_apart.then(|| rule("edit", &format!("{}/*", naming.pattern(folder)), Action::Deny));
    opened.into_iter().chain(closed).chain(unchanged).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::rules::samples::{FILES, PERMISSIONS, agent_with, agents};

    fn naming(dialect: Dialect, directory: &str) -> Naming {
        let root = if dialect == Dialect::V1 { "/repo" } else { directory };
        Naming {
            dialect,
            directory: directory.into(),
            root: root.into(),
            repository: "/repo".into(),
        }
    }

    fn edits(allowed: &[&str], denied: &[&str]) -> Option<Edits> {
        let owned =
            |patterns: &[&str]| patterns.iter().map(|pattern| pattern.to_string()).collect();
        Some(Edits { top: "/repo".into(), allowed: owned(allowed), denied: owned(denied) })
    }

    #[test]
    fn a_scope_means_the_same_files_on_both_dialects_from_a_folder_of_the_repository() {
        let agent = agent_with(vec![rule("*", "*", Action::Allow)]);
        for (edits, editable, closed) in [
            (edits(&[], &["pkg/gen"]), &["pkg/a.rs"][..], &["a.md", "pkg/gen/b.rs", "../a"][..]),
            (
                edits(&["*.md", "config"], &["*.lock"]),
                &["a.md", "pkg/b.md", "config/c"],
                &["pkg/a.rs", "config/x.lock"],
            ),
            (edits(&["pkg"], &["*.lock"]), &["pkg/src/a.rs"], &["pkg/x.lock", "pkg2/a.rs"]),
        ] {
            let limits = WorkerLimits { edits, ..Default::default() };
            for naming in [Dialect::V1, Dialect::V2].map(|dialect| naming(dialect, "/repo/pkg")) {
                let rules = allow_list(&agent, &limits, &[], &naming, Guard::Plugin);
                for file in editable.iter().chain(closed) {
                    let name =
                        naming.name(&normalized(&Path::new("/repo").join(file))).into_owned();
                    let is_allowed = decide(&rules, "edit", &name) == Action::Allow;
                    assert_eq!(is_allowed, editable.contains(file), "{name} under {limits:?}");
                }
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_worker_gets_only_what_both_the_user_and_the_limits_allow(
            agent in agents(),
            edits in prop::sample::select(vec![None, edits(&[], &[]), edits(&["src", "*.md"], &["src/gen"]), edits(&["src/?.rs"], &[])]),
            (shell, network, unattended) in any::<(bool, bool, bool)>(),
            dialect in prop::sample::select(&[Dialect::V1, Dialect::V2]),
            guard in prop::sample::select(&[Guard::Plugin, Guard::Vetting, Guard::Nothing]),
        ) {
            let (handed_over, readable_outside) = (vec!["docs".into()], vec!["/original".into()]);
            let limits = WorkerLimits { edits, shell, network, unattended, handed_over, readable_outside, scratch: Some("/scratch".into()), inherited: Vec::new() };
            let ours = allow_list(&agent, &limits, &["docs_admin".into()], &naming(dialect, "/repo"), guard);
            let together = [agent.rules.clone(), ours].concat();
            for (permission, file) in PERMISSIONS.into_iter().flat_map(|name| FILES.map(|file| (name, file))) {
                let most = match permission {
                    "edit" if limits.edits.is_none() => Action::Deny,
                    "read" | "edit" | "grep" if guard == Guard::Vetting => Action::Ask,
                    "bash" | "shell" if !shell || guard != Guard::Plugin => Action::Deny,
                    "bash" | "shell" if limits.edits.is_none() => Action::Ask,
                    "task" if guard != Guard::Plugin => Action::Deny,
                    "webfetch" if !network => Action::Deny,
                    "question" if unattended => Action::Deny,
                    "execute" | "custom" | "docs_admin_drop" | "opencode_session_move" => Action::Deny,
                    _ => Action::Allow,
                };
                let action = decide(&together, permission, file);
                prop_assert!(action <= most.min(decide(&agent.rules, permission, file)), "{permission} {file}");
            }
            let outside = |rules: &[Rule]| decide(rules, OUTSIDE, "/original/src/*");
            prop_assert_eq!(outside(&together) == Action::Deny, outside(&agent.rules) == Action::Deny);
        }
    }
}
