//! What a repository had committed when a snapshot was taken.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::repo::{Repo, command};
use crate::content::Id;
use crate::rel_path::RelPath;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Head {
    pub repo: Repo,
    pub commit: String,
}

impl Head {
    /// The id of the committed content of each path, as this crate would hash it.
    pub fn ids(&self, paths: &[RelPath]) -> Vec<Option<Id>> {
        self.read(paths, |size, content| Id::of_stream(size, content).ok())
    }

    pub fn contents(&self, paths: &[RelPath]) -> Vec<Option<Vec<u8>>> {
        self.read(paths, |_, content| {
            let mut bytes = Vec::new();
            content.read_to_end(&mut bytes).ok().map(|_| bytes)
        })
    }

    fn read<T: Clone>(
        &self,
        paths: &[RelPath],
        take: impl Fn(u64, &mut dyn std::io::Read) -> Option<T>,
    ) -> Vec<Option<T>> {
        // Git reads one name on each line.
        let name = |path: &RelPath| match path.bytes() {
            bytes if bytes.contains(&b'\n') => Vec::new(),
            bytes => [self.commit.as_bytes(), b":", bytes].concat(),
        };
        let mut taken = vec![None; paths.len()];
        let _ =
            self.repo.read_blobs(&Vec::from_iter(paths.iter().map(name)), |at, size, content| {
                taken[at] = take(size, content);
                Ok(())
            });
        taken
    }

    /// Those of `paths` that pass through a filter on their way into git.
    pub fn filtered(&self, paths: &[&RelPath]) -> HashSet<Vec<u8>> {
        const PATHS_IN_ONE_COMMAND: usize = 100;
        let mut found = HashSet::new();
        for paths in paths.chunks(PATHS_IN_ONE_COMMAND) {
            let mut git = command(&self.repo.top, &self.repo.top);
            git.args(["check-attr", "-z", "filter", "--"])
                .args(paths.iter().map(|path| path.to_path()));
            let answer = git.output().map(|output| output.stdout).unwrap_or_default();
            let words: Vec<_> = answer.split(|&byte| byte == 0).collect();
            let filtered =
                words.as_chunks().0.iter().filter(|[_, _, value]| !value.starts_with(b"uns"));
            found.extend(filtered.map(|[path, ..]| path.to_vec()));
        }
        found
    }
}
