//! Finds each setting's value: flag, variable, config file, profile, default, in that order.

use std::collections::HashMap;

use super::{ConfigFile, parse::FromSetting};
use crate::{
    error::{Code, Result},
    spec::{PROFILES, Profile, SETTINGS, Setting},
};

/// The origin of a value that nobody set.
pub const BY_DEFAULT: &str = "the default";

pub struct Sources {
    flags: HashMap<&'static str, String>,
    pub file: ConfigFile,
    pub profile: &'static Profile,
}

impl Sources {
    pub fn gather(flags: HashMap<&'static str, String>) -> Result<Self> {
        let mut sources = Self { flags, file: ConfigFile::default(), profile: profile("default")? };
        sources.file = ConfigFile::read(sources.read("config")?)?;
        if let Some(name) = sources.read::<String>("profile")? {
            sources.profile = profile(&name)?;
        }
        Ok(sources)
    }

    pub fn read<T: FromSetting>(&self, key: &str) -> Result<Option<T>> {
        let setting =
            SETTINGS.iter().find(|setting| setting.key == key).expect("a key from settings.yaml");
        let Some((text, origin)) = self.find(setting) else { return Ok(None) };
        T::from_setting(&text).map(Some).map_err(|expected| {
            Code::InvalidSetting.error(format!("{origin} is `{text}`, which is not {expected}."))
        })
    }

    /// The setting's text, if it was given on the command line.
    pub fn flag(&self, key: &str) -> Option<&str> {
        self.flags.get(key).map(String::as_str)
    }

    /// The setting's text, and where it came from.
    pub fn find(&self, setting: &Setting) -> Option<(String, String)> {
        let Setting { key, .. } = *setting;
        let flag = self
            .flags
            .get(key)
            .map(|text| (text.clone(), format!("--{}", setting.flag.unwrap_or(key))));
        let variables = setting
            .env
            .iter()
            .filter_map(|name| Some((std::env::var(name).ok()?, (*name).to_owned())));
        let file = self
            .file
            .settings
            .get(key)
            .map(|text| (text.clone(), format!("`{key}` in {}", self.file.path.display())));
        let profile = self.profile.settings.iter().find(|(name, _)| *name == key);
        let profile = profile
            .map(|(_, text)| ((*text).to_owned(), format!("the profile {}", self.profile.name)));
        let default = setting.default.map(|text| (text.to_owned(), BY_DEFAULT.to_owned()));
        let mut given = flag.into_iter().chain(variables).chain(file).chain(profile).chain(default);
        given.find(|(text, _)| setting.keep_empty || !text.is_empty())
    }
}

fn profile(name: &str) -> Result<&'static Profile> {
    PROFILES.iter().find(|profile| profile.name.eq_ignore_ascii_case(name.trim())).ok_or_else(
        || {
            let known: Vec<&str> = PROFILES.iter().map(|profile| profile.name).collect();
            Code::InvalidSetting.error(format!(
                "There is no profile `{name}`. The profiles are: {}.",
                known.join(", ")
            ))
        },
    )
}
