//! A policy as one table from paths to what a command may do there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::policy::{Policy, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Hidden,
    Read,
    Write,
}

/// The rule nearest above a path decides. In the map's order, a folder comes just before what it holds.
pub struct Rules(pub BTreeMap<PathBuf, Access>);

impl Rules {
    /// `real` gives the path that the kernel would see, or nothing for a path that needs no rule.
    pub fn of(policy: &Policy, real: impl Fn(&Path) -> Option<PathBuf>) -> Self {
        let root = policy.tree.root();
        let real = |path: &PathBuf| real(&root.join(path));
        let mut rules = Self(BTreeMap::from([
            ("/".into(), Access::Read),
            (policy.scratch.clone(), Access::Hidden),
        ]));
        if let Tree::Copy { project, .. } = &policy.tree {
            rules.set(project, Access::Hidden);
        }
        for path in policy.hidden.iter().filter_map(real) {
            rules.set(&path, Access::Hidden);
        }
        for path in policy.writable.iter().filter_map(real) {
            rules.set(&path, Access::Write);
        }
        rules.set(
            root,
            if matches!(policy.tree, Tree::ReadOnly { .. }) { Access::Read } else { Access::Write },
        );
        for path in policy.readable.iter().filter_map(real) {
            rules.change(&path, Access::Hidden, Access::Read);
        }

        for path in policy.read_only.iter().chain(policy.tree.layered_in_place()).filter_map(real) {
            rules.change(&path, Access::Write, Access::Read);
        }
        rules
    }

    pub fn set(&mut self, path: &Path, access: Access) {
        self.0.insert(path.to_owned(), access);
    }

    fn change(&mut self, path: &Path, from: Access, to: Access) {
        if self.at(path) == from {
            self.set(path, to);
        }
    }

    pub fn at(&self, path: &Path) -> Access {
        path.ancestors().find_map(|above| self.0.get(above).copied()).unwrap_or(Access::Read)
    }
}
