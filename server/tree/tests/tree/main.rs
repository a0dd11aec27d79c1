//! Real folders, real git and a real shell, in one binary.
#![cfg(unix)]

mod baselines;
mod copied_git;
mod copies;
mod fixture;
mod guards;
mod ignored;
mod landing;
mod locks;
mod pool;
mod random_edits;
mod random_tasks;
mod repositories;
mod scopes;
mod snapshots;
mod state;
mod undo;
