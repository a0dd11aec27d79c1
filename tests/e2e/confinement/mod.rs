//! A worker, its subagents and the check can harm nothing.

mod careless;
mod later_files;
mod ordinary;
mod project_config;
mod scene;
mod settings;
mod side_doors;
