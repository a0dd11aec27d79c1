//! File content, named by its hash.

use std::fmt;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use crate::platform::{self, LINK_MODE, Stamp};

/// The id that git gives a blob, so that a match with git's index proves that git holds these very bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Id(pub [u8; 20]);

impl Id {
    pub fn of(content: &[u8]) -> Self {
        Self(Self::hasher(content.len() as u64).chain_update(content).finalize().into())
    }

    pub fn of_stream(size: u64, content: impl Read) -> io::Result<Self> {
        let mut hasher = Self::hasher(size);
        io::copy(&mut io::BufReader::with_capacity(1 << 16, content.take(size)), &mut hasher)?;
        Ok(Self(hasher.finalize().into()))
    }

    fn hasher(size: u64) -> Sha1 {
        Sha1::new_with_prefix(format!("blob {size}\0"))
    }

    pub fn of_path(path: &Path) -> Self {
        Self::of(path.as_os_str().as_encoded_bytes())
    }

    pub fn parse(hex: &[u8]) -> Option<Self> {
        if hex.len() != 40 {
            return None;
        }
        let digit = |byte: u8| char::from(byte).to_digit(16);
        let mut id = [0; 20];
        for (byte, pair) in id.iter_mut().zip(hex.chunks(2)) {
            *byte = (digit(pair[0])? * 16 + digit(pair[1])?) as u8;
        }
        Some(Self(id))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(out, "{byte:02x}"))
    }
}

/// One state of a file or link. A link's content is its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Version {
    pub id: Id,
    pub mode: u32,
    pub size: u64,
}

impl Version {
    pub fn of(content: &[u8], mode: u32) -> Self {
        Self { id: Id::of(content), mode, size: content.len() as u64 }
    }

    pub fn is_link(&self) -> bool {
        self.mode == LINK_MODE
    }

    /// Hashes the file or link at `path` without holding it in memory.
    pub fn of_file(path: &Path, mode: u32) -> io::Result<Self> {
        if mode == LINK_MODE {
            return Ok(Self::of(&platform::link_target(path)?, mode));
        }
        let file = platform::open_plain(path)?;
        let size = file.metadata()?.len();
        Ok(Self { id: Id::of_stream(size, file)?, mode, size })
    }

    /// For a file that is too large or forbidden to read: its stamp stands in for the hash.
    pub fn unread(stamp: &Stamp) -> Self {
        let Stamp { size, mode, inode, modified, changed } = *stamp;
        Self {
            id: Id(Sha1::digest(format!("{size} {inode} {modified} {changed}")).into()),
            mode,
            size,
        }
    }

    /// Whether the file at `path`, which has `stamp`, is this version.
    pub fn is_at(&self, path: &Path, stamp: &Stamp) -> io::Result<bool> {
        if *self == Self::unread(stamp) {
            return Ok(true);
        }
        if self.mode != stamp.mode || !(self.is_link() || self.size == stamp.size) {
            return Ok(false);
        }
        match Self::of_file(path, stamp.mode) {
            Err(error) if is_forbidden(&error) => Ok(false),
            other => Ok(other? == *self),
        }
    }
}

pub(crate) fn is_forbidden(error: &io::Error) -> bool {
    const WINDOWS_FILE_IN_USE: [Option<i32>; 2] = [Some(32), Some(33)];
    error.kind() == io::ErrorKind::PermissionDenied
        || (cfg!(windows) && WINDOWS_FILE_IN_USE.contains(&error.raw_os_error()))
}

/// The content of a link or a small file; `None` for a file that should be streamed.
pub(crate) fn read_small(path: &Path, stamp: &Stamp) -> io::Result<Option<Vec<u8>>> {
    const SMALL: u64 = 1 << 20;
    if stamp.mode == LINK_MODE {
        return platform::link_target(path).map(Some);
    }
    if stamp.size > SMALL {
        return Ok(None);
    }
    let mut content = Vec::with_capacity(stamp.size as usize + 1);
    platform::open_plain(path)?.take(SMALL + 1).read_to_end(&mut content)?;
    Ok((content.len() as u64 <= SMALL).then_some(content))
}
