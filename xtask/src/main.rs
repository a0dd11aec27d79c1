//! Maintainers' commands, run as `cargo xtask`.

mod bench;
mod codegen;
mod models;
mod test;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Measure the ocmcp that was built in this profile
    Bench {
        /// A folder of retrieval sets, each with corpus.jsonl and queries.jsonl
        data: Option<PathBuf>,
        /// Also measure memory at 100,000 chunks
        #[arg(long)]
        large: bool,
    },
    /// Write the schemas and reference pages that follow from the specs
    Codegen {
        /// Write nothing, and fail if a file is out of date
        #[arg(long)]
        check: bool,
    },
    /// Download the pinned OpenCode hosts, MCP client, models and servers into the target folder
    Fetch,
    /// Fetch what the tests need, build ocmcp and run every test
    Test {
        /// Passed to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench { data, large } => bench::run(data.as_deref(), large),
        Task::Codegen { check } => codegen::run(&workspace_root(), check),
        Task::Fetch => test::fetch(),
        // Clap swallows a leading `--`, which cargo needs to see.
        Task::Test { .. } => test::run(&std::env::args_os().skip(2).collect::<Vec<_>>()),
    }
}

/// Asked at run time, since checkouts that share a target folder also share this binary.
fn workspace_root() -> PathBuf {
    let package =
        std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&package).parent().expect("xtask lies in the workspace").to_owned()
}
