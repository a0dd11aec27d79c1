//! Which files of a project are indexed, and how they are read.

use std::{
    fs::Metadata,
    io::Read,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use crate::{Error, Result, limits};

/// Not a pattern, which would also skip folders of source code with this name.
const SECRET_FILE_NAME: &str = "credentials";
const GENERATED: [&str; 10] = [
    ".data/",
    "*.lance/",
    "*.lock",
    "*-lock.json",
    "*-lock.yaml",
    "go.sum",
    "*.min.js",
    "*.min.css",
    "*.map",
    "*.svg",
];

pub struct File {
    /// From the root, with forward slashes.
    pub path: String,
    pub stamp: String,
}

/// Changes whenever a file is written, or a folder gains or loses an entry.
pub fn stamp(metadata: &Metadata) -> String {
    let modified = metadata
        .modified()
        .ok()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
        .unwrap_or_default();
    // Tools can restore the time of modification, but not this one.
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        i128::from(metadata.ctime()) * 1_000_000_000 + i128::from(metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = 0;
    format!("{:x}-{:x}-{changed:x}", metadata.len(), modified.as_nanos())
}

pub struct Tree {
    pub files: Vec<File>,
    /// Each path ends in a slash, and the root is `./`.
    pub folders: Vec<File>,
}

/// Follows no links, and leaves out `own_data` in case it lies in the project.
pub fn walk(root: &Path, own_data: &Path) -> Result<Tree> {
    std::fs::read_dir(root).map_err(|error| Error::path(root, error))?;
    let own_data: Option<PathBuf> = own_data.canonicalize().ok();
    let mut walker = ocmcp_base::walk::sources(root, &GENERATED, own_data.as_deref());
    walker.parents(false);

    let mut tree = Tree { files: Vec::new(), folders: Vec::new() };
    // What cannot be read cannot be indexed, and must not stop the rest.
    for entry in walker.build().flatten() {
        let path = entry.path().strip_prefix(root).ok().and_then(Path::to_str);
        let (Some(path), Ok(metadata)) = (path, entry.metadata()) else { continue };
        let (path, stamp) = (path.replace(std::path::MAIN_SEPARATOR, "/"), stamp(&metadata));
        if path.is_empty() {
            tree.folders.push(File { path: "./".to_owned(), stamp });
        } else if metadata.is_dir() {
            tree.folders.push(File { path: path + "/", stamp });
        } else if metadata.is_file() && entry.file_name() != SECRET_FILE_NAME {
            tree.files.push(File { path, stamp });
        }
        if tree.files.len() > limits::FILES {
            return Err(Error::TooManyFiles { root: root.to_owned(), limit: limits::FILES });
        }
    }
    Ok(tree)
}

/// `None` for a file that is unreadable, binary or too large, or that holds a private key.
pub fn read_text(path: &Path) -> Option<String> {
    let file = std::fs::File::open(path).ok()?;
    if file.metadata().ok()?.len() > limits::FILE_BYTES {
        return None;
    }
    let mut bytes = Vec::new();
    file.take(limits::FILE_BYTES).read_to_end(&mut bytes).ok()?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let holds_key = text.contains("-----BEGIN")
        && (text.contains("PRIVATE KEY-----") || text.contains("PRIVATE KEY BLOCK-----"));
    (!holds_key && !text.contains('\0')).then(|| text.replace("\r\n", "\n"))
}
