//! Reading and writing files that belong to the user.

use std::{fs, io, io::Write, path::Path};

use serde::de::DeserializeOwned;

/// Takes comments, trailing commas and a byte-order mark. An empty file is null.
pub fn parse_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default())
        .map_err(|error| error.to_string())
}

/// Replaces a file's content all at once, keeping its mode and any link that leads to it.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let folder = path.with_file_name("");
    fs::create_dir_all(&folder)?;
    let mut new = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    if let Ok(old) = fs::metadata(&path) {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(content)?;
    new.as_file().sync_all()?;
    new.persist(path).map(drop).map_err(Into::into)
}
