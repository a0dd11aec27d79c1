//! The end-to-end tests. They form one binary, so that they link once and share the hosts.

mod bad_input;
mod cache;
mod commands;
mod config;
mod conformance;
mod dashboard;
mod delegation;
mod doctor;
mod harness;
mod hosts;
mod inputs;
mod install;
mod jobs;
mod liveness;
mod memory;
mod profiles;
mod protocol;
mod refusals;
mod remote;
mod results;
mod secrets;
mod support;
mod surface;
mod turns;
mod typescript;
mod workspaces;
