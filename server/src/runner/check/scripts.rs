//! Follows a check through shell scripts, package scripts and makefiles to the files that it runs.

use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
};

use serde_json::Value;

use super::command_line::commands;
use crate::files;

const SHELLS: [&str; 6] = [".", "bash", "dash", "sh", "source", "zsh"];
const INTERPRETERS: [&str; 9] =
    ["bun", "deno", "node", "perl", "php", "python", "ruby", "ts-node", "tsx"];
const PACKAGE_MANAGERS: [&str; 4] = ["bun", "npm", "pnpm", "yarn"];
const MOST_BYTES_OF_A_SCRIPT: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Scripts {
    /// Relative to the project.
    pub files: BTreeSet<String>,
    /// Names in the `scripts` of a `package.json`.
    pub package_scripts: BTreeSet<String>,
}

pub(super) fn scripts_run_by(line: &str, project: &Path) -> Scripts {
    let mut found = Scripts::default();
    // Each line, with the folder in which it runs.
    let (mut pending, mut seen) = (vec![(line.to_owned(), project.to_owned())], BTreeSet::new());
    while let Some((line, mut folder)) = pending.pop() {
        if !seen.insert((line.clone(), folder.clone())) || seen.len() > 1000 {
            continue;
        }
        for words in commands(&line) {
            let program = words[0].rsplit('/').next().unwrap_or_default();
            let mut operands = words[1..].iter().filter(|word| !word.starts_with('-'));
            let mut open = |name: &str| {
                let path = without_dots(&folder.join(name));
                found.files.extend(
                    path.strip_prefix(project)
                        .ok()
                        .map(|inside| inside.to_string_lossy().replace('\\', "/")),
                );
                read(&path)
            };
            let mut lines = Vec::new();
            if words[0].contains('/') {
                lines.extend(
                    open(&words[0]).filter(|text| {
                        text.lines().next().is_some_and(|first| first.ends_with("sh"))
                    }),
                );
            }
            match program {
                "cd" => folder.extend(operands.next()),
                "make" | "just" => {
                    let file = ["GNUmakefile", "makefile", "Makefile", "justfile"]
                        .into_iter()
                        .filter_map(open)
                        .next();
                    lines.push(recipes(
                        &file.unwrap_or_default(),
                        operands.map(String::as_str).collect(),
                    ));
                }
                _ if SHELLS.contains(&program) && words.iter().any(|word| word == "-c") => {
                    lines.extend(operands.next().cloned())
                }
                _ if SHELLS.contains(&program) => {
                    lines.extend(operands.next().and_then(|script| open(script)))
                }
                _ if INTERPRETERS.contains(
                    &program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
                ) =>
                {
                    operands.find(|word| *word != "run").and_then(|script| open(script));
                }
                _ => {}
            }
            if PACKAGE_MANAGERS.contains(&program) {
                let manifest: Value = read(&folder.join("package.json"))
                    .and_then(|text| files::parse_json(&text).ok())
                    .unwrap_or_default();
                let names = words[1..].iter().map(|word| if word == "t" { "test" } else { word });
                for name in
                    names.flat_map(|name| ["pre", "", "post"].map(|when| format!("{when}{name}")))
                {
                    lines.extend(manifest["scripts"][&name].as_str().map(Into::into));
                    found.package_scripts.insert(name);
                }
            }
            pending.extend(lines.into_iter().map(|line| (line, folder.clone())));
        }
    }
    found
}

/// The commands of these targets and of all that they need. Without targets, of the first.
fn recipes<'a>(makefile: &'a str, mut targets: Vec<&'a str>) -> String {
    let rule = |line: &'a str| {
        line.split_once(':').filter(|(name, rest)| {
            !name.starts_with([' ', '\t', '.', '#']) && !rest.starts_with('=')
        })
    };
    if targets.is_empty() {
        targets.extend(makefile.lines().find_map(rule).map(|(name, _)| name.trim()));
    }
    let (mut commands, mut done) = (String::new(), 0);
    while let Some(target) = targets.get(done).copied() {
        let mut is_inside = false;
        for line in makefile.lines() {
            if let Some((names, needs)) = rule(line) {
                is_inside = names.split_whitespace().any(|name| name == target);
                let new: Vec<&str> = needs
                    .split_whitespace()
                    .filter(|need| is_inside && !targets.contains(need))
                    .collect();
                targets.extend(new);
            } else if is_inside {
                commands += &format!("{}\n", line.trim_start_matches(['\t', ' ', '@', '-']));
            }
        }
        done += 1;
    }
    commands
}

/// The worker may have made it a pipe, or huge.
fn read(path: &Path) -> Option<String> {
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

#[test]
fn a_check_is_followed_to_the_files_that_it_runs_and_no_others() {
    let project = tempfile::tempdir().unwrap();
    std::fs::create_dir(project.path().join("web")).unwrap();
    for (name, text) in [
        (
            "Makefile",
            ".PHONY: test\ntest: lint\n\t@sh ci.sh\nlint:\n\t./lint\nserve:\n\tpython app.py\n",
        ),
        ("ci.sh", "cd web && npm test\nsh ci.sh"),
        (
            "web/package.json",
            r#"{"scripts": {"test": "node ../verify.js a.js", "start": "node b.js"}}"#,
        ),
    ] {
        std::fs::write(project.path().join(name), text).unwrap();
    }
    for (line, expected) in [
        ("make", "GNUmakefile Makefile ci.sh lint makefile verify.js web/ci.sh"),
        ("grep x a.txt && ruff check app.py", ""),
        ("bash -c 'python3.12 -u check.py app.py'", "check.py"),
    ] {
        assert_eq!(Vec::from_iter(scripts_run_by(line, project.path()).files).join(" "), expected);
    }
}
