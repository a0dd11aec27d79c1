//! The in-memory copy of a collection: its chunks, their keywords and their vectors.

mod rank;
mod terms;

use std::collections::{HashMap, hash_map};

use indexmap::IndexMap;
use ocmcp_lance::Chunk;
pub use rank::{Query, Ranked, Ranking, rank};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::{embed::Embedding, hash};

#[derive(Default)]
pub struct Index {
    /// A removed chunk leaves a hole, so that postings stay valid.
    slots: Vec<Option<Entry>>,
    /// Iterates in an order of its own in each process, so that two of them rarely embed the same chunk.
    slot_of_key: HashMap<i64, usize>,
    keys_of_source: FxHashMap<String, Vec<i64>>,
    /// Postings are most of the cost of loading, so they wait for the first search.
    has_keywords: bool,
    postings: FxHashMap<Box<str>, Vec<Posting>>,
    /// By the key of the embedded text. In the order of allocation, so that a search reads memory front to back.
    vectors: IndexMap<i64, Embedding, FxBuildHasher>,
}

struct Entry {
    chunk: Chunk,
    text_key: i64,
    terms: u32,
}

struct Posting {
    slot: u32,
    count: u32,
}

#[derive(Default)]
pub struct Unembedded {
    pub keys: Vec<i64>,
    pub texts: Vec<String>,
}

/// What is searched and embedded.
pub fn full_text(chunk: &Chunk) -> String {
    if chunk.context.is_empty() {
        chunk.text.clone()
    } else {
        format!("{}\n{}", chunk.context, chunk.text)
    }
}

pub fn text_key(chunk: &Chunk) -> i64 {
    hash::key(&[&chunk.context, &chunk.text])
}

impl Index {
    pub fn add(&mut self, chunks: impl IntoIterator<Item = Chunk>) {
        let first_new = self.slots.len();
        for chunk in chunks {
            if let hash_map::Entry::Vacant(free) = self.slot_of_key.entry(chunk.key) {
                free.insert(self.slots.len());
                self.keys_of_source.entry(chunk.source.clone()).or_default().push(chunk.key);
                self.slots.push(Some(Entry { text_key: text_key(&chunk), chunk, terms: 0 }));
            }
        }
        if self.has_keywords {
            self.post_from(first_new);
        }
    }

    pub fn has_keywords(&self) -> bool {
        self.has_keywords
    }

    pub fn build_keywords(&mut self) {
        if !std::mem::replace(&mut self.has_keywords, true) {
            self.post_from(0);
        }
    }

    fn post_from(&mut self, first_slot: usize) {
        let mut analyzer = terms::Analyzer::default();
        for (slot, entry) in self.slots.iter_mut().enumerate().skip(first_slot) {
            let Some(Entry { chunk, terms, .. }) = entry else { continue };
            for text in [&chunk.context, &chunk.text] {
                analyzer.each_term(text, |term| {
                    *terms += 1;
                    post(&mut self.postings, term, slot as u32);
                });
            }
            for name in chunk.symbols.split_whitespace() {
                post(&mut self.postings, &terms::definition(name), slot as u32);
            }
        }
    }

    pub fn remove(&mut self, keys: &[i64]) {
        for key in keys {
            let Some(entry) = self.slot_of_key.remove(key).and_then(|slot| self.slots[slot].take())
            else {
                continue;
            };
            if let Some(siblings) = self.keys_of_source.get_mut(&entry.chunk.source) {
                siblings.retain(|sibling| sibling != key);
                if siblings.is_empty() {
                    self.keys_of_source.remove(&entry.chunk.source);
                }
            }
        }
        if self.slots.len() > 2 * self.slot_of_key.len() {
            self.close_holes();
        }
    }

    fn close_holes(&mut self) {
        let old = std::mem::take(self);
        (self.vectors, self.has_keywords) = (old.vectors, old.has_keywords);
        self.add(old.slots.into_iter().flatten().map(|entry| entry.chunk));
    }

    pub fn add_vectors(&mut self, vectors: impl IntoIterator<Item = (i64, Embedding)>) {
        self.vectors.extend(vectors);
    }

    pub fn remove_vectors(&mut self, keys: impl IntoIterator<Item = i64>) {
        for key in keys {
            self.vectors.swap_remove(&key);
        }
    }

    pub fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        self.slots.iter().flatten().map(|entry| &entry.chunk)
    }

    pub fn chunks_of(&self, source: &str) -> impl Iterator<Item = &Chunk> {
        let keys = self.keys_of_source.get(source).into_iter().flatten();
        keys.filter_map(|key| Some(&self.slots[self.slot_of_key[key]].as_ref()?.chunk))
    }

    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.keys_of_source.keys().map(String::as_str)
    }

    pub fn chunk_count(&self) -> usize {
        self.slot_of_key.len()
    }

    pub fn unembedded_count(&self) -> usize {
        self.slots.iter().flatten().filter(|entry| self.lacks_vector(entry)).count()
    }

    pub fn unembedded(&self, most: usize) -> Unembedded {
        let entries = self.slot_of_key.values().filter_map(|&slot| self.slots[slot].as_ref());
        let mut found = Unembedded::default();
        for entry in entries.filter(|entry| self.lacks_vector(entry)).take(most) {
            if !found.keys.contains(&entry.text_key) {
                found.keys.push(entry.text_key);
                found.texts.push(full_text(&entry.chunk));
            }
        }
        found
    }

    pub fn unused_vectors(&self) -> Vec<i64> {
        let used: FxHashSet<i64> =
            self.slots.iter().flatten().map(|entry| entry.text_key).collect();
        self.vectors.keys().copied().filter(|key| !used.contains(key)).collect()
    }

    fn lacks_vector(&self, entry: &Entry) -> bool {
        !entry.chunk.text.is_empty() && !self.vectors.contains_key(&entry.text_key)
    }
}

fn post(postings: &mut FxHashMap<Box<str>, Vec<Posting>>, term: &str, slot: u32) {
    match postings.get_mut(term) {
        Some(postings) => match postings.last_mut() {
            Some(last) if last.slot == slot => last.count += 1,
            _ => postings.push(Posting { slot, count: 1 }),
        },
        None => drop(postings.insert(term.into(), vec![Posting { slot, count: 1 }])),
    }
}
