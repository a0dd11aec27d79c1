//! How the hosts name files in rules, and what the user's rules say about a file.

use std::{
    borrow::Cow,
    path::{Component, Path, PathBuf},
};

use super::{
    Dialect,
    records::Agent,
    rules::{Action, Rule, stance},
    wildcard::{covers, matches},
};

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
    /// The strictest of these counts.
    stances: Vec<(Action, Vec<Rule>)>,
}

impl PathRules {
    pub(super) fn new(agents: &[&Agent], permission: &str, naming: Naming) -> Self {
        Self { naming, stances: agents.iter().map(|agent| stance(agent, permission)).collect() }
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
        self.stances.iter().any(|(general, particular)| {
            for own in particular.iter().rev() {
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
            *general != Action::Allow
        })
    }

    fn action(&self, file: &Path) -> Action {
        let file = self.naming.directory.join(file);
        let name = self.naming.name(&file);
        let actions = self.stances.iter().map(|(general, particular)| {
            let last = particular.iter().rfind(|own| matches(&own.pattern, &name));
            last.map_or(*general, |own| own.action)
        });
        actions.min().unwrap_or(Action::Ask)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::rules::{decide, rule, samples::*};

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn path_rules_decide_as_the_host_would(agent in agents()) {
            let naming = Naming { dialect: Dialect::V1, directory: "/repo/src".into(), root: "/repo".into(), repository: "/repo".into() };
            let rules = PathRules::new(&[&agent], "read", naming);
            for file in FILES {
                let path = Path::new("/repo").join(file);
                prop_assert_eq!(rules.protects(&path), decide(&agent.rules, "read", file) != Action::Allow);
                prop_assert!(rules.protects(&path) || !rules.protects_folder(path.parent().unwrap()));
            }
            let closed = agent_with([agent.rules, vec![rule("read", "src/gen/*", Action::Deny)]].concat());
            prop_assert!(PathRules::new(&[&closed], "read", rules.naming).protects_folder(Path::new("gen")));
        }
    }
}
