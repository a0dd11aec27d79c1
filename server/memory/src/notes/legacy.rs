//! Imports what open-code-as-mcp stored, and leaves its table as it is.
//!
//! That table knows no projects. One that lies inside a project, as its default `.data/vectors` does, becomes that
//! project's notes. One elsewhere served every project, and becomes global notes.

use std::{path::Path, sync::Arc};

use ocmcp_lance::Chunk;

use super::{
    Scope,
    draft::{Draft, Home},
    transfer::add_new,
};
use crate::{
    Error, Memory, Project, Result, blocking,
    collection::Collection,
    hash, limits,
    memory::{LEGACY_PLACE, LEGACY_TABLE},
};

/// The scope of the rows that record how far a table was imported, so that a forgotten note stays forgotten.
const RECEIPTS: &str = "imported";

impl Memory {
    pub(crate) async fn import_legacy(
        &self,
        notes: &Arc<Collection>,
        project: &Project,
    ) -> Result<()> {
        let mut checked = self.legacy_checked.lock().await;
        if checked.contains(project.root()) {
            return Ok(());
        }
        let default_place = project.root().join(LEGACY_PLACE).display().to_string();
        for place in [default_place].into_iter().chain(self.settings.store.clone()) {
            if place.contains("://") {
                continue;
            }
            if let Ok(table) = tokio::fs::canonicalize(Path::new(&place).join(LEGACY_TABLE)).await {
                self.import_table(notes, project, &place, &table).await?;
            }
        }
        checked.insert(project.root().to_owned());
        Ok(())
    }

    async fn import_table(
        &self,
        notes: &Arc<Collection>,
        project: &Project,
        place: &str,
        table: &Path,
    ) -> Result<()> {
        let source = format!("{RECEIPTS}:{}", table.display());
        let sought = source.clone();
        let newest_imported = notes
            .read(move |index| index.chunks_of(&sought).map(|receipt| receipt.stamp.clone()).max())
            .await;
        let mut rows = self
            .connect(place)
            .await?
            .legacy_notes()
            .await
            .map_err(|error| Error::store(place, error))?;
        // Its timestamps are all ISO 8601 in UTC, so they sort as text.
        rows.retain(|row| newest_imported.as_ref().is_none_or(|newest| row.timestamp > *newest));
        let Some(stamp) = rows.iter().map(|row| row.timestamp.clone()).max() else { return Ok(()) };
        let receipt = Chunk {
            key: hash::key(&[&source, &stamp]),
            source,
            scope: RECEIPTS.to_owned(),
            stamp,
            ..Chunk::default()
        };

        let home = Home::new(
            project,
            if table.starts_with(project.root()) { Scope::Project } else { Scope::Global },
        );
        let drafts = blocking(move || {
            let draft = |row: &ocmcp_lance::LegacyNote| {
                let text = &row.text[..row.text.floor_char_boundary(limits::TEXT_BYTES)];
                let category =
                    &row.category[..row.category.floor_char_boundary(limits::CATEGORY_BYTES)];
                // Only a blank row can fail.
                Draft::new(
                    text,
                    Some(category),
                    home.clone(),
                    row.timestamp.parse().unwrap_or_default(),
                )
                .ok()
            };
            rows.iter().filter_map(draft).collect()
        });
        add_new(notes, project, drafts.await, Some(receipt)).await.map(drop)
    }
}
