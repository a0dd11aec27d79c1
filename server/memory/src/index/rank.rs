//! Scores chunks against a query.
//!
//! A score is the similarity of meaning plus a share of BM25. BM25 is measured against a chunk that would hold every
//! term, not against the best hit. So weak keyword matches count for little, and a score means the same for every
//! query, which is what lets it be read as a confidence.

use ocmcp_lance::Chunk;
use rayon::prelude::*;

use super::{Entry, Index, terms};
use crate::embed::Embedding;

/// BM25's k1 and b. Both are low because chunks are short: having a term counts, repeating it hardly does.
const SATURATION: f32 = 0.25;
const LENGTH_WEIGHT: f32 = 0.2;
const KEYWORD_WEIGHT: f32 = 0.22;
/// Imagined chunks that hold no term, so that rarity means something in a store of three notes.
const PRIOR_CHUNKS: f32 = 50.0;
/// The similarity assumed for a chunk that has every term, while there is no vector to tell.
const SIMILARITY_OF_FULL_MATCH: f32 = 0.5;
/// For defining the name that is the whole query. It outweighs any other score.
const SOUGHT_DEFINITION: f32 = 2.0;
/// For defining an identifier that the query mentions.
const MENTIONED_DEFINITION: f32 = 0.3;
const MOST_TERMS: usize = 256;
/// Fewer are not worth waking a thread for.
const VECTORS_PER_THREAD: usize = 8192;

pub struct Query {
    terms: Vec<String>,
    definitions: Vec<(String, f32)>,
    /// With the cosine that the embedder gives to unrelated texts.
    vector: Option<(Embedding, f32)>,
}

pub struct Ranked {
    pub chunk: Chunk,
    /// Which of the searched indexes holds the chunk.
    pub index: usize,
    pub score: f32,
    /// The cosine, or the share of the query's keywords if that is higher.
    pub likeness: f32,
}

pub struct Ranking {
    pub best: Vec<Ranked>,
    pub admitted: usize,
    /// How many of the admitted chunks have no vector.
    pub unembedded: usize,
}

impl Query {
    pub fn new(text: &str, vector: Option<(Embedding, f32)>) -> Self {
        let mut terms: Vec<String> = Vec::new();
        terms::Analyzer::default().each_term(text, |term| {
            if terms.len() < MOST_TERMS && !terms.iter().any(|known| known == term) {
                terms.push(term.to_owned());
            }
        });
        let mentioned = terms::words(text).take(MOST_TERMS).filter(|word| terms::is_compound(word));
        let mut definitions: Vec<_> =
            mentioned.map(|word| (terms::definition(word), MENTIONED_DEFINITION)).collect();
        if !text.trim().contains(char::is_whitespace) {
            definitions.extend(
                terms::words(text).last().map(|name| (terms::definition(name), SOUGHT_DEFINITION)),
            );
        }
        Self { terms, definitions, vector }
    }

    /// For each vector of the index, in its order. Empty if the query has none.
    fn similarities(&self, index: &Index) -> Vec<Option<f32>> {
        let Some((asked, unrelated)) = &self.vector else { return Vec::new() };
        let places = (0..index.vectors.len()).into_par_iter().with_min_len(VECTORS_PER_THREAD);
        let similarity =
            |place| Some((asked.cosine(&index.vectors[place])? - unrelated) / (1.0 - unrelated));
        places.map(similarity).collect()
    }
}

/// The `most` best chunks that `admit` lets in. Chunks that it keeps out have no effect on any score.
pub fn rank(
    indexes: &[&Index],
    query: &Query,
    admit: &dyn Fn(usize, &Chunk) -> bool,
    most: usize,
) -> Ranking {
    let mut tallies: Vec<Tally> = indexes
        .iter()
        .enumerate()
        .map(|(at, index)| Tally::new(index, |chunk| admit(at, chunk)))
        .collect();
    add_keyword_scores(&mut tallies, query);
    let mut unembedded = 0;
    let mut scored = Vec::new();
    for (at, tally) in tallies.iter().enumerate() {
        let (bonuses, similarities) =
            (tally.definition_bonuses(query), query.similarities(tally.index));
        for (slot, entry) in tally.admitted.iter().enumerate() {
            let Some(entry) = entry else { continue };
            let keyword = tally.keyword[slot];
            let vector = tally.index.vectors.get_index_of(&entry.text_key);
            unembedded += usize::from(vector.is_none());
            let measured = vector.and_then(|place| *similarities.get(place)?);
            let similarity = measured.unwrap_or(SIMILARITY_OF_FULL_MATCH * keyword.min(1.0));
            let score = similarity + KEYWORD_WEIGHT * keyword + bonuses[slot];
            if score > 0.0 {
                scored.push(Scored {
                    score,
                    likeness: similarity.max(keyword.min(1.0)),
                    index: at,
                    entry,
                });
            }
        }
    }
    let best_first = |a: &Scored, b: &Scored| {
        b.score.total_cmp(&a.score).then_with(|| a.entry.chunk.key.cmp(&b.entry.chunk.key))
    };
    if scored.len() > most {
        scored.select_nth_unstable_by(most, best_first);
        scored.truncate(most);
    }
    scored.sort_unstable_by(best_first);
    let ranked = |Scored { score, likeness, index, entry }| Ranked {
        chunk: entry.chunk.clone(),
        index,
        score,
        likeness,
    };
    Ranking {
        best: scored.into_iter().map(ranked).collect(),
        admitted: admitted_count(&tallies),
        unembedded,
    }
}

struct Scored<'a> {
    score: f32,
    likeness: f32,
    index: usize,
    entry: &'a Entry,
}

fn admitted_count(tallies: &[Tally]) -> usize {
    tallies.iter().map(|tally| tally.admitted.iter().flatten().count()).sum()
}

/// One index's part in a search, by slot.
struct Tally<'a> {
    index: &'a Index,
    admitted: Vec<Option<&'a Entry>>,
    lengths: Vec<u32>,
    keyword: Vec<f32>,
}

impl<'a> Tally<'a> {
    fn new(index: &'a Index, admit: impl Fn(&Chunk) -> bool) -> Self {
        let admitted =
            index.slots.iter().map(|slot| slot.as_ref().filter(|entry| admit(&entry.chunk)));
        let (admitted, lengths) =
            admitted.map(|entry| (entry, entry.map_or(0, |entry| entry.terms))).unzip();
        Self { index, admitted, lengths, keyword: vec![0.0; index.slots.len()] }
    }

    /// The admitted slots that hold `term`, and how often.
    fn holders(&self, term: &str) -> Vec<(usize, f32)> {
        let postings = self.index.postings.get(term).into_iter().flatten();
        let holders = postings.map(|posting| (posting.slot as usize, posting.count as f32));
        holders.filter(|&(slot, _)| self.admitted[slot].is_some()).collect()
    }

    fn definition_bonuses(&self, query: &Query) -> Vec<f32> {
        let mut bonuses = vec![0.0_f32; self.admitted.len()];
        for (term, bonus) in &query.definitions {
            for (slot, _) in self.holders(term) {
                bonuses[slot] = bonuses[slot].max(*bonus);
            }
        }
        bonuses
    }
}

/// BM25 over all indexes as one, scaled so that a chunk of average length with each term once scores 1.
fn add_keyword_scores(tallies: &mut [Tally], query: &Query) {
    let chunks = admitted_count(tallies) as f32;
    let terms: u64 =
        tallies.iter().flat_map(|tally| &tally.lengths).map(|&length| u64::from(length)).sum();
    let average_length = (terms as f32 / chunks).max(1.0);
    let mut full_match = f32::MIN_POSITIVE;
    for term in &query.terms {
        let holders: Vec<_> = tallies.iter().map(|tally| tally.holders(term)).collect();
        let holding = holders.iter().map(Vec::len).sum::<usize>() as f32;
        let rarity = ((chunks + PRIOR_CHUNKS + 1.0) / (holding + 0.5)).ln();
        full_match += rarity;
        for (tally, holders) in tallies.iter_mut().zip(holders) {
            for (slot, count) in holders {
                let length = 1.0 - LENGTH_WEIGHT
                    + LENGTH_WEIGHT * tally.lengths[slot] as f32 / average_length;
                tally.keyword[slot] +=
                    rarity * count * (1.0 + SATURATION) / (count + SATURATION * length);
            }
        }
    }
    tallies.iter_mut().flat_map(|tally| &mut tally.keyword).for_each(|score| *score /= full_match);
}
