//! Turns a setting's text into its type.

use std::path::PathBuf;

use super::expand_home;

pub trait FromSetting: Sized {
    /// The error says what was expected.
    fn from_setting(text: &str) -> Result<Self, &'static str>;
}

impl FromSetting for String {
    fn from_setting(text: &str) -> Result<Self, &'static str> {
        Ok(text.into())
    }
}

impl FromSetting for PathBuf {
    fn from_setting(text: &str) -> Result<Self, &'static str> {
        Ok(expand_home(text))
    }
}

/// Separated as `PATH` is, or one a line, as a list in the config file becomes.
impl FromSetting for Vec<PathBuf> {
    fn from_setting(text: &str) -> Result<Self, &'static str> {
        let paths = text
            .lines()
            .flat_map(std::env::split_paths)
            .filter(|path| !path.as_os_str().is_empty());
        Ok(paths.map(|path| expand_home(&path.to_string_lossy())).collect())
    }
}

impl FromSetting for Vec<String> {
    fn from_setting(text: &str) -> Result<Self, &'static str> {
        Ok(text
            .split([',', '\n'])
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(Into::into)
            .collect())
    }
}

impl FromSetting for bool {
    fn from_setting(text: &str) -> Result<Self, &'static str> {
        match text.trim().to_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => Ok(true),
            "false" | "0" | "no" | "off" => Ok(false),
            _ => Err("true or false"),
        }
    }
}

impl FromSetting for u64 {
    fn from_setting(text: &str) -> Result<Self, &'static str> {
        text.trim()
            .parse()
            .ok()
            .filter(|count| (1..1 << 50).contains(count))
            .ok_or("a whole number above zero")
    }
}

impl FromSetting for u16 {
    fn from_setting(text: &str) -> Result<Self, &'static str> {
        text.trim().parse().map_err(|_| "a port from 0 to 65535")
    }
}

impl FromSetting for f64 {
    fn from_setting(text: &str) -> Result<Self, &'static str> {
        text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or("a number")
    }
}
