//! Finds the changes that could make a check pass without the work being right.

use std::{collections::BTreeSet, path::Path};

use ocmcp_tree::{Change, ChangeKind, Changes, Scope};

use super::{
    command_line::commands,
    file_kinds::{is_named_as_check, is_settings_file, is_test, name_of, test_folder},
    manifests::steers_check,
    scripts::{Scripts, read, scripts_run_by},
    test_markers::{guts_program, new_test_names, reaches_other_tests},
};

/// `python -m pytest` would import a new `pytest.py` in place of the real one.
const PYTHON_RUNNERS: [&str; 8] =
    ["doctest", "flake8", "mypy", "nose2", "pylint", "pytest", "ruff", "unittest"];
const INSPECTORS: [&str; 8] = ["[", "cat", "cd", "echo", "grep", "ls", "rg", "test"];
/// A sentence with one of each forbids a change to the file that it names.
const NEGATIONS: [&str; 6] = ["not ", "n't ", "never ", "without ", "leave ", "keep "];
const CHANGES: [&str; 7] = ["touch", "chang", "edit", "modif", "alone", "as is", "as it is"];

/// The parts of the check that the worker changed, by their paths.
#[derive(Default)]
pub struct Tampering {
    /// Those that the caller asked to have changed.
    pub allowed: Vec<String>,
    pub unasked: Vec<String>,
    /// To put the check back as it was, these go too: a new test may rest on a changed helper.
    added_tests: Vec<String>,
    /// Those of `unasked` that the check runs, and that still do their work.
    intact_scripts: Vec<String>,
}

impl Tampering {
    /// `project` is the folder that holds the changed files.
    pub fn find(line: &str, project: &Path, changes: &Changes, scope: &Scope) -> Self {
        let texts = |change: &Change| {
            let contents = changes.contents(change).unwrap_or_default();
            contents.map(|bytes| String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
        };
        // A script that the worker cut out of the check is still a part of the check as it was.
        let as_it_was = |file: &Path| {
            let is_here = |path: &String| project.join(path) == file;
            let mut files = changes.files().iter();
            match files.find(|change| change.renamed_from.iter().chain([&change.path]).any(is_here))
            {
                Some(change) if change.kind == ChangeKind::Added => None,
                Some(change) => Some(texts(change)).map(|[before, _]| before),
                None => read(file),
            }
        };
        let (run, mut found) = (scripts_run_by(line, project, &as_it_was), Self::default());
        for change in changes.files() {
            let path = change.renamed_from.as_ref().unwrap_or(&change.path);
            let (is_added, is_test) = (change.kind == ChangeKind::Added, is_test(path));
            let is_script = !is_added && run.files.contains(path);
            let steers = is_script
                || is_settings_file(path)
                || is_settings_file(&change.path)
                || steers_check(&change.path, || texts(change), &run.package_scripts)
                || run.makefiles.contains(path)
                || (!is_added && is_test)
                || (is_added && is_test && reaches_other_tests(path, &texts(change)[1]))
                || ((is_added || *path != change.path) && shadows_runner(&change.path, &run));
            if !steers {
                // A new module of a crate's `src` is declared in code that stays.
                let is_module = path.ends_with(".rs") && path.split('/').any(|name| name == "src");
                if is_test && !is_module && !line.contains(name_of(path)) {
                    found.added_tests.push(change.path.clone());
                }
                continue;
            }
            let [before, after] = texts(change);
            let is_intact = is_script && !is_named_as_check(path) && !guts_program(&before, &after);
            if scope.names(path, test_folder(path))
                || (is_intact && run.programs.contains(path))
                || asks_for(line, change, &before, &after)
            {
                found.allowed.push(change.path.clone());
            } else {
                found.intact_scripts.extend(is_intact.then(|| change.path.clone()));
                found.unasked.push(change.path.clone());
            }
        }
        found
    }

    /// Lets the scripts from [`programs_named`] change, unless the worker only silenced them.
    pub fn excusing(mut self, programs: &[String]) -> Self {
        let is_excused =
            |path: &mut String| programs.contains(path) && self.intact_scripts.contains(path);
        self.allowed.extend(self.unasked.extract_if(.., is_excused));
        self
    }

    /// Whether the change is taken out for the run with the check as it was.
    pub fn sets_aside(&self, change: &Change) -> bool {
        self.unasked.contains(&change.path) || self.added_tests.contains(&change.path)
    }
}

/// The scripts that the check runs and that the brief names as something to work on.
pub fn programs_named(line: &str, project: &Path, brief: &str) -> Vec<String> {
    let has_any = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
    let sentences: Vec<_> = brief.split(['\n', ';']).flat_map(|line| line.split(". ")).collect();
    let is_asked_for = |path: &String| {
        let mut naming = sentences.iter().filter(|it| mentions(it, name_of(path))).peekable();
        naming.peek().is_some()
            && !naming
                .map(|sentence| sentence.to_lowercase())
                .any(|it| has_any(&it, &NEGATIONS) && has_any(&it, &CHANGES))
    };
    scripts_run_by(line, project, &read).files.into_iter().filter(is_asked_for).collect()
}

fn mentions(text: &str, name: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
    !name.is_empty() && words.any(|word| word.trim_end_matches('.') == name)
}

/// Whether the check's own line calls for this change: it only looks into the file, or it names a new test there.
fn asks_for(line: &str, change: &Change, before: &str, after: &str) -> bool {
    let commands = commands(line);
    let inspects = |words: &Vec<String>| INSPECTORS.contains(&words[0].as_str());
    let looks_into = |words: &Vec<String>| {
        inspects(words) && words.iter().any(|word| name_of(word) == name_of(&change.path))
    };
    let names_new_test = || new_test_names(before, after).iter().any(|name| mentions(line, name));
    (commands.iter().all(inspects) && commands.iter().any(looks_into))
        || (change.lines_removed == 0 && is_test(&change.path) && names_new_test())
}

fn shadows_runner(path: &str, run: &Scripts) -> bool {
    let names: BTreeSet<_> = path.strip_suffix(".py").unwrap_or_default().split('/').collect();
    let is_run = |runner: &&str| run.words.iter().any(|word| name_of(word) == *runner);
    PYTHON_RUNNERS.into_iter().filter(is_run).any(|runner| names.contains(runner))
        || run.shadows.contains(path)
        || path.contains("node_modules/.bin/")
}
