//! Finds notes and code.

use std::sync::Arc;

use futures::future::try_join_all;
use serde::Serialize;

use crate::{
    Error, Memory, Project, Result, blocking,
    collection::Collection,
    embed::{Embedding, Model, Urgency},
    index::{self, Query, Ranked, Ranking},
    limits,
    notes::Scope,
};

/// The best score that an unrelated query gets by chance from one chunk, and how it grows with their logarithm.
const CHANCE_SCORE: f32 = 0.25;
const CHANCE_GROWTH: f32 = 0.018;
/// How far above chance confidence is one half, and how fast it rises from there.
const EVEN_MARGIN: f32 = 0.11;
const STEEPNESS: f32 = 10.0;
/// A second passage of a note is shown only if it scores nearly as well as the first.
const SECOND_PASSAGE_SHARE: f32 = 0.9;
/// The place of the notes among the searched indexes.
const NOTES: usize = 0;

#[derive(Clone, Debug)]
pub struct Search {
    pub query: String,
    /// Code has the category `code`, and its structural map `architecture`.
    pub category: Option<String>,
    pub limit: usize,
    pub within: Within,
    /// Leaves out hits that are merely the nearest, for callers that add memory to a prompt unasked.
    pub related_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Within {
    Everything,
    Notes,
    Code,
}

#[derive(Clone, Debug, Serialize)]
pub struct Found {
    pub hits: Vec<Hit>,
    /// That of the best hit, or 0.
    pub confidence: f32,
    /// Why only keywords were used, if so.
    pub keyword_only: Option<String>,
    /// How many of the searched chunks still wait for a vector.
    pub pending_vectors: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Hit {
    pub place: Place,
    pub category: String,
    pub text: String,
    /// From 0 to 1, comparable between queries. From 0.7 up, the hit is very likely on the subject.
    pub confidence: f32,
}

/// Displays as the id, as `path:first-last`, or as the folder's path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Place {
    Note { id: String, scope: Scope },
    File { path: String, first_line: u32, last_line: u32 },
    Folder { path: String },
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Note { id: name, .. } | Self::Folder { path: name } => out.write_str(name),
            Self::File { path, first_line, last_line } => {
                write!(out, "{path}:{first_line}-{last_line}")
            }
        }
    }
}

impl Search {
    /// The five best hits of any kind.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            category: None,
            limit: 5,
            within: Within::Everything,
            related_only: false,
        }
    }
}

impl Memory {
    /// Searches the project's notes, the global notes and, if it is indexed, the project's code.
    pub async fn search(&self, project: &Project, mut search: Search) -> Result<Found> {
        limits::check("query", &search.query, limits::TEXT_BYTES)?;
        search.limit = search.limit.min(limits::HITS);
        let open = async {
            let notes = self.note_store(Some(project)).await?.clone();
            let codebase = if search.within == Within::Notes {
                None
            } else {
                self.fresh_codebase(project).await?
            };
            Ok::<_, Error>((notes, codebase))
        };
        let (opened, embedded) = tokio::join!(open, self.embed_now(vec![search.query.clone()]));
        let (notes, codebase) = opened?;
        let collections: Vec<_> =
            [notes].into_iter().chain(codebase.iter().map(|code| code.chunks().clone())).collect();
        let embedded = async {
            let (model, vectors) = embedded?;
            try_join_all(collections.iter().map(|each| each.catch_up_vectors(&model))).await?;
            Ok::<_, Error>((model, vectors))
        };
        let embedded = embedded.await;
        let keyword_only = embedded.as_ref().err().map(Error::in_full);
        let vector = embedded
            .ok()
            .and_then(|(model, mut vectors)| Some((vectors.pop()?, model.unrelated_cosine())));
        let request = Arc::new(Request { project: project.clone(), search, vector, collections });

        let mut answer = request.clone().answer().await;
        if let Some(codebase) = codebase.filter(|_| answer.met_stale_file) {
            codebase.refresh_now().await;
            answer = request.clone().answer().await;
        }
        if answer.unembedded > 0 {
            request.collections.iter().for_each(Collection::fill_vectors_soon);
        }
        let confidence = answer.hits.first().map_or(0.0, |hit| hit.confidence);
        Ok(Found {
            hits: answer.hits,
            confidence,
            keyword_only,
            pending_vectors: answer.unembedded,
        })
    }

    pub(crate) async fn embed_now(
        &self,
        texts: Vec<String>,
    ) -> Result<(Arc<Model>, Vec<Embedding>)> {
        let model = self.embedder.if_at_hand().await?;
        let vectors = model.embed(texts, Urgency::Now).await?;
        Ok((model, vectors))
    }
}

struct Request {
    project: Project,
    search: Search,
    vector: Option<(Embedding, f32)>,
    collections: Vec<Arc<Collection>>,
}

struct Answer {
    hits: Vec<Hit>,
    unembedded: usize,
    met_stale_file: bool,
}

impl Request {
    async fn answer(self: Arc<Self>) -> Answer {
        blocking(move || self.choose(self.rank())).await
    }

    fn rank(&self) -> Ranking {
        let Search { query, category, limit, within, .. } = &self.search;
        let query = Query::new(query, self.vector.clone());
        let guards: Vec<_> =
            self.collections.iter().map(|collection| collection.searchable_index()).collect();
        let indexes: Vec<_> = guards.iter().map(|guard| &**guard).collect();
        let admit = |index, chunk: &ocmcp_lance::Chunk| {
            (index != NOTES || (*within != Within::Code && self.project.sees(&chunk.scope)))
                && category
                    .as_ref()
                    .is_none_or(|wanted| wanted.trim().eq_ignore_ascii_case(&chunk.category))
        };
        // Spare ones stand in for stale files and for further passages of one note.
        index::rank(&indexes, &query, &admit, 4 * limit + 64)
    }

    fn choose(&self, Ranking { best, admitted, unembedded }: Ranking) -> Answer {
        let chance = CHANCE_SCORE + CHANCE_GROWTH * (admitted as f32).ln();
        let mut chosen: Vec<Ranked> = Vec::new();
        let mut met_stale_file = false;
        for candidate in best {
            if chosen.len() == self.search.limit
                || (self.search.related_only && candidate.score < chance)
            {
                break;
            }
            if candidate.index == NOTES {
                let first =
                    chosen.iter().find(|earlier| earlier.chunk.source == candidate.chunk.source);
                if first.is_some_and(|first| candidate.score < SECOND_PASSAGE_SHARE * first.score) {
                    continue;
                }
            } else if !crate::code::is_current(self.project.root(), &candidate.chunk) {
                met_stale_file = true;
                continue;
            }
            chosen.push(candidate);
        }
        Answer {
            hits: chosen.into_iter().map(|ranked| hit(ranked, chance)).collect(),
            unembedded,
            met_stale_file,
        }
    }
}

fn hit(Ranked { chunk, index, score, .. }: Ranked, chance: f32) -> Hit {
    let (text, place) = match (index, chunk.first_line) {
        (NOTES, _) => (
            index::full_text(&chunk),
            Place::Note { id: chunk.source, scope: Scope::of(&chunk.scope) },
        ),
        (_, 0) => (chunk.text, Place::Folder { path: chunk.source }),
        (_, first_line) => {
            (chunk.text, Place::File { path: chunk.source, first_line, last_line: chunk.last_line })
        }
    };
    let confidence = 1.0 / (1.0 + (STEEPNESS * (chance + EVEN_MARGIN - score)).exp());
    Hit { place, category: chunk.category, text, confidence }
}
