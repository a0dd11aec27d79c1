//! Maintainers' commands, run as `cargo xtask`.

mod bench;
mod codegen;
mod commands;
mod dist;
mod fetch;
mod parity;
mod routes;
mod soak;
mod test;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Time a release build beside its floors
    Bench(bench::Options),
    /// Write the schemas and reference pages that follow from the specs
    Codegen {
        /// Write nothing, and fail if a file is out of date
        #[arg(long)]
        check: bool,
    },
    /// Build an archive and an npm package for this platform
    Dist {
        /// Also install both, and the last commit through cargo, and try each
        #[arg(long)]
        verify: bool,
    },
    /// Download the pinned hosts, clients, models and servers that the tests need
    Fetch,
    /// Compare the specs with the servers that ocmcp replaces
    Parity {
        /// Compare with the MCP server that this shell command starts
        #[arg(long, value_name = "COMMAND")]
        against: Option<String>,
        /// The profile that stands against that server
        #[arg(long, default_value = "full", requires = "against")]
        profile: String,
    },
    /// Check the routes against the OpenAPI document of each pinned host
    Routes {
        /// Print a starting spec for this operation
        operation_id: Option<String>,
    },
    /// Run mixed work through faults on both hosts, and check that nothing is lost or left
    Soak(soak::Options),
    /// Fetch what the tests need, build ocmcp and run every test
    Test {
        /// Passed to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> anyhow::Result<()> {
    // The bench starts sandboxes, which run this executable again.
    ocmcp_sandbox::run_if_asked();
    match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Codegen { check } => codegen::run(&workspace_root(), check),
        Task::Dist { verify } => dist::run(verify),
        Task::Soak(options) => test::prepare(false).and_then(|()| soak::run(&options)),
        Task::Fetch => fetch::fetch(),
        Task::Parity { against, profile } => {
            parity::run(&workspace_root(), against.as_deref(), &profile)
        }
        Task::Routes { operation_id } => routes::run(&workspace_root(), operation_id.as_deref()),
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
