//! A flag for each setting.

use std::collections::HashMap;

use clap::{Arg, ArgMatches};

use crate::spec::SETTINGS;

pub fn all() -> impl Iterator<Item = Arg> {
    SETTINGS.iter().filter_map(|setting| {
        let help = format!("{} [env: {}]", setting.description, setting.env.join(", "));
        let flag = Arg::new(setting.key)
            .long(setting.flag?)
            .value_name("VALUE")
            .help(help)
            .help_heading("Settings");
        let flag = flag.global(true).hide_short_help(true);
        Some(if setting.is_switch {
            flag.num_args(0..=1).require_equals(true).default_missing_value("true")
        } else {
            flag
        })
    })
}

pub fn given(matches: &ArgMatches) -> HashMap<&'static str, String> {
    let with_flag = SETTINGS.iter().filter(|setting| setting.flag.is_some());
    with_flag
        .filter_map(|setting| Some((setting.key, matches.get_one::<String>(setting.key)?.clone())))
        .collect()
}
