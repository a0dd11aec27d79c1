//! The log goes to standard error or a file. Standard output belongs to the protocol.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt::writer::BoxMakeWriter, prelude::*};

use crate::{
    error::{Code, Result},
    private,
    settings::Settings,
};

pub fn start(settings: &Settings) -> Result<()> {
    let level: LevelFilter = settings.log_level.parse().map_err(|_| {
        Code::InvalidSetting.error(format!(
            "The log level `{}` is not off, error, warn, info, debug or trace.",
            settings.log_level
        ))
    })?;
    let writer = match &settings.log_file {
        Some(path) => {
            BoxMakeWriter::new(private::file().append(true).open(path).map_err(|error| {
                Code::InvalidSetting
                    .error(format!("The log file {} cannot be opened: {error}.", path.display()))
            })?)
        }
        None => BoxMakeWriter::new(std::io::stderr),
    };
    // rmcp logs whole requests, which can hold keys, so libraries get no say.
    let only_ours = Targets::new().with_target("ocmcp", level);
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(writer);
    tracing_subscriber::registry().with(lines).with(only_ours).init();
    Ok(())
}
