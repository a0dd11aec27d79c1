//! Follows a check through shell scripts, package scripts and makefiles to the files that it runs.

use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
};

use serde_json::Value;

use super::{command_line::commands, makefile};
use crate::files;

const SHELLS: [&str; 6] = [".", "bash", "dash", "sh", "source", "zsh"];
const INTERPRETERS: [&str; 9] =
    ["bun", "deno", "node", "perl", "php", "python", "ruby", "ts-node", "tsx"];
const PACKAGE_MANAGERS: [&str; 7] = ["bun", "npm", "npm-run-all", "pnpm", "run-p", "run-s", "yarn"];
const FOLDER_OPTIONS: [&str; 7] =
    ["-C", "-w", "--cwd", "--dir", "--directory", "--prefix", "--workspace"];
const OPTIONS_WITH_VALUE: [&str; 6] = ["-o", "-r", "-W", "-X", "--import", "--require"];
const MOST_BYTES_OF_A_SCRIPT: u64 = 1 << 20;
const MOST_LINES_FOLLOWED: usize = 1000;
const MOST_FOLDERS: usize = 32;

/// Paths are relative to the project, and need not exist.
#[derive(Default)]
pub(super) struct Scripts {
    /// What a shell or an interpreter runs.
    pub files: BTreeSet<String>,
    /// Those of `files` that are no shell scripts.
    pub programs: BTreeSet<String>,
    pub makefiles: BTreeSet<String>,
    /// Files that make would read in place of the makefile that is there.
    pub shadows: BTreeSet<String>,
    /// Names in the `scripts` of a `package.json`.
    pub package_scripts: BTreeSet<String>,
    /// Of all the commands that were met.
    pub words: BTreeSet<String>,
}

struct Walk<'a> {
    project: &'a Path,
    read: &'a dyn Fn(&Path) -> Option<String>,
    found: Scripts,
    /// Each text, with the folders in which it may run.
    pending: Vec<(String, BTreeSet<PathBuf>)>,
}

/// Only a shell could tell where a `cd` still holds, so names are tried in every folder met so far.
pub(super) fn scripts_run_by(
    line: &str,
    project: &Path,
    read: &dyn Fn(&Path) -> Option<String>,
) -> Scripts {
    let pending = vec![(line.into(), [project.into()].into())];
    let (mut walk, mut seen) =
        (Walk { project, read, found: Scripts::default(), pending }, BTreeSet::new());
    while let Some((line, mut folders)) = walk.pending.pop() {
        if seen.len() < MOST_LINES_FOLLOWED && seen.insert((line.clone(), folders.clone())) {
            commands(&line).iter().for_each(|words| walk.command(words, &mut folders));
        }
    }
    walk.found
}

impl Walk<'_> {
    fn command(&mut self, words: &[String], folders: &mut BTreeSet<PathBuf>) {
        self.found.words.extend(words.iter().cloned());
        let program = words[0].rsplit('/').next().unwrap_or_default();
        let mut operands = words.windows(2).filter_map(|pair| {
            let is_value = OPTIONS_WITH_VALUE.contains(&pair[0].as_str()) || pair[1] == "pipefail";
            (!is_value && !pair[1].starts_with('-')).then_some(pair[1].as_str())
        });
        if ["cd", "pushd"].contains(&program) {
            let mut entered = operands.next().map(|name| within(folders, name)).unwrap_or_default();
            entered.truncate(MOST_FOLDERS.saturating_sub(folders.len()));
            return folders.extend(entered);
        }
        let option = |names| option_value(words, names);
        let homes = option(&FOLDER_OPTIONS)
            .map_or_else(|| folders.iter().cloned().collect(), |name| within(folders, name));
        if words[0].contains('/') {
            self.script(&words[0], folders, false);
        }
        if SHELLS.contains(&program) {
            let runs_text = words[1..]
                .iter()
                .take_while(|word| word.starts_with('-'))
                .any(|word| !word.starts_with("--") && word.contains('c'));
            match operands.find(|word| *word != "<") {
                Some(text) if runs_text => self.pending.push((text.into(), folders.clone())),
                Some(name) => self.script(name, folders, true),
                None => {}
            }
        } else if ["gmake", "just", "make"].contains(&program) {
            let values = [option(&FOLDER_OPTIONS), option(&["-f", "--file"])];
            let targets: Vec<_> = operands
                .filter(|word| !values.contains(&Some(word)) && !word.contains('='))
                .filter(|word| word.parse::<u32>().is_err())
                .collect();
            let usual = if program == "just" { makefile::JUSTFILES } else { makefile::NAMES };
            let names = values[1].map_or(usual.to_vec(), |name| vec![name]);
            homes.iter().for_each(|folder| self.makefile(folder, &names, &targets));
        } else if INTERPRETERS
            .contains(&program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        {
            match option(&["-m"]).map(|module| module.replace('.', "/")) {
                Some(module) => [".py", "/__main__.py"]
                    .iter()
                    .for_each(|end| self.script(&format!("{module}{end}"), folders, false)),
                None => (operands.find(|word| *word != "run").iter())
                    .for_each(|name| self.script(name, folders, false)),
            }
        }
        if PACKAGE_MANAGERS.contains(&program) {
            homes.iter().for_each(|folder| self.package_scripts(folder, &words[1..]));
        }
    }

    fn script(&mut self, name: &str, folders: &BTreeSet<PathBuf>, is_for_shell: bool) {
        for path in within(folders, name) {
            let is_shell = |text: &String| {
                text.lines().next().is_some_and(|first| {
                    let mut words = first.split([' ', '/']);
                    !first.starts_with("#!") || words.any(|word| SHELLS.contains(&word))
                })
            };
            let is_shells =
                is_for_shell || path.extension().is_none_or(|end| end == "sh" || end == "bash");
            let name = self.name_of(&path);
            match (self.read)(&path).filter(|text| is_for_shell || (is_shells && is_shell(text))) {
                Some(text) => {
                    // Scripts often reach their neighbours by way of their own path.
                    let mut folders = folders.clone();
                    folders.extend(path.parent().map(Into::into));
                    self.pending.push((text.replace("$(dirname $0)", "."), folders));
                }
                None => self.found.programs.extend(name.clone()),
            }
            self.found.files.extend(name);
        }
    }

    /// Make reads the first of `names` that exists.
    fn makefile(&mut self, folder: &Path, names: &[&str], targets: &[&str]) {
        let paths: Vec<_> = names.iter().map(|name| without_dots(&folder.join(name))).collect();
        let Some(first) = paths.iter().position(|path| (self.read)(path).is_some()) else { return };
        let shadows: Vec<_> = paths[..first].iter().filter_map(|path| self.name_of(path)).collect();
        self.found.shadows.extend(shadows);
        let (mut unread, mut seen, mut whole) =
            (vec![paths[first].clone()], BTreeSet::new(), String::new());
        while let Some(path) = unread.pop() {
            if seen.insert(path.clone()) {
                let text = (self.read)(&path).unwrap_or_default();
                unread.extend(makefile::included(&text).map(|it| without_dots(&folder.join(it))));
                self.found.makefiles.extend(self.name_of(&path));
                whole = whole + &text + "\n";
            }
        }
        self.pending.push((makefile::recipes(&whole, targets), [folder.into()].into()));
    }

    fn package_scripts(&mut self, folder: &Path, words: &[String]) {
        let manifest: Value = (self.read)(&folder.join("package.json"))
            .and_then(|text| files::parse_json(&text).ok())
            .unwrap_or_default();
        let names = words.iter().map(|word| if word == "t" { "test" } else { word });
        for name in names.flat_map(|name| ["pre", "", "post"].map(|when| format!("{when}{name}"))) {
            let line = manifest["scripts"][&name].as_str();
            self.pending.extend(line.map(|line| (line.into(), [folder.into()].into())));
            self.found.package_scripts.insert(name);
        }
    }

    fn name_of(&self, path: &Path) -> Option<String> {
        let depth = self.project.ancestors().position(|folder| path.starts_with(folder))?;
        let inside = path.strip_prefix(self.project.ancestors().nth(depth)?).ok()?;
        Some("../".repeat(depth) + &inside.to_string_lossy().replace('\\', "/"))
    }
}

/// The places that a name can mean. A variable at its start may stand for any of the folders.
fn within(folders: &BTreeSet<PathBuf>, name: &str) -> Vec<PathBuf> {
    let name = match name.strip_prefix('$') {
        Some(rest) => rest.split_once('/').map_or(".", |(_, rest)| rest),
        None => name,
    };
    folders.iter().map(|folder| without_dots(&folder.join(name))).collect()
}

fn option_value<'a>(words: &'a [String], names: &[&str]) -> Option<&'a str> {
    words.iter().enumerate().find_map(|(at, word)| match word.split_once('=') {
        Some((name, value)) => names.contains(&name).then_some(value),
        None => words.get(at + 1).filter(|_| names.contains(&word.as_str())).map(String::as_str),
    })
}

/// The worker may have made it a pipe, or huge.
pub(super) fn read(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MOST_BYTES_OF_A_SCRIPT)?;
    std::fs::read_to_string(path).ok()
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        match part {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
        plain
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;

    use super::*;

    /// The files that the line runs, of those that exist.
    fn run_by(line: &str, files: &HashMap<String, String>) -> BTreeSet<String> {
        let read = |path: &Path| files.get(path.strip_prefix("/p").ok()?.to_str()?).cloned();
        let found = scripts_run_by(line, Path::new("/p"), &read);
        found.files.into_iter().chain(found.makefiles).filter(|it| files.contains_key(it)).collect()
    }

    #[test]
    fn a_check_is_followed_to_the_files_that_it_runs_and_no_others() {
        let files = [
            (
                "Makefile",
                "include a.mk\nPY ?= python\ntest: lint\n\t@sh ci.sh\nserve:\n\t$(PY) app.py\n",
            ),
            ("a.mk", "lint:\n\t./lint\n"),
            ("lint", ""),
            ("app.py", ""),
            ("verify.js", ""),
            ("ci.sh", "cd web && npm test\nsh ci.sh"),
            ("web/b.js", ""),
            (
                "web/package.json",
                r#"{"scripts": {"test": "node ../verify.js b.js", "start": "node b.js"}}"#,
            ),
        ];
        let files = files.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect();
        for (line, expected) in [
            ("make -j 4", "Makefile a.mk ci.sh lint verify.js"),
            ("make serve", "Makefile a.mk app.py"),
            ("grep x lint && ruff check app.py", ""),
            ("bash -ec 'python3.12 -W error app.py lint'", "app.py"),
            ("(cd web; true); python -m app", "app.py"),
            ("npm --prefix web start", "web/b.js"),
        ] {
            assert_eq!(Vec::from_iter(run_by(line, &files)).join(" "), expected, "{line}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_link_of_a_chain_is_found(ways in prop::collection::vec(0..7_usize, 1..6)) {
            let (mut files, mut line) = (HashMap::new(), "true".to_owned());
            for (at, way) in ways.into_iter().enumerate() {
                let (name, text, call) = match way {
                    0 => (format!("s{at}.sh"), line, format!("bash -eu -o pipefail s{at}.sh")),
                    1 => (format!("s{at}"), format!("#!/bin/sh -e\n{line}"), format!("CI=1 ./s{at} 2>&1 | tail")),
                    2 => (format!("d{at}/s.sh"), format!("cd ..\n{line}"), format!("cd d{at} && sh s.sh")),
                    3 => (format!("s{at}.sh"), line, format!(". \"$ROOT/s{at}.sh\"")),
                    4 => (format!("{at}.mk"), format!("all: a\na:\n\t@{}", line.replace('$', "$$")), format!("make -f {at}.mk")),
                    5 => (format!("d{at}/Makefile"), format!("t:\n\tcd .. && {}", line.replace('$', "$$")), format!("make -C d{at} t")),
                    _ => (format!("a {at}.sh"), line, format!("timeout 9 sh 'a {at}.sh'")),
                };
                files.insert(name, text);
                line = call;
            }
            let expected = files.keys().cloned().collect();
            files.insert("unused.sh".into(), line.clone());
            prop_assert_eq!(run_by(&line, &files), expected);
        }

        #[test]
        fn any_text_is_followed_to_an_end(text in "(make|sh|cd|npm|include| |\\.\\.|/|a|-c|-C|-f|\\$\\(a\\)|=|:|\n|\t|'|é){0,24}") {
            let found = scripts_run_by(&text, Path::new("/p"), &|_| Some(text.clone()));
            prop_assert!(found.programs.is_subset(&found.files));
        }
    }
}
