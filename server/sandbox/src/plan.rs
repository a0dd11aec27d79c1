//! Everything that a holder is told: a checked policy, and the sandbox's own folder.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, Step};
use crate::mechanism::Mechanism;
use crate::policy::{Policy, Tree, any_path};
use crate::rules::{Access, Rules};

pub const TEMPORARY_FOLDER: &str = "tmp";

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub mechanism: Mechanism,
    /// The tree's paths have no symbolic links in them, and those of the lists are absolute.
    pub policy: Policy,
    #[serde(with = "any_path")]
    pub folder: PathBuf,
    /// Features of later versions of Landlock are left unused.
    pub newest_landlock: u32,
}

impl Plan {
    /// Checks the policy and makes the sandbox's folder.
    pub fn new(mechanism: Mechanism, policy: &Policy, newest_landlock: u32) -> Result<Self> {
        let mut policy = policy.clone();
        policy.tree = checked_tree(policy.tree)?;
        let root = policy.tree.root().to_owned();
        let opened = |path: &PathBuf| opened_path(&root, path);
        policy.readable = policy.readable.iter().filter_map(opened).collect();
        policy.writable =
            policy.writable.iter().filter_map(opened).filter_map(|path| real(&path)).collect();
        for list in [&mut policy.hidden, &mut policy.read_only] {
            *list = list
                .iter()
                .flat_map(|path| in_copy_and_project(&policy.tree, &root.join(path)))
                .collect();
        }

        let making = format!("make a folder in {}", policy.scratch.display());
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&policy.scratch).step(&making)?;
        policy.scratch = existing_folder(&policy.scratch)?;
        let private = fs::Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix("").permissions(private).tempdir_in(&policy.scratch);
        Ok(Self { mechanism, policy, folder: folder.step(&making)?.keep(), newest_landlock })
    }

    /// Makes a folder in the sandbox's own.
    pub fn make_folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs::create_dir_all(&path).step(format_args!("make {}", path.display()))?;
        Ok(path)
    }

    pub fn temporary_folder(&self) -> PathBuf {
        self.folder.join(TEMPORARY_FOLDER)
    }

    pub fn set_variable(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.policy.environment.retain(|(other, _)| other != name);
        self.policy.environment.push((name.into(), value.as_ref().to_owned()));
    }

    /// The rules for mechanisms that leave every file at its own path. `real` is as for [`Rules::of`].
    pub fn rules(&self, real: impl Fn(&Path) -> Option<PathBuf>) -> Rules {
        let mut rules = Rules::of(&self.policy, real);
        rules.set(&self.temporary_folder(), Access::Write);
        rules
    }

    /// Drops the opened paths that an earlier command has turned into links to somewhere else.
    pub fn drop_redirected_paths(&mut self) {
        self.policy.writable.retain(|path| real(path).as_ref() == Some(path));
        self.policy.readable.retain(|path| opened_path(self.policy.tree.root(), path).is_some());
    }

    /// Where a command finds a path that lies in the copy, the project or its temporary folder.
    pub fn as_seen(&self, path: &Path) -> PathBuf {
        let temporary = moved(path, &self.temporary_folder(), Path::new("/tmp"));
        if let Some(path) = temporary.filter(|_| self.mechanism == Mechanism::Namespaces) {
            return path;
        }
        match &self.policy.tree {
            Tree::Copy { copy, project, .. } if self.mechanism.puts_copy_at_project_path() => {
                moved(path, copy, project)
            }
            Tree::Copy { copy, project, .. } => moved(path, project, copy),
            _ => None,
        }
        .unwrap_or_else(|| path.to_owned())
    }

    /// Turns the entries of `PATH`, `VIRTUAL_ENV` and the like from the hidden project to the copy.
    pub fn turn_variables_to_copy(&mut self) {
        let Tree::Copy { copy, project, .. } = &self.policy.tree else { return };
        for (_, value) in &mut self.policy.environment {
            let entries = std::env::split_paths(value)
                .map(|entry| moved(&entry, project, copy).unwrap_or(entry));
            let entries: Vec<OsString> = entries.map(PathBuf::into_os_string).collect();
            *value = moved(Path::new(value), project, copy)
                .filter(|_| project.as_os_str().as_encoded_bytes().contains(&b':'))
                .map_or_else(|| entries.join(OsStr::new(":")), PathBuf::into_os_string);
        }
    }
}

pub fn real(path: &Path) -> Option<PathBuf> {
    // Most stores of keys do not exist, and this finds that out in one call instead of one for each folder.
    path.exists().then(|| path.canonicalize().ok())?
}

fn moved(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    let rest = path.strip_prefix(from).ok()?;
    Some(to.components().chain(rest.components()).collect())
}

/// A path to protect in the copy is also one to protect in the project, whose files may show through.
fn in_copy_and_project(tree: &Tree, path: &Path) -> Vec<PathBuf> {
    let twin = match tree {
        Tree::Copy { copy, project, .. } if path != project => {
            moved(path, copy, project).or_else(|| moved(path, project, copy))
        }
        _ => None,
    };
    twin.into_iter().chain([path.to_owned()]).collect()
}

/// A path that the policy opens, with only its last part left as a link. A link that leads out of the tree opens
/// nothing, because a command may have made it.
fn opened_path(root: &Path, path: &Path) -> Option<PathBuf> {
    let path = root.join(path);
    let target = real(&path)?;
    if path.starts_with(root)
        && !target.starts_with(root)
        && !path.components().any(|c| c == Component::ParentDir)
    {
        return None;
    }
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Some(real(parent)?.join(name)),
        _ => Some(target),
    }
}

fn checked_tree(tree: Tree) -> Result<Tree> {
    Ok(match tree {
        Tree::ReadOnly { root } => Tree::ReadOnly { root: existing_folder(&root)? },
        Tree::InPlace { root, layered } => {
            Tree::InPlace { root: existing_folder(&root)?, layered: outermost(layered)? }
        }
        Tree::Copy { copy, project, layered } => {
            let (copy, project) = (existing_folder(&copy)?, existing_folder(&project)?);
            if copy.starts_with(&project) || project.starts_with(&copy) {
                let (copy, project) = (copy.display(), project.display());
                return Err(Error::Policy(format!(
                    "the copy {copy} and the project {project} overlap"
                )));
            }
            Tree::Copy { copy, project, layered: outermost(layered)? }
        }
    })
}

fn existing_folder(path: &Path) -> Result<PathBuf> {
    real(path)
        .filter(|folder| folder.is_dir() && folder.parent().is_some())
        .ok_or_else(|| Error::Policy(format!("{} is not a folder below the root", path.display())))
}

/// The layered paths in order, less those that lie inside another.
fn outermost(layered: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let is_plain = |path: &Path| path.components().all(|part| matches!(part, Component::Normal(_)));
    if let Some(path) = layered.iter().find(|path| path.as_os_str().is_empty() || !is_plain(path)) {
        return Err(Error::Policy(format!(
            "the layered path \"{}\" does not lie inside the tree",
            path.display()
        )));
    }
    let mut layered: Vec<PathBuf> =
        layered.iter().map(|path| path.components().collect()).collect();
    layered.sort();
    layered.dedup_by(|inner, outer| inner.starts_with(outer));
    Ok(layered)
}
