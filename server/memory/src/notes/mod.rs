//! Notes: what they are, and how they are listed and forgotten.

mod draft;
mod learn;
mod legacy;
mod scope;
mod transfer;

use std::{path::Path, sync::Arc};

use jiff::Timestamp;
pub use learn::{CloseNote, Learned, NewNote};
use ocmcp_lance::Chunk;
pub(crate) use scope::GLOBAL;
pub use scope::Scope;
use serde::Serialize;
pub use transfer::Imported;

use crate::{Error, Memory, Project, Result, collection::Collection, index::Index};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Note {
    pub id: String,
    pub text: String,
    pub category: String,
    pub scope: Scope,
    /// The name of the project; empty for a global note.
    pub project: String,
    pub created: Timestamp,
}

impl Memory {
    /// Whether the project of `folder` sees any note. It creates no store and loads no model.
    pub async fn has_notes(&self, folder: &Path) -> Result<bool> {
        if !self.has_note_store(folder).await? {
            return Ok(false);
        }
        let project = self.project(folder).await?;
        let notes = self.note_store(Some(&project)).await?;
        Ok(notes.read(move |index| index.chunks().any(|chunk| project.sees(&chunk.scope))).await)
    }

    /// Forgets a note that `project` sees or, with `None`, any note in the store.
    pub async fn forget(&self, project: Option<&Project>, id: &str) -> Result<Note> {
        let notes = self.note_store(project).await?;
        let (note, keys) = find(notes, project, id).await?;
        notes.remove(keys).await?;
        Ok(note)
    }

    /// The notes that `project` sees or, with `None`, all notes. The newest come first.
    pub async fn notes(&self, project: Option<&Project>) -> Result<Vec<Note>> {
        let (notes, seer) = (self.note_store(project).await?, project.cloned());
        Ok(notes
            .read(move |index| {
                heads(index, seer.as_ref()).into_iter().map(Note::from_head).collect()
            })
            .await)
    }
}

impl Note {
    fn from_head(head: &Chunk) -> Self {
        Self {
            id: head.source.clone(),
            text: head.whole.clone(),
            category: head.category.clone(),
            scope: Scope::of(&head.scope),
            project: head.project.clone(),
            created: created(head),
        }
    }
}

fn created(head: &Chunk) -> Timestamp {
    head.stamp.parse().unwrap_or_default()
}

/// The chunk that carries the whole note.
fn head<'a>(index: &'a Index, id: &str) -> Option<&'a Chunk> {
    index.chunks_of(id).find(|chunk| !chunk.whole.is_empty())
}

/// One chunk for each note, the newest first.
pub(crate) fn heads<'a>(index: &'a Index, project: Option<&Project>) -> Vec<&'a Chunk> {
    let heads = index.sources().filter_map(|id| head(index, id));
    let mut heads: Vec<_> =
        heads.filter(|head| project.is_none_or(|project| project.sees(&head.scope))).collect();
    heads.sort_by_cached_key(|head| std::cmp::Reverse((created(head), head.key)));
    heads
}

/// A note and the keys of its rows.
async fn find(
    notes: &Arc<Collection>,
    project: Option<&Project>,
    id: &str,
) -> Result<(Note, Vec<i64>)> {
    let (project, id) = (project.cloned(), id.trim().to_owned());
    notes
        .read(move |index| {
            let head = head(index, &id)
                .filter(|head| project.is_none_or(|project| project.sees(&head.scope)));
            let head = head.ok_or_else(|| Error::NoSuchNote(format!("{id:.40}")))?;
            Ok((Note::from_head(head), index.chunks_of(&id).map(|chunk| chunk.key).collect()))
        })
        .await
}
