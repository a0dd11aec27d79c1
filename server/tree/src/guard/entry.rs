//! One entry of a scope: a path or a glob. Either covers all that lies in a folder which it matches.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::resolve::{resolve_existing_part, without_dots};
use crate::project::Project;
use crate::rel_path::RelPath;

const LONGEST_PATH: usize = 4096;
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// In the top. With a glob, this is the folder that the glob starts in.
    pub path: RelPath,
    pub glob: Option<GlobMatcher>,
}

impl Entry {
    /// The entry as written and with links resolved, since a write through a link shows up at its target.
    pub fn parse(project: &Project, text: &str) -> Result<Vec<Self>, &'static str> {
        if text.trim().is_empty() || text.contains('\0') || text.len() > LONGEST_PATH {
            return Err("is not a path");
        }
        let text = text.replace('\\', "/");
        let written = without_dots(&project.root().join(&text));
        let (start, pattern) = split(&written);
        let resolved = resolve_existing_part(&start);
        let names_drive =
            matches!(text.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
        if !resolved.starts_with(project.top()) || (cfg!(unix) && names_drive) {
            return Err("leads outside the project");
        }
        let starts =
            [start, resolved].into_iter().filter_map(|it| RelPath::between(project.top(), &it));
        if matches!(&pattern[..], "" | "*" | "**" | "**/*") {
            return Ok(starts.map(|path| Self { path, glob: None }).collect());
        }

        let depth = if text.trim_end_matches('/').contains('/') { "" } else { "**/" };
        let glob = format!("{depth}{}", pattern.trim_end_matches("/**"));
        let glob =
            GlobBuilder::new(&glob).literal_separator(true).build().map(|it| it.compile_matcher());
        // A name with brackets alone, such as `[id].tsx`, may well be a file that does not exist yet.
        let may_be_literal = !pattern.contains(['*', '?']);
        if glob.is_err() && !may_be_literal {
            return Err("is not a valid glob");
        }
        let mut entries = Vec::new();
        for path in starts {
            entries.extend(
                may_be_literal.then(|| Self { path: path.join(pattern.as_bytes()), glob: None }),
            );
            entries.extend(
                glob.iter().map(|glob| Self { path: path.clone(), glob: Some(glob.clone()) }),
            );
        }
        Ok(entries)
    }

    /// The innermost of `path` and its folders that this entry matches.
    pub fn matching(&self, path: &RelPath) -> Option<RelPath> {
        if !path.is_within(&self.path) {
            return None;
        }
        let Some(glob) = &self.glob else { return Some(self.path.clone()) };
        (path.folders().chain([path.clone()]))
            .filter(|it| *it != self.path && it.is_within(&self.path))
            .filter(|it| glob.is_match(it.seen_from(&self.path).to_path()))
            .last()
    }

    pub fn pattern(&self) -> &str {
        self.glob.as_ref().map_or("", |glob| glob.glob().glob())
    }

    /// OpenCode's wildcards that match all that this entry covers, and maybe more.
    pub fn wildcards_for_more(&self) -> Vec<String> {
        let mut wide = String::new();
        // Classes and alternatives can hold any letter, so the rest of the pattern goes with the first of them.
        let pattern = self.pattern().replace("**/", "*");
        for letter in pattern.split_inclusive(['[', '{']).next().unwrap_or_default().chars() {
            if !WILDCARDS.contains(&letter) {
                wide.push(letter);
            } else if !wide.ends_with('*') {
                wide.push('*');
            }
        }
        self.with_contents(&wide)
    }

    /// OpenCode's wildcards that match only what this entry covers. Its `*` crosses folders, so many globs have none.
    pub fn wildcards_for_less(&self) -> Vec<String> {
        let pattern = self.pattern();
        let (anywhere, name) =
            pattern.strip_prefix("**/").map_or((false, pattern), |name| (true, name));
        let fixed = if anywhere { name.strip_prefix('*').unwrap_or(name) } else { name };
        if fixed.strip_suffix('*').unwrap_or(fixed).contains(WILDCARDS)
            || self.path.to_string().contains(['*', '?', '\\'])
        {
            return Vec::new();
        }
        let mut found = self.with_contents(name);
        if anywhere && !name.starts_with('*') {
            found.extend(self.with_contents(&format!("*/{name}")));
        }
        found
    }

    fn with_contents(&self, wildcard: &str) -> Vec<String> {
        let path = if wildcard.is_empty() {
            self.path.clone()
        } else {
            self.path.join(wildcard.as_bytes())
        };
        match path.to_string() {
            _ if path.is_root() => vec!["*".into()],
            whole if wildcard.ends_with('*') => vec![whole],
            whole => vec![format!("{whole}/*"), whole],
        }
    }
}

/// Parts a path before its first name that has a wildcard and does not exist as it is spelled.
fn split(path: &Path) -> (PathBuf, String) {
    let mut start = PathBuf::new();
    let mut names = path.iter().peekable();
    while let Some(name) = names.next_if(|name| {
        !name.to_string_lossy().contains(WILDCARDS) || start.join(name).symlink_metadata().is_ok()
    }) {
        start.push(name);
    }
    (start, names.map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/"))
}
