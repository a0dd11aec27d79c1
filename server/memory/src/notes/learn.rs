//! Stores one note.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::{
    Scope,
    draft::{Draft, Home},
    find, head,
};
use crate::{
    Error, Memory, Project, Result, blocking,
    collection::Collection,
    index::{self, Index, Query},
};

/// The rest of a long note gets its vectors in the background.
const EMBEDDED_AT_ONCE: usize = 48;
const CLOSE_SIMILARITY: f32 = 0.65;
const MOST_CLOSE_NOTES: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct NewNote {
    pub text: String,
    /// If unset, that of the replaced note, or else `general`.
    pub category: Option<String>,
    /// If unset, that of the replaced note, or else the project.
    pub scope: Option<Scope>,
    /// The id of a note to forget once this one is stored.
    pub replaces: Option<String>,
}

impl NewNote {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Learned {
    pub id: String,
    pub category: String,
    /// The note was there already, under this id and category.
    pub duplicate: bool,
    pub chunks: usize,
    pub replaced: Option<String>,
    /// Notes that this one may repeat or contradict.
    pub close: Vec<CloseNote>,
    /// Why the note has no vectors yet, if so.
    pub keyword_only: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CloseNote {
    pub id: String,
    pub passage: String,
    pub similarity: f32,
}

impl Memory {
    /// Stores a note. Once this returns, the note outlives the process.
    pub async fn learn(&self, project: &Project, note: NewNote) -> Result<Learned> {
        let notes = self.note_store(Some(project)).await?;
        let (old, mut old_keys) = match &note.replaces {
            Some(id) => {
                find(notes, Some(project), id).await.map(|(old, keys)| (Some(old), keys))?
            }
            None => (None, Vec::new()),
        };
        let category = note.category.as_deref().or(old.as_ref().map(|old| old.category.as_str()));
        let scope = note.scope.or(old.as_ref().map(|old| old.scope)).unwrap_or_default();
        let draft = Draft::new(&note.text, category, Home::new(project, scope), Timestamp::now())?;
        let replaced = old.map(|old| old.id);

        let mut twin_ids = draft.twin_ids(project);
        twin_ids.retain(|id| Some(id) != replaced.as_ref());
        let learned = match notes
            .read(move |index| twin_ids.iter().find_map(|id| duplicate(index, id)))
            .await
        {
            Some(twin) => Learned { replaced, ..twin },
            None => {
                let chunks = blocking(move || draft.chunks()).await;
                // A note that replaces itself may have the same keys.
                old_keys.retain(|key| chunks.iter().all(|chunk| chunk.key != *key));
                self.store(notes, project, chunks, replaced).await?
            }
        };
        // Last, so that a crash leaves both notes rather than neither.
        if !old_keys.is_empty() {
            notes.remove(old_keys).await?;
        }
        Ok(learned)
    }

    async fn store(
        &self,
        notes: &Arc<Collection>,
        project: &Project,
        chunks: Vec<ocmcp_lance::Chunk>,
        replaced: Option<String>,
    ) -> Result<Learned> {
        let (id, category, count) =
            (chunks[0].source.clone(), chunks[0].category.clone(), chunks.len());
        let opening = index::full_text(&chunks[0]);
        let (keys, texts): (Vec<i64>, Vec<String>) = chunks
            .iter()
            .take(EMBEDDED_AT_ONCE)
            .map(|chunk| (index::text_key(chunk), index::full_text(chunk)))
            .unzip();
        let embed = async {
            let (model, vectors) = self.embed_now(texts).await?;
            let first = (vectors[0].clone(), model.unrelated_cosine());
            notes.catch_up_vectors(&model).await?;
            notes.add_vectors(&model, keys.into_iter().zip(vectors).collect()).await?;
            Ok::<_, Error>(first)
        };
        let (added, embedded) = tokio::join!(notes.add(chunks), embed);
        added?;
        let keyword_only = embedded.as_ref().err().map(Error::in_full);
        if keyword_only.is_some() || count > EMBEDDED_AT_ONCE {
            notes.fill_vectors_soon();
        }
        let (project, own_ids) = (project.clone(), [Some(id.clone()), replaced.clone()]);
        let (notes, query) = (notes.clone(), Query::new(&opening, embedded.ok()));
        let close =
            blocking(move || close_notes(&notes.searchable_index(), &project, &query, &own_ids))
                .await;
        Ok(Learned { id, category, duplicate: false, chunks: count, replaced, close, keyword_only })
    }
}

fn duplicate(index: &Index, id: &str) -> Option<Learned> {
    Some(Learned {
        id: id.to_owned(),
        category: head(index, id)?.category.clone(),
        duplicate: true,
        chunks: index.chunks_of(id).count(),
        replaced: None,
        close: Vec::new(),
        keyword_only: None,
    })
}

fn close_notes(
    index: &Index,
    project: &Project,
    query: &Query,
    own_ids: &[Option<String>],
) -> Vec<CloseNote> {
    let admit = |_, chunk: &ocmcp_lance::Chunk| {
        project.sees(&chunk.scope) && !own_ids.iter().flatten().any(|id| *id == chunk.source)
    };
    let mut close: Vec<CloseNote> = Vec::new();
    for near in index::rank(&[index], query, &admit, 4 * MOST_CLOSE_NOTES).best {
        if near.likeness >= CLOSE_SIMILARITY
            && close.iter().all(|known| known.id != near.chunk.source)
        {
            let passage = index::full_text(&near.chunk);
            close.push(CloseNote { id: near.chunk.source, passage, similarity: near.likeness });
        }
    }
    close.truncate(MOST_CLOSE_NOTES);
    close
}
