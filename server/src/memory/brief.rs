//! Chooses the notes for a delegated task.

use std::{path::Path, time::Duration};

use ocmcp_memory::{Hit, Search, Within, limits};

use super::{Memory, excerpts};
use crate::{error::Result, task::Briefing};

const TOKENS: usize = 800;
const MOST_PASSAGES: usize = 6;
const MOST_PARAGRAPHS: usize = 5;
const TIME_LIMIT: Duration = Duration::from_secs(10);
const LEAD_IN: &str = "Notes from the project's memory that may bear on the task:";

impl Memory {
    pub async fn briefing(&self, folder: &Path, task: &str) -> Result<Briefing> {
        let hits = self.within(TIME_LIMIT.min(self.time_limit), self.related(folder, task)).await?;
        let (block, shown) = excerpts::semantic_memory(&hits, TOKENS);
        let mut note_ids = Vec::new();
        for id in shown.iter().map(|hit| hit.place.to_string()) {
            if !note_ids.contains(&id) {
                note_ids.push(id);
            }
        }
        let text = if shown.is_empty() { block } else { format!("{LEAD_IN}\n{block}") };
        Ok(Briefing { note_ids, text })
    }

    async fn related(&self, folder: &Path, task: &str) -> ocmcp_memory::Result<Vec<Hit>> {
        if !self.store.has_notes(folder).await? {
            return Ok(Vec::new());
        }
        let project = self.store.project(folder).await?;
        let task = &task[..task.floor_char_boundary(limits::TEXT_BYTES)];
        // A long task as a whole is close to nothing, so its paragraphs ask too.
        let paragraphs = task.split("\n\n").filter(|paragraph| paragraph.len() < task.len());
        let queries = [task].into_iter().chain(paragraphs.take(MOST_PARAGRAPHS));
        let mut hits: Vec<Hit> = Vec::new();
        for query in queries.filter(|query| !query.trim().is_empty()) {
            let search = Search { within: Within::Notes, related_only: true, ..Search::new(query) };
            hits.extend(self.store.search(&project, search).await?.hits);
        }
        hits.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        let mut seen = std::collections::HashSet::new();
        hits.retain(|hit| seen.insert(hit.text.clone()));
        hits.truncate(MOST_PASSAGES);
        Ok(hits)
    }
}
