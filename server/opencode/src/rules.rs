//! The permission rules that we give a session.
//!
//! Before a tool acts, the host looks for the last rule that matches its permission (such as `edit`)
//! and its target (such as a file). That rule allows the call, denies it, or has the host ask. The
//! agent's rules come first, and hold the user's own config. The session's rules come after them.
//!
//! So a session rule that allows `read` would also lift the user's rule against reading `.env`. To
//! allow something without doing that, we say again what the agent's rules say about it.

use std::{
    borrow::Cow,
    path::{Component, Path, PathBuf},
};

pub use super::rule::{Action, Rule};
use super::{
    Dialect,
    records::Agent,
    tool_calls::{READING, SUBAGENT_TOOLS},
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

/// OpenCode's wildcard: `*` is any run of characters, `?` is one, and `\` is the same as `/`.
fn matches(pattern: &str, text: &str) -> bool {
    // `git *` also matches a bare `git`.
    fits(pattern, text, &[]) || pattern.strip_suffix(" *").is_some_and(|bare| fits(bare, text, &[]))
}

/// Whether `outer` surely matches all that `inner` does.
fn covers(outer: &str, inner: &str) -> bool {
    fits(outer, inner, &['*'])
}

fn fits(pattern: &str, text: &str, more_than_one: &[char]) -> bool {
    let slash = |c| if c == '\\' { '/' } else { c };
    let (mut pattern, mut text) = (pattern.chars(), text.chars());
    // The pattern after its latest `*`, and the text that this has not yet taken.
    let mut retry = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some('*') {
            retry = Some((pattern.clone(), text.clone()));
            continue;
        }
        match (wanted, text.next()) {
            (wanted, None) => return wanted.is_none(),
            (Some('?'), Some(given)) if !more_than_one.contains(&given) => {}
            (Some(wanted), Some(given)) if slash(wanted) == slash(given) => {}
            _ => {
                let Some((after, rest)) = &mut retry else { return false };
                rest.next();
                (pattern, text) = (after.clone(), rest.clone());
            }
        }
    }
}

/// Without `.` and `..`, as the hosts make a path before they look at any link.
pub(super) fn normalized(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut done, part| {
        if part == Component::ParentDir {
            _ = done.pop()
        } else {
            done.push(part)
        }
        done
    })
}

/// How a host spells a file when it looks for a rule.
#[derive(Clone)]
pub(super) struct Naming {
    pub dialect: Dialect,
    pub directory: PathBuf,
    /// What names are relative to: the repository on 1.x, the directory on 2.x.
    pub root: PathBuf,
    pub repository: PathBuf,
}

impl Naming {
    /// `path` is absolute.
    pub fn name<'a>(&self, path: &'a Path) -> Cow<'a, str> {
        if let Ok(inside) = path.strip_prefix(&self.root) {
            return inside.to_string_lossy();
        }
        let is_in_repository =
            self.repository.parent().is_some() && path.starts_with(&self.repository);
        let shared = self
            .root
            .ancestors()
            .enumerate()
            .find_map(|(ups, above)| Some((ups, path.strip_prefix(above).ok()?)));
        match shared.filter(|_| self.dialect == Dialect::V1 || is_in_repository) {
            Some((ups, rest)) => format!("{}{}", "../".repeat(ups), rest.display())
                .trim_end_matches('/')
                .to_owned()
                .into(),
            None => path.to_string_lossy(),
        }
    }

    /// The same for a rule, in which the root stands for everything.
    pub fn pattern(&self, path: &Path) -> String {
        if path == self.root { "*".into() } else { self.name(path).into() }
    }
}

/// What the user's rules say about reading files, or about editing them. A path is absolute, or
/// relative to the session's directory.
#[derive(Clone)]
pub struct PathRules {
    naming: Naming,
    general: Action,
    particular: Vec<Rule>,
}

impl PathRules {
    pub(super) fn new(agent: &Agent, permission: &str, naming: Naming) -> Self {
        let (general, particular) = stance(agent, permission);
        Self { naming, general, particular }
    }

    /// Whether they deny it or ask.
    pub fn protects(&self, file: &Path) -> bool {
        self.action(file) != Action::Allow
    }

    pub fn denies(&self, file: &Path) -> bool {
        self.action(file) == Action::Deny
    }

    /// Whether they protect whatever is below it.
    pub fn protects_folder(&self, folder: &Path) -> bool {
        let below = self.naming.pattern(&self.naming.directory.join(folder).join("*"));
        let start = below.trim_end_matches('*');
        for own in self.particular.iter().rev() {
            let own_start = own.pattern.split(['*', '?', '\\']).next().unwrap_or_default();
            if own.action == Action::Allow
                && (start.starts_with(own_start) || own_start.starts_with(start))
            {
                return false;
            }
            if covers(&own.pattern, &below) {
                return true;
            }
        }
        self.general != Action::Allow
    }

    fn action(&self, file: &Path) -> Action {
        let file = self.naming.directory.join(file);
        let name = self.naming.name(&file);
        let last = self.particular.iter().rfind(|own| matches(&own.pattern, &name));
        last.map_or(self.general, |own| own.action)
    }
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

    /// The wildcard as OpenCode defines it, by a regular expression.
    fn host_matches(pattern: &str, text: &str) -> bool {
        let mut source = pattern.replace('\\', "/").replace('*', ".*").replace('?', ".");
        if let Some(bare) = source.strip_suffix(" .*") {
            source = format!("{bare}( .*)?");
        }
        let matcher = grep_regex::RegexMatcher::new(&format!("^<{source}>$")).unwrap();
        let (line, mut is_found) = (format!("<{}>", text.replace('\\', "/")), false);
        let note = grep_searcher::sinks::UTF8(|_, _| Ok(!std::mem::replace(&mut is_found, true)));
        grep_searcher::Searcher::new().search_slice(matcher, line.as_bytes(), note).unwrap();
        is_found
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_wildcard_is_opencodes(pattern in r"[aé/\\ *?]{0,4}", text in r"[aé/\\ ]{0,3}") {
            prop_assert_eq!(matches(&pattern, &text), host_matches(&pattern, &text));
        }

        #[test]
        fn path_rules_decide_as_the_host_would(agent in agents()) {
            let naming = Naming { dialect: Dialect::V1, directory: "/repo/src".into(), root: "/repo".into(), repository: "/repo".into() };
            let rules = PathRules::new(&agent, "read", naming);
            for file in FILES {
                let path = Path::new("/repo").join(file);
                prop_assert_eq!(rules.protects(&path), decide(&agent.rules, "read", file) != Action::Allow);
                prop_assert!(rules.protects(&path) || !rules.protects_folder(path.parent().unwrap()));
            }
            let closed = agent_with([agent.rules, vec![rule("read", "src/gen/*", Action::Deny)]].concat());
            prop_assert!(PathRules::new(&closed, "read", rules.naming).protects_folder(Path::new("gen")));
        }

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
