//! Runs real programs in real sandboxes. Every careless act is aimed at files, processes and listeners made here.

#[cfg(target_os = "linux")]
mod careless;
#[cfg(target_os = "linux")]
mod files;
#[cfg(target_os = "linux")]
mod lifetime;
#[cfg(target_os = "linux")]
mod machine;
#[cfg(target_os = "linux")]
mod ordinary;
#[cfg(target_os = "linux")]
mod restricted;
#[cfg(target_os = "linux")]
mod trials;

fn main() {
    ocmcp_sandbox::run_if_asked();
    #[cfg(target_os = "linux")]
    trials::run();
}
