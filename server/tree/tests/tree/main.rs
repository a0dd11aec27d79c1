//! Real folders, real git and a real shell, in one binary.
#![cfg(unix)]

mod baselines;
mod fixture;
mod guards;
mod locks;
mod random_edits;
mod repositories;
mod snapshots;
mod state;
mod undo;
mod worktrees;
