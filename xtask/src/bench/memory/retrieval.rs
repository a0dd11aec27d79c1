//! The quality of search on sets with known answers.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ocmcp_tests::{Launch, Value, json};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::bench::report;

pub struct Set {
    name: String,
    corpus: Vec<Entry>,
    queries: Vec<Query>,
}

#[derive(Deserialize)]
struct Entry {
    id: String,
    text: String,
}

#[derive(Deserialize)]
struct Query {
    text: String,
    relevant: Vec<String>,
}

pub fn read_sets(data: &Path) -> Result<Vec<Set>> {
    let entries = fs::read_dir(data).with_context(|| format!("cannot read {}", data.display()))?;
    let mut folders: Vec<_> =
        entries.flatten().map(|entry| entry.path()).chain([data.into()]).collect();
    folders.retain(|folder| folder.join("corpus.jsonl").exists());
    folders.sort();
    ensure!(!folders.is_empty(), "there is no corpus.jsonl in {} or its folders", data.display());
    folders.iter().map(|folder| Set::read(folder)).collect()
}

fn read_lines<T: DeserializeOwned>(file: &Path) -> Result<Vec<T>> {
    let read = || -> Result<_> {
        let text = fs::read_to_string(file)?;
        Ok(serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>()?)
    };
    read().with_context(|| format!("cannot read {}", file.display()))
}

impl Set {
    fn read(folder: &Path) -> Result<Self> {
        let mut corpus: Vec<Entry> = read_lines(&folder.join("corpus.jsonl"))?;
        corpus.retain(|entry| !entry.text.trim().is_empty());
        let mut queries: Vec<Query> = read_lines(&folder.join("queries.jsonl"))?;
        queries.retain(|query| corpus.iter().any(|entry| query.relevant.contains(&entry.id)));
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, corpus, queries })
    }

    /// A category is shown with each hit and has no part in ranking, so it carries the entry's place.
    pub fn notes(&self) -> impl Iterator<Item = Value> {
        let note = |(at, entry): (usize, &Entry)| json!({ "text": entry.text, "category": format!("entry {at}") });
        self.corpus.iter().enumerate().map(note)
    }

    pub fn score(&self, store: &Launch) {
        let mcp = store.spawn();
        let (mut gain, mut recall) = (0.0, 0.0);
        for query in &self.queries {
            // More than ten, since a note may give two passages.
            let found = mcp.call("search_memory", json!({ "query": query.text, "limit": 15 }));
            let ids = self.ids_in(found.ok_text());
            let is_relevant = |id: &&String| query.relevant.contains(id);
            gain += ndcg_at_10(ids.iter().map(is_relevant), query.relevant.len());
            recall += ids.into_iter().take(5).filter(is_relevant).count() as f64
                / query.relevant.len() as f64;
        }
        let (Self { name, corpus, .. }, queries) = (self, self.queries.len());
        report::figure(
            &format!("{name} ({} entries, {queries} queries): nDCG@10, recall@5", corpus.len()),
            format!("{:.3}, {:.3}", gain / queries as f64, recall / queries as f64),
        );
    }

    fn ids_in(&self, listing: &str) -> Vec<&String> {
        let place =
            |hit: &str| hit.strip_prefix("[entry ")?.split_once(']')?.0.parse::<usize>().ok();
        let mut ids = Vec::new();
        for entry in listing.split("\n---\n").filter_map(|hit| self.corpus.get(place(hit)?)) {
            if !ids.contains(&&entry.id) {
                ids.push(&entry.id);
            }
        }
        ids
    }
}

fn ndcg_at_10(ranking: impl Iterator<Item = bool>, relevant: usize) -> f64 {
    let discount = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
    let found = ranking.take(10).enumerate().filter(|(_, is_relevant)| *is_relevant);
    found.map(|(rank, _)| discount(rank)).sum::<f64>()
        / (0..relevant.min(10)).map(discount).sum::<f64>()
}

#[test]
fn ndcg_is_one_for_the_best_order_and_falls_with_rank() {
    assert_eq!(ndcg_at_10([true, true, false].into_iter(), 2), 1.0);
    assert_eq!(ndcg_at_10([false, false, true].into_iter(), 1), 0.5);
}
