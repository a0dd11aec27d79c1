//! Recognises, in a failed command's output, that the sandbox was the cause.
//!
//! A wrong yes keeps a worker from repairing a real fault, so every doubt gives no.

use std::path::{Component, Path, PathBuf};

use crate::policy::{Policy, Tree, folder_in};
use crate::rules::{Access, Rules};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Network,
    Write(PathBuf),
    /// The path would be hidden if it existed, which the output cannot tell.
    Hidden(PathBuf),
}

#[rustfmt::skip]
const NO_NETWORK: &[&str] = &[
    "could not resolve host", "couldn't resolve host", "could not resolve proxy", "temporary failure in name resolution",
    "temporary failure resolving", "failed to lookup address information", "nodename nor servname provided",
    "getaddrinfo eai_again", "getaddrinfo enotfound", "network is unreachable", "connect enetunreach", "dial tcp: lookup ",
];

/// Hosts that fail in the same way outside the sandbox.
const NEVER_REMOTE: &[&str] = &["localhost", "127.0.0.", "::1", ".invalid", ".test", "undefined"];

/// Words of a line that quotes a test, and does not report an error.
const QUOTING: &[&str] = &["assert", "expected", "raise ", "throw ", "mock"];

const READ_ONLY: &str = "read-only file system";
const DENIED: &[&str] = &[READ_ONLY, "permission denied", "operation not permitted"];
const ABSENT: &str = "no such file or directory";

pub fn refusal_in(output: &str, policy: &Policy) -> Option<Refusal> {
    let rules = rules(policy);
    // pip gives the cause of a failed download only in its warnings.
    let warnings_count = output.contains("No matching distribution found");
    let lines: Vec<&str> = output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.iter().enumerate().find_map(|(index, line)| {
        let lowercase = line.to_ascii_lowercase();
        if has_any(&lowercase, QUOTING) || lowercase.contains("warn") && !warnings_count {
            return None;
        }
        if !policy.network && is_about_network(&lowercase) {
            return Some(Refusal::Network);
        }
        let is_denied = has_any(&lowercase, DENIED);
        if !is_denied && !lowercase.contains(ABSENT) {
            return None;
        }
        // Cargo names the path first, then says "Caused by:", and then gives the error.
        let subject =
            if index >= 2 && lines[index - 1] == "Caused by:" { lines[index - 2] } else { line };
        let path = in_tree(path_in(subject)?, &policy.tree);
        match rules.at(&path) {
            Access::Hidden => Some(Refusal::Hidden(path)),
            Access::Read
                if lowercase.contains(READ_ONLY) || is_denied && is_users(&path, policy) =>
            {
                Some(Refusal::Write(path))
            }
            _ => None,
        }
    })
}

fn rules(policy: &Policy) -> Rules {
    let mut rules = Rules::of(policy, |path| Some(in_tree(path, &policy.tree)));
    rules.set(&policy.scratch, Access::Write);
    rules
}

/// Whether a path is the user's to write outside the sandbox. Elsewhere, a lack of permission has other causes.
fn is_users(path: &Path, policy: &Policy) -> bool {
    path.starts_with(policy.tree.root())
        || folder_in(&policy.environment, "HOME").is_some_and(|home| path.starts_with(home))
}

fn has_any(line: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| line.contains(phrase))
}

fn is_about_network(line: &str) -> bool {
    // Go goes on to name the resolver, which is often on the loopback.
    let about_host = if line.contains("dial tcp: lookup ") {
        line.split(" on ").next().unwrap_or(line)
    } else {
        line
    };
    let curl_found_no_route =
        line.contains("failed to connect to ") && line.contains("connect to server");
    (has_any(line, NO_NETWORK) || curl_found_no_route) && !has_any(about_host, NEVER_REMOTE)
}

/// The path that an error is about: the last one in quotes, or else the word before the error's own text.
fn path_in(line: &str) -> Option<&Path> {
    let quoted =
        [('\'', '\''), ('`', '`'), ('"', '"'), ('‘', '’')].into_iter().find_map(|(open, close)| {
            let (before, _) = line.rsplit_once(close)?;
            Some(before.rsplit_once(open)?.1)
        });
    let before_error = || {
        let lowercase = line.to_ascii_lowercase();
        let error = DENIED
            .iter()
            .chain([&ABSENT])
            .find_map(|phrase| lowercase.find(&format!(": {phrase}")))?;
        let part = line[..error].rsplit(": ").next()?;
        if part.starts_with('/') { Some(part) } else { part.find(" /").map(|at| &part[at + 1..]) }
            .or_else(|| part.rsplit(' ').next())
    };
    // A relative path could start from any folder. Only names such as `.env` and `.git` are taken to be the tree's.
    let is_certain =
        |path: &&str| path.starts_with('/') || path.starts_with('.') && !path.starts_with("..");
    quoted.or_else(before_error).filter(is_certain).map(Path::new)
}

/// A path made absolute, without `..`, and in the copy if it names a file of the project.
fn in_tree(path: &Path, tree: &Tree) -> PathBuf {
    let path = match tree {
        Tree::Copy { project, .. } => path.strip_prefix(project).unwrap_or(path),
        _ => path,
    };
    tree.root().join(path).components().fold(PathBuf::new(), |mut plain, part| {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
        plain
    })
}
