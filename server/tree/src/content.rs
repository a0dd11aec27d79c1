//! File content: its hash, and folders that keep it under that hash.

use std::fmt;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use crate::error::{Error, IoContext, Result};
use crate::platform::{self, LINK_MODE, Stamp};
use crate::state::write_atomically;

/// The id that git gives a blob, so that a match with git's index proves that git holds these very bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Id(pub [u8; 20]);

impl Id {
    pub fn of(content: &[u8]) -> Self {
        Self(
            Sha1::new_with_prefix(format!("blob {}\0", content.len()))
                .chain_update(content)
                .finalize()
                .into(),
        )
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

    /// Reads a file. One that is too large or forbidden has no content, and its stamp stands in for the hash.
    pub fn read(path: &Path, stamp: &Stamp, max_bytes: u64) -> io::Result<(Self, Option<Vec<u8>>)> {
        let content = match read_content(path, stamp, max_bytes) {
            Err(error) if is_forbidden(&error) => None,
            other => other?,
        };
        let version = match &content {
            Some(content) => Self::of(content, stamp.mode),
            None => {
                let Stamp { size, mode, inode, modified, changed } = *stamp;
                Self {
                    id: Id(Sha1::digest(format!("{size} {inode} {modified} {changed}")).into()),
                    mode,
                    size,
                }
            }
        };
        Ok((version, content))
    }
}

fn is_forbidden(error: &io::Error) -> bool {
    const WINDOWS_FILE_IN_USE: [Option<i32>; 2] = [Some(32), Some(33)];
    error.kind() == io::ErrorKind::PermissionDenied
        || (cfg!(windows) && WINDOWS_FILE_IN_USE.contains(&error.raw_os_error()))
}

fn read_content(path: &Path, stamp: &Stamp, max_bytes: u64) -> io::Result<Option<Vec<u8>>> {
    if stamp.mode == LINK_MODE {
        return Ok(Some(fs::read_link(path)?.into_os_string().into_encoded_bytes()));
    }
    if stamp.size > max_bytes {
        return Ok(None);
    }
    let mut content = Vec::with_capacity(stamp.size as usize + 1);
    platform::open_plain(path)?.take(max_bytes.saturating_add(1)).read_to_end(&mut content)?;
    Ok((content.len() as u64 <= max_bytes).then_some(content))
}

/// A folder of contents, each in a file named by its id. Empty content needs no file.
#[derive(Clone, Debug)]
pub(crate) struct Objects(PathBuf);

impl Objects {
    pub fn inside(folder: &Path) -> Self {
        Self(folder.join("objects"))
    }

    fn path(&self, id: Id) -> PathBuf {
        let name = id.to_string();
        self.0.join(&name[..1]).join(name)
    }

    /// Compares the size too, since a power cut can leave a file empty.
    pub fn has(&self, version: &Version) -> bool {
        version.size == 0
            || fs::metadata(self.path(version.id)).is_ok_and(|file| file.len() == version.size)
    }

    pub fn put(&self, version: &Version, content: &[u8]) -> Result<()> {
        if self.has(version) { Ok(()) } else { write_atomically(&self.path(version.id), content) }
    }

    pub fn get(&self, version: &Version) -> Result<Vec<u8>> {
        if version.size == 0 {
            return Ok(Vec::new());
        }
        let path = self.path(version.id);
        let content = fs::read(&path).cannot("read", &path)?;
        if Id::of(&content) == version.id { Ok(content) } else { Err(Error::Damaged { path }) }
    }

    /// A file that disappears when it is closed.
    pub fn scratch_file(&self) -> io::Result<fs::File> {
        platform::create_private_folder(&self.0)?;
        tempfile::tempfile_in(&self.0)
    }

    /// A folder that disappears when it is dropped.
    pub fn scratch_folder(&self) -> io::Result<tempfile::TempDir> {
        platform::create_private_folder(&self.0)?;
        tempfile::tempdir_in(&self.0)
    }

    /// Removes what `is_needed` rejects, with any leftovers of interrupted writes. Returns how many files went.
    pub fn prune(&self, is_needed: impl Fn(Id) -> bool) -> usize {
        let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        list(&self.0)
            .flat_map(|shard| list(&shard.path()))
            .filter(|file| !Id::parse(file.file_name().as_encoded_bytes()).is_some_and(&is_needed))
            .filter(|file| fs::remove_file(file.path()).is_ok())
            .count()
    }
}
