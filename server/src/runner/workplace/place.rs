//! The steps that a task takes in either kind of workplace.

use std::path::{Path, PathBuf};

use ocmcp_tree::{Change, Changes};

use super::{in_copy::InCopy, in_place::InPlace};
use crate::{
    error::Result,
    opencode::records::ToolUse,
    runner::{
        plan::{Guards, Writing},
        warden::View,
    },
};

pub enum Workplace {
    InPlace(Box<InPlace>),
    InCopy(Box<InCopy>),
}

impl Workplace {
    /// The project's folder, or its copy.
    pub fn folder(&self) -> &Path {
        match self {
            Self::InPlace(place) => place.before.root(),
            Self::InCopy(copy) => copy.lease.path(),
        }
    }

    pub fn view(&self, guards: &Guards, writing: &Writing, network: bool) -> View {
        let view = View::for_reading(
            &guards.confinement,
            &guards.protected_files,
            writing.project.top(),
            network,
        );
        match self {
            Self::InPlace(place) => {
                // Each layer is a mount, and a cache that is lost costs nothing.
                let is_cache = |folder: &PathBuf| folder.ends_with("__pycache__");
                let folders =
                    place.before.ignored_folders().into_iter().filter(|folder| !is_cache(folder));
                View {
                    layered: folders.chain(place.before.too_large()).collect(),
                    writable: Some((place.before.clone(), writing.scope.clone())),
                    ..view
                }
            }
            Self::InCopy(copy) => View {
                copy: Some(copy.lease.top().into()),
                layered: copy.lease.layered(),
                withheld: copy.lease.withheld(),
                borrowed: copy.lease.readable(),
                writable: Some((copy.lease.snapshot().clone(), writing.scope.clone())),
                ..view
            },
        }
    }

    /// Keeps what a check wrote from being taken for the worker's.
    pub fn begin_turn(&mut self) -> Result<()> {
        match self {
            Self::InPlace(place) => place.begin_turn(),
            Self::InCopy(copy) => copy.begin_turn(),
        }
    }

    /// All that the worker has changed so far. `calls` are those of its last turn, if all are known.
    pub fn inspect(&mut self, calls: Option<&[ToolUse]>, view: &View) -> Result<Changes> {
        match self {
            Self::InPlace(place) => place.inspect(calls, view),
            Self::InCopy(copy) => copy.inspect(),
        }
    }

    /// Readies the files for a run of the check, without the changes that `sets_aside` picks.
    pub fn begin_check(&mut self, sets_aside: impl Fn(&Change) -> bool) -> Result<()> {
        match self {
            Self::InPlace(place) => place.begin_check(sets_aside),
            Self::InCopy(copy) => copy.begin_check(sets_aside),
        }
    }
}
