//! Folders that keep file content under its hash.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::content::{Id, Version};
use crate::disk::{self, clone_file, in_folder, write_atomically};
use crate::error::{Error, IoContext, Result};
use crate::platform::{self, LINK_MODE};

/// Larger content is only ever streamed, so it gets no diff and is not merged.
const LARGEST_IN_MEMORY: u64 = 32 << 20;

/// Each content is in a file named by its id. Empty content needs no file.
#[derive(Clone)]
pub(crate) struct Objects {
    home: PathBuf,
    _lease: Option<Arc<dyn Send + Sync>>,
}

impl Objects {
    pub fn inside(home: &Path) -> Self {
        Self { home: home.to_owned(), _lease: None }
    }

    /// `lease` keeps garbage collection away for as long as this value or a clone lives.
    pub fn leased(home: &Path, lease: impl Send + Sync + 'static) -> Self {
        Self { home: home.to_owned(), _lease: Some(Arc::new(lease)) }
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    fn shard(&self, name: &str) -> PathBuf {
        self.home.join("objects").join(name)
    }

    fn path(&self, id: Id) -> PathBuf {
        let name = id.to_string();
        self.shard(&name[..1]).join(name)
    }

    /// Compares the size too, since a power cut can leave a file empty.
    pub fn has(&self, version: &Version) -> bool {
        version.size == 0
            || fs::metadata(self.path(version.id)).is_ok_and(|file| file.len() == version.size)
    }

    pub fn put(&self, version: &Version, content: &[u8]) -> Result<()> {
        if self.has(version) { Ok(()) } else { write_atomically(&self.path(version.id), content) }
    }

    /// Keeps the file or link at `path`. Hashes the kept copy, so the result holds even if the file changes meanwhile.
    pub fn put_file(&self, path: &Path, mode: u32) -> Result<Version> {
        if mode == LINK_MODE {
            let target = platform::link_target(path).cannot("read", path)?;
            let version = Version::of(&target, mode);
            return self.put(&version, &target).map(|()| version);
        }
        let mut file = platform::open_plain(path).cannot("read", path)?;
        self.put_with(mode, |scratch| clone_file(&mut file, scratch).map(drop))
    }

    pub fn put_stream(&self, mut content: impl Read, mode: u32) -> Result<Version> {
        self.put_with(mode, |scratch| io::copy(&mut content, &mut File::create(scratch)?).map(drop))
    }

    fn put_with(&self, mode: u32, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<Version> {
        let folder = self.shard("incoming");
        let scratch = folder.join(ocmcp_base::stamps::random());
        let keep = || {
            ocmcp_base::private::create_folder(&folder)?;
            write(&scratch)?;
            let version = Version { mode, ..Version::of_file(&scratch, 0)? };
            let path = self.path(version.id);
            in_folder(path.parent().unwrap_or(&path), || fs::rename(&scratch, &path))?;
            Ok(version)
        };
        keep().inspect_err(|_| _ = fs::remove_file(&scratch)).cannot("write in", &self.home)
    }

    /// Gives this folder its own name for content of `source`, if that has it.
    pub fn adopt(&self, source: &Self, version: &Version) -> Result<()> {
        if self.has(version) || !source.has(version) {
            return Ok(());
        }
        let (from, to) = (source.path(version.id), self.path(version.id));
        match in_folder(to.parent().unwrap_or(&to), || fs::hard_link(&from, &to)) {
            Ok(()) => Ok(()),
            Err(_) => write_atomically(&to, File::open(&from).cannot("read", &from)?),
        }
    }

    /// `None` when the content was not kept, or is too large to hold in memory.
    pub fn get(&self, version: &Version) -> Result<Option<Vec<u8>>> {
        if version.size == 0 {
            return Ok(Some(Vec::new()));
        }
        if version.size > LARGEST_IN_MEMORY || !self.has(version) {
            return Ok(None);
        }
        let path = self.path(version.id);
        let content = fs::read(&path).cannot("read", &path)?;
        if Id::of(&content) == version.id {
            Ok(Some(content))
        } else {
            Err(Error::Damaged { path })
        }
    }

    /// Opens content that is not empty, after checking it against its hash.
    pub fn open(&self, version: &Version) -> Result<File> {
        let path = self.path(version.id);
        if Version::of_file(&path, 0).cannot("read", &path)?.id != version.id {
            return Err(Error::Damaged { path });
        }
        File::open(&path).cannot("read", &path)
    }

    /// Creates the file or link `to`, with the mode of `version`.
    pub fn write_out(&self, version: &Version, to: &Path) -> Result<()> {
        if version.is_link() {
            let damaged = || Error::Damaged { path: self.path(version.id) };
            return platform::symlink(&self.get(version)?.ok_or_else(damaged)?, to)
                .cannot("write", to);
        }
        let file = match version.size {
            0 => File::create_new(to),
            _ => clone_file(&mut self.open(version)?, to),
        };
        file.and_then(|_| platform::set_mode(to, version.mode)).cannot("write", to)
    }

    /// Removes what `is_needed` rejects, with any leftovers of interrupted writes. Returns how many files went.
    pub fn prune(&self, is_needed: impl Fn(Id) -> bool) -> usize {
        let id = |file: &Path| Id::parse(file.file_name()?.as_encoded_bytes());
        (disk::list(&self.home.join("objects")).iter())
            .flat_map(|shard| disk::list(shard))
            .filter(|file| !id(file).is_some_and(&is_needed))
            .filter(|file| fs::remove_file(file).is_ok())
            .count()
    }
}
