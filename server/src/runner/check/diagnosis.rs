//! Tells the failures of a check that no edit would mend, so that no heal round is paid for them.

use std::path::Path;

use ocmcp_sandbox::Refusal;

use super::{command_line::commands, process::Ran};
use crate::{
    advice,
    error::{Code, Error, Result},
};

/// What a shell runs by itself, as far as a check would start with it.
const SHELL_WORDS: &str = ". : [ [[ alias case cd echo eval exit export false for hash kill printf pushd pwd read set \
                           source test trap true type ulimit umask unset until wait";

/// How shells and task runners say that a word of the command, here `{}`, does not exist.
const NO_PROGRAM: [&str; 5] = [
    ": {}: not found",
    ": {}: command not found",
    ": {}: No such file",
    ": {}: Permission denied",
    "'{}' is not recognized",
];
const NO_ARGUMENT: [&str; 9] = [
    ": No module named {}\n",
    "Missing script: \"{}\"",
    "No rule to make target '{}'.",
    "no such command: `{}`",
    "cannot open {}: No such file",
    "can't cd to {}\n",
    "cd: {}: No such file",
    "bash: {}: No such file",
    "Failed to spawn: `{}`",
];

/// Fails if the check's first program is missing, unless the brief suggests that the worker is to make it.
pub fn preflight(line: &str, project: &Path, brief: &str) -> Result<()> {
    let first = commands(line).into_iter().flatten().next().unwrap_or_default();
    let is_literal = first.chars().all(|c| c.is_alphanumeric() || "/._-+".contains(c));
    // A variable or a wrapper before it may change where the program is looked for.
    if cfg!(windows) || !is_literal || !line.trim_start().starts_with(&first) || first.is_empty() {
        return Ok(());
    }
    let is_there = if first.contains('/') {
        let outermost = first.trim_start_matches(['.', '/']).split('/').next().unwrap_or_default();
        project.join(&first).exists() || (!first.starts_with('/') && brief.contains(outermost))
    } else {
        SHELL_WORDS.split(' ').any(|word| word == first)
            || which::which_in(&first, std::env::var_os("PATH"), project).is_ok()
    };
    let has_alternative = line.contains("||") || line.contains(';');
    if is_there || has_alternative {
        Ok(())
    } else {
        Err(cannot_run(&format!("there is no program `{first}`")))
    }
}

/// The error that ends the task, for a failed run that the worker could do nothing about.
pub fn diagnose(line: &str, ran: &Ran, seconds: u64) -> Option<Error> {
    if ran.exit_code.is_none() {
        let why = format!("The check did not finish within {seconds} s, and was stopped.");
        return Some(Code::TimedOut.error(why).next(advice::ALLOW_LONGER_CHECK));
    }
    if let Some(refusal) = &ran.refusal {
        let (what, next) = setting_for(refusal);
        return Some(
            Code::SandboxRefused
                .error(format!("The check failed, and it seems to need {what}."))
                .next(next),
        );
    }
    missing_part(line, ran).map(|what| cannot_run(&what))
}

/// What the sandbox refused, and how to allow it.
pub fn setting_for(refusal: &Refusal) -> (String, &'static str) {
    match refusal {
        Refusal::Network => ("the network, which the sandbox closes".into(), advice::ALLOW_NETWORK),
        Refusal::Write(path) => (
            format!("to write to {}, which the sandbox forbids", path.display()),
            "If that is safe, the user can add the path to OCMCP_SANDBOX_WRITABLE.",
        ),
        Refusal::Hidden(path) => (
            format!("to read {}, which the sandbox hides", path.display()),
            "If that is safe, the user can add the path to OCMCP_SANDBOX_READABLE.",
        ),
    }
}

fn cannot_run(why: &str) -> Error {
    Code::VerifyFailed
        .error(format!("The check cannot run, since {why}."))
        .next(advice::CORRECT_THE_CHECK)
}

/// A worker that is asked to mend a missing test runner would invent one.
fn missing_part(line: &str, ran: &Ran) -> Option<String> {
    let says = |forms: &[&str], name: &str| {
        forms.iter().any(|form| ran.output.contains(&form.replace("{}", name)))
    };
    commands(line).iter().find_map(|words| {
        let (program, arguments) = words.split_first()?;
        if says(&NO_PROGRAM, program) && matches!(ran.exit_code, Some(126 | 127 | 9009)) {
            return Some(format!("there is no program `{program}`"));
        }
        arguments
            .iter()
            .find(|name| says(&NO_ARGUMENT, name))
            .map(|name| format!("there is no `{name}`"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_command_itself_names_and_lacks_is_told_from_a_failing_test() {
        for (line, exit_code, output, is_hopeless) in [
            (".venv/bin/pytest -q", 127, "sh: 1: .venv/bin/pytest: not found\n", true),
            ("cd app && CI=1 jest", 127, "bash: line 1: jest: command not found\n", true),
            ("./t.sh", 126, "sh: 1: ./t.sh: Permission denied\n", true),
            ("cd ap && make", 2, "sh: 1: cd: can't cd to ap\n", true),
            ("sh t.sh", 2, "sh: 0: cannot open t.sh: No such file\n", true),
            ("python -m pytest", 1, "/usr/bin/python: No module named pytest\n", true),
            ("npm run tset", 1, "npm error Missing script: \"tset\"\n", true),
            ("make tset", 2, "make: *** No rule to make target 'tset'.  Stop.\n", true),
            ("python -m pytest app", 2, "ModuleNotFoundError: No module named 'app'\n", false),
            ("./t.sh", 127, "./t.sh: 3: hlper: not found\n", false),
            ("pytest", 1, "assert out == 'pytest: not found'\n", false),
        ] {
            let ran = Ran { exit_code: Some(exit_code), output: output.into(), refusal: None };
            assert_eq!(diagnose(line, &ran, 1).is_some(), is_hopeless, "{line}");
        }
    }

    #[test]
    fn a_missing_first_program_is_told_before_any_work() {
        let project = tempfile::tempdir().unwrap();
        for (line, brief, can_start) in [
            (".venv/bin/pytest", "Make pytest pass.", false),
            (".venv/bin/pytest", "Create a venv.", true),
            ("no-such-program -q", "", false),
            ("no-such-program || true", "", true),
            ("PATH=bin no-such-program", "", true),
            ("cd app && sh t.sh", "", true),
            ("$RUNNER", "", true),
        ] {
            assert_eq!(preflight(line, project.path(), brief).is_ok(), can_start, "{line}");
        }
    }
}
