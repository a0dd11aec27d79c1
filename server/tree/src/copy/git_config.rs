//! The settings of a copy's repository.

use std::path::PathBuf;

use crate::error::Result;
use crate::git::Repo;
use crate::platform::os_name;

/// Settings that lead to other places or hold keys, and those that describe the user's git folder itself.
const LEFT_OUT: &str = "remote. remotes. url. push. credential. http. sendemail. include. includeif. extensions. \
                        lfs.url lfs.pushurl lfs.storage core.worktree core.bare core.repositoryformatversion \
                        core.sshcommand core.gitproxy core.askpass";
const NAMES_LEFT_OUT: [&str; 6] = ["url", "remote", "token", "pass", "secret", "apikey"];
/// Of the settings from outside the repository, only those that decide how files compare and who commits are taken over.
const TAKEN_FROM_OUTSIDE: &str = "user. filter. diff. merge. core.autocrlf core.eol core.safecrlf core.symlinks \
                                  core.longpaths core.excludesfile core.attributesfile";
/// The copy has the project's sizes and modification times but other inodes, so the project's index holds only if git
/// compares no more than those. Hooks, monitors and upkeep stay off.
const ALWAYS: &str = "[core]\n\tbare = false\n\tcheckStat = minimal\n\ttrustctime = false\n\tuntrackedCache = false\n\
                      \tfsmonitor = false\n\thooksPath = /dev/null\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n";

#[derive(Default)]
pub(super) struct Config {
    lines: String,
    is_sha256: bool,
    /// The files that the settings came from, included ones too.
    pub files: Vec<PathBuf>,
}

impl Config {
    pub fn read(repo: &Repo) -> Result<Self> {
        let listing = repo.run(&["config", "--list", "--null", "--show-scope", "--show-origin"])?;
        let words: Vec<_> = listing.split(|&byte| byte == 0).collect();
        let mut config = Self::default();
        for [scope, origin, setting] in words.as_chunks().0 {
            let Some(file) = origin.strip_prefix(b"file:").map(|file| repo.top.join(os_name(file)))
            else {
                continue;
            };
            if !config.files.contains(&file) {
                config.files.push(file);
            }
            let setting = String::from_utf8_lossy(setting);
            let (key, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
            config.is_sha256 |= (key, value) == ("extensions.objectformat", "sha256");
            config.add(key, value, matches!(*scope, b"local" | b"worktree"));
        }
        config.files =
            config.files.iter().filter_map(|file| dunce::canonicalize(file).ok()).collect();
        Ok(config)
    }

    fn add(&mut self, key: &str, value: &str, is_own: bool) {
        let Some((section, name)) = key.rsplit_once('.') else { return };
        let is_in = |list: &str| list.split(' ').any(|start| key.starts_with(start));
        // Its URL is what marks a submodule as in use.
        let (name, value) = if key.starts_with("submodule.") && name == "url" {
            ("active", "true")
        } else {
            (name, value)
        };
        if is_in(LEFT_OUT)
            || NAMES_LEFT_OUT.iter().any(|word| name.contains(word))
            || !(is_own || is_in(TAKEN_FROM_OUTSIDE))
        {
            return;
        }
        let quote = |text: &str| {
            format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
        };
        let section = section
            .split_once('.')
            .map_or(section.into(), |(kind, which)| format!("{kind} {}", quote(which)));
        self.lines += &format!("[{section}]\n\t{name} = {}\n", quote(value));
    }

    pub fn text(&self) -> String {
        let format = match self.is_sha256 {
            true => {
                "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
            }
            false => "[core]\n\trepositoryformatversion = 0\n",
        };
        format!("{format}{}{ALWAYS}", self.lines)
    }
}
