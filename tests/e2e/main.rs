//! The end-to-end tests. They form one binary, so that they link once and share the hosts.

mod conformance;
mod delegation;
mod harness;
mod hosts;
mod inputs;
mod install;
mod jobs;
mod protocol;
mod remote;
mod support;
mod turns;
mod typescript;
mod workspaces;
