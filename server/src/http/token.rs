//! The bearer token: the user's, or one that we make once and keep private.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tempfile::NamedTempFile;

use crate::{
    error::{Code, Result},
    private,
    settings::Settings,
    stamps,
};

const FILE: &str = "http-token";
const MIN_LENGTH: usize = 16;

/// Has neither `Debug` nor `Display`, so that it cannot slip into a log.
pub struct Token {
    pub secret: String,
    /// Where it is kept, unless a setting gave it.
    pub file: Option<PathBuf>,
}

impl Token {
    pub(super) fn load(settings: &Settings) -> Result<Self> {
        let (text, file) = match &settings.http_token {
            Some(text) => (text.clone(), None),
            None => {
                let folder = settings.state_folder()?;
                let file = folder.join(FILE);
                let text = read_or_make(&folder, &file).map_err(|error| {
                    Code::InvalidSetting
                        .error(format!("The token file {}: {error}.", file.display()))
                        .next(if file.exists() {
                            "Delete it to get a new token, or set OCMCP_HTTP_TOKEN."
                        } else {
                            "Make its folder writable, or set OCMCP_HTTP_TOKEN."
                        })
                })?;
                (text, Some(file))
            }
        };
        let token = Self { secret: text.trim_start_matches('\u{feff}').trim().into(), file };
        if token.secret.len() < MIN_LENGTH || !token.secret.bytes().all(|b| b.is_ascii_graphic()) {
            return Err(Code::InvalidSetting.error(format!(
                "The token in {} must be at least {MIN_LENGTH} ASCII characters, without spaces.",
                token.origin()
            )));
        }
        Ok(token)
    }

    /// Where the user finds it.
    pub fn origin(&self) -> String {
        self.file.as_ref().map_or("OCMCP_HTTP_TOKEN".into(), |file| file.display().to_string())
    }

    /// Compares digests, so that the time taken does not tell the length either.
    pub(super) fn is(&self, offered: &str) -> bool {
        Sha256::digest(offered).ct_eq(&Sha256::digest(&self.secret)).into()
    }
}

fn read_or_make(folder: &Path, file: &Path) -> io::Result<String> {
    if !file.exists() {
        private::create_folder(folder)?;
        // A temporary file is private from the start. Of two servers starting at once, one wins.
        let mut draft = NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", stamps::random())?;
        draft.as_file().sync_all()?;
        if let Err(lost) = draft.persist_noclobber(file)
            && lost.error.kind() != io::ErrorKind::AlreadyExists
        {
            return Err(lost.error);
        }
    }
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&fs::metadata(file)?) & 0o077 != 0 {
        return Err(io::Error::other("other users have access to it"));
    }
    fs::read_to_string(file)
}
