use std::ffi::OsString;

use super::{enter::enter, holder, wire};
use crate::error::NOT_RUN;

/// Call this first in `main`, before any thread starts. It returns unless a [`super::Sandbox`] started this process.
pub fn run_if_asked() {
    let mut arguments = std::env::args_os().skip(1);
    match arguments.next() {
        Some(role) if role == wire::HOLD => std::process::exit(holder::hold()),
        Some(role) if role == wire::ENTER => {
            let ticket = arguments.next().unwrap_or_default();
            let error = enter(&ticket, &arguments.collect::<Vec<OsString>>());
            eprintln!("{error} {}", error.next_step());
            std::process::exit(NOT_RUN)
        }
        _ => {}
    }
}
