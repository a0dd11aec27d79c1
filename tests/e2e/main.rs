//! The end-to-end tests. They form one binary, so that they link once and share the hosts.

mod harness;
mod typescript;
