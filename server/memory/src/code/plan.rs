//! Compares a project's tree with its index, and turns what changed into chunks.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use ocmcp_lance::Chunk;
use text_splitter::TextSplitter;

use super::files::{self, File, Tree};
use crate::{chunk, hash, index::Index};

const MAP_CHUNK: usize = 600;

pub struct Plan {
    pub files: usize,
    /// New and rewritten files.
    pub to_read: Vec<File>,
    /// The new parts of the structural map.
    pub map: Vec<Chunk>,
    /// The keys of chunks whose source is gone or has changed.
    pub outdated: Vec<i64>,
    /// How many indexed files are gone.
    pub removed_files: usize,
}

/// `without_chunks` holds the stamps of files that were read and gave no chunk.
pub fn plan(tree: Tree, index: &Index, without_chunks: &HashMap<String, String>) -> Plan {
    let mut map = structural_map(&tree);
    let map_keys: HashSet<i64> = map.iter().map(|chunk| chunk.key).collect();
    map.retain(|new| index.chunks_of(&new.source).all(|old| old.key != new.key));
    let stamps: HashMap<&str, &str> =
        tree.files.iter().map(|file| (&*file.path, &*file.stamp)).collect();
    let is_current = |chunk: &Chunk| {
        map_keys.contains(&chunk.key) || stamps.get(&*chunk.source) == Some(&&*chunk.stamp)
    };
    let outdated =
        index.chunks().filter(|chunk| !is_current(chunk)).map(|chunk| chunk.key).collect();
    let removed_files =
        index.sources().filter(|path| !path.ends_with('/') && !stamps.contains_key(path)).count();
    let is_read = |file: &File| {
        without_chunks.get(&file.path) == Some(&file.stamp)
            || index.chunks_of(&file.path).any(|chunk| chunk.stamp == file.stamp)
    };
    let files = tree.files.len();
    Plan {
        files,
        to_read: tree.files.into_iter().filter(|file| !is_read(file)).collect(),
        map,
        outdated,
        removed_files,
    }
}

/// What each folder holds.
fn structural_map(tree: &Tree) -> Vec<Chunk> {
    let mut entries: HashMap<&str, Vec<&str>> = HashMap::new();
    for File { path, .. } in
        tree.folders.iter().chain(&tree.files).filter(|entry| entry.path != "./")
    {
        let (folder, name) = path
            .trim_end_matches('/')
            .rfind('/')
            .map_or(("./", &**path), |at| path.split_at(at + 1));
        entries.entry(folder).or_default().push(name);
    }
    let splitter = TextSplitter::new(MAP_CHUNK);
    let mut chunks = Vec::new();
    for File { path, stamp } in &tree.folders {
        let Some(mut names) = entries.remove(&**path) else { continue };
        names.sort_unstable();
        let context =
            if path == "./" { "Project structure".to_owned() } else { format!("Folder {path}") };
        let listing = names.join("\n");
        // The splitter is slow to start, and most folders are small.
        let parts = if listing.len() <= MAP_CHUNK {
            vec![&*listing]
        } else {
            splitter.chunks(&listing).collect()
        };
        chunks.extend(parts.into_iter().map(|part| Chunk {
            key: hash::key(&[path, stamp, part]),
            source: path.clone(),
            category: "architecture".to_owned(),
            stamp: stamp.clone(),
            context: context.clone(),
            text: part.replace('\n', ", "),
            ..Chunk::default()
        }));
    }
    chunks
}

/// The stamp dates from before the read, so a write in between shows as a change next time.
pub fn read_chunks(root: &Path, File { path, stamp }: &File) -> Vec<Chunk> {
    let Some(text) = files::read_text(&root.join(path)) else { return Vec::new() };
    let excerpts = chunk::excerpts(path, &text).into_iter().enumerate();
    excerpts
        .map(|(at, excerpt)| Chunk {
            key: hash::key(&[path, stamp, &at.to_string()]),
            source: path.clone(),
            category: "code".to_owned(),
            stamp: stamp.clone(),
            context: [path]
                .into_iter()
                .chain(&excerpt.inside)
                .map(String::as_str)
                .collect::<Vec<_>>()
                .join(" "),
            text: excerpt.text,
            symbols: excerpt.defines.join(" "),
            first_line: excerpt.first_line,
            last_line: excerpt.last_line,
            ..Chunk::default()
        })
        .collect()
}

/// Whether the chunk's file or folder is still as it was when it was read.
pub fn is_current(root: &Path, chunk: &Chunk) -> bool {
    std::fs::symlink_metadata(root.join(&chunk.source))
        .is_ok_and(|metadata| files::stamp(&metadata) == chunk.stamp)
}

pub fn file_count(index: &Index) -> usize {
    index.sources().filter(|path| !path.ends_with('/')).count()
}
