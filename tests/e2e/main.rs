//! The end-to-end tests. They form one binary, so that they link once and share the hosts.

mod harness;
mod hosts;
mod inputs;
mod jobs;
mod memory;
mod protocol;
mod support;
mod turns;
mod typescript;
mod workspaces;
