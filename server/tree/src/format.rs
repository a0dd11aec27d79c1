//! Stored values: a line with the kind and version, the value, then a checksum of both.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha1::{Digest, Sha1};

use crate::disk::write_atomically;
use crate::error::{Error, IoContext, Result, is_absent};

pub(crate) type Checksum = [u8; 20];

pub(crate) struct Format {
    pub kind: &'static str,
    pub version: u32,
}

impl Format {
    pub fn save(&self, path: &Path, value: &impl Serialize) -> Result<Checksum> {
        let header = format!("{} {}\n", self.kind, self.version).into_bytes();
        let mut bytes = postcard::to_extend(value, header)
            .map_err(std::io::Error::other)
            .cannot("encode", path)?;
        let checksum: Checksum = Sha1::digest(&bytes).into();
        bytes.extend(checksum);
        write_atomically(path, &bytes[..])?;
        Ok(checksum)
    }

    /// `None` when there is no such file.
    pub fn load<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<(T, Checksum)>> {
        let bytes = match fs::read(path) {
            Err(error) if is_absent(&error) => return Ok(None),
            other => other.cannot("read", path)?,
        };
        let damaged = || Error::Damaged { path: path.to_owned() };
        let (found, start) = self.header(&bytes).ok_or_else(damaged)?;
        if found > self.version {
            return Err(Error::NewerFormat { path: path.to_owned(), found, known: self.version });
        }
        let (body, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
        if found != self.version || Checksum::from(Sha1::digest(body)) != *checksum {
            return Err(damaged());
        }
        let value = body
            .get(start..)
            .and_then(|value| postcard::from_bytes(value).ok())
            .ok_or_else(damaged)?;
        Ok(Some((value, *checksum)))
    }

    /// The version, and where the value starts.
    fn header(&self, bytes: &[u8]) -> Option<(u32, usize)> {
        let end = bytes.iter().position(|&byte| byte == b'\n')?;
        let version =
            str::from_utf8(&bytes[..end]).ok()?.strip_prefix(self.kind)?.trim().parse().ok()?;
        Some((version, end + 1))
    }
}

/// Tells which value a file holds without reading all of it.
pub(crate) fn checksum(path: &Path) -> Option<Checksum> {
    let mut checksum = Checksum::default();
    let mut file = File::open(path).ok()?;
    file.seek(SeekFrom::End(-(checksum.len() as i64))).ok()?;
    file.read_exact(&mut checksum).ok()?;
    Some(checksum)
}

/// Stores a path as its bytes, since it need not be UTF-8.
pub(crate) mod path_bytes {
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::platform::os_name;

    pub fn serialize<S: Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().as_encoded_bytes().serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<PathBuf, D::Error> {
        Ok(os_name(&Vec::deserialize(input)?).into_owned().into())
    }
}
