//! `ocmcp completions`: a script that completes commands and flags.

use std::io::{self, Write};

use clap_complete::Shell;

#[derive(clap::Args)]
pub struct Options {
    shell: Shell,
}

pub fn run(options: Options, mut definition: clap::Command) {
    // The generator panics when its reader has left.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut definition, "ocmcp", &mut script);
    _ = io::stdout().write_all(&script);
}
