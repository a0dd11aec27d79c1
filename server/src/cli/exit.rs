//! The exit codes that every command shares.

/// Wrong use or a wrong setting, as clap has it too.
pub const EXIT_USAGE: u8 = 2;
pub const EXIT_INTERRUPTED: u8 = 130;
