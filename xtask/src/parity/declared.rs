//! The differences that are meant, each with its reason.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declarations {
    declared: Vec<Declaration>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declaration {
    reason: String,
    /// All of them, if empty.
    #[serde(default)]
    servers: Vec<String>,
    differences: Vec<String>,
}

impl Declarations {
    pub fn read(file: &Path) -> Result<Self> {
        let read = || anyhow::Ok(serde_yaml::from_str(&fs::read_to_string(file)?)?);
        read().with_context(|| format!("cannot read {}", file.display()))
    }

    pub fn undeclared(&self, server: &str, found: &[String]) -> Vec<String> {
        let is_declared = |line: &str| self.declared.iter().any(|each| each.covers(server, line));
        found.iter().filter(|line| !is_declared(line)).cloned().collect()
    }

    pub fn report(&self, server: &str, found: &[String]) {
        println!(
            "{server}: {} differences, {} undeclared",
            found.len(),
            self.undeclared(server, found).len()
        );
        for declaration in &self.declared {
            let mut covered =
                found.iter().filter(|line| declaration.covers(server, line)).peekable();
            if covered.peek().is_some() {
                println!("  {}", declaration.reason);
            }
            covered.for_each(|line| println!("    {line}"));
        }
    }

    /// Takes each server with its differences.
    pub fn stale(&self, compared: &[(&str, Vec<String>)]) -> Vec<String> {
        let mut stale = Vec::new();
        for declaration in &self.declared {
            let of_its_servers = compared.iter().filter(|(server, _)| declaration.is_about(server));
            let lines: Vec<&String> = of_its_servers.flat_map(|(_, found)| found).collect();
            let unused = declaration
                .differences
                .iter()
                .filter(|pattern| !lines.iter().any(|line| fits(pattern, line)));
            stale.extend(unused.map(|pattern| format!("stale: nothing matches `{pattern}`")));
        }
        stale
    }
}

impl Declaration {
    fn is_about(&self, server: &str) -> bool {
        self.servers.is_empty() || self.servers.iter().any(|name| name == server)
    }

    fn covers(&self, server: &str, line: &str) -> bool {
        self.is_about(server) && self.differences.iter().any(|pattern| fits(pattern, line))
    }
}

/// `*` is any run of characters.
fn fits(pattern: &str, line: &str) -> bool {
    let Some((start, more)) = pattern.split_once('*') else { return pattern == line };
    line.strip_prefix(start).is_some_and(|rest| {
        (0..=rest.len()).filter_map(|at| rest.get(at..)).any(|end| fits(more, end))
    })
}
