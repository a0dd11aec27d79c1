//! Export and import, as JSON lines: a header, then one note a line.

use std::{collections::HashSet, sync::Arc};

use jiff::Timestamp;
use ocmcp_lance::Chunk;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    GLOBAL, Scope, created,
    draft::{Draft, Home},
    head, heads,
};
use crate::{Error, Memory, Project, Result, blocking, collection::Collection, limits};

const FORMAT: &str = "ocmcp-notes";
const VERSION: u32 = 1;
/// The scope of a note that goes to whichever project imports it.
const IMPORTING_PROJECT: &str = "project";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Imported {
    pub added: usize,
    pub duplicates: usize,
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Line {
    text: String,
    category: Option<String>,
    scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<String>,
    created: Option<Timestamp>,
}

impl Memory {
    /// The notes that `project` sees, for import into any project. With `None`, all notes, each tied to its project.
    pub async fn export(&self, project: Option<&Project>) -> Result<String> {
        let (notes, project) = (self.note_store(project).await?, project.cloned());
        let export = move |index: &crate::index::Index| {
            let mut lines = format!("{}\n", json!({ "format": FORMAT, "version": VERSION }));
            for head in heads(index, project.as_ref()).into_iter().rev() {
                let tied = project.is_none() && head.scope != GLOBAL;
                let scope =
                    if tied || head.scope == GLOBAL { &head.scope } else { IMPORTING_PROJECT };
                let line = Line {
                    text: head.whole.clone(),
                    category: Some(head.category.clone()),
                    scope: Some(scope.to_owned()),
                    project: tied.then(|| head.project.clone()),
                    created: Some(created(head)),
                };
                lines += &format!("{}\n", json!(line));
            }
            lines
        };
        Ok(notes.read(export).await)
    }

    /// Stores all of an export in one write, or none of it. Vectors follow in the background.
    pub async fn import(&self, project: &Project, lines: String) -> Result<Imported> {
        limits::check("import", &lines, limits::IMPORT_BYTES)?;
        let importer = project.clone();
        let drafts = blocking(move || parse(&lines, &importer)).await?;
        add_new(self.note_store(Some(project)).await?, project, drafts, None).await
    }
}

/// Adds the notes that are not there yet, and `receipt` in the same write.
pub(super) async fn add_new(
    notes: &Arc<Collection>,
    project: &Project,
    drafts: Vec<Draft>,
    receipt: Option<Chunk>,
) -> Result<Imported> {
    let (project, offered) = (project.clone(), drafts.len());
    let select = move |index: &crate::index::Index| {
        let mut ids = HashSet::new();
        let is_known =
            |draft: &Draft| draft.twin_ids(&project).iter().any(|id| head(index, id).is_some());
        let new = drafts.into_iter().filter(|draft| !is_known(draft) && ids.insert(draft.id()));
        let chunks: Vec<Chunk> = new.flat_map(Draft::chunks).chain(receipt).collect();
        (chunks, ids.len())
    };
    let (chunks, added) = notes.read(select).await;
    notes.add(chunks).await?;
    notes.fill_vectors_soon();
    Ok(Imported { added, duplicates: offered - added })
}

fn parse(lines: &str, project: &Project) -> Result<Vec<Draft>> {
    let mut lines = (1..)
        .zip(lines.trim_start_matches('\u{feff}').lines())
        .filter(|(_, line)| !line.trim().is_empty());
    let (line, header) = lines.next().unwrap_or((1, ""));
    let wrong = |cause| Err(Error::Import { line, cause });
    match serde_json::from_str(header).ok().filter(|header: &Header| header.format == FORMAT) {
        Some(Header { version: VERSION, .. }) => {}
        Some(Header { version, .. }) => {
            return wrong(format!("it has version {version}, and this ocmcp reads {VERSION}"));
        }
        None => {
            return wrong(format!(
                r#"an export starts with {{"format":"{FORMAT}","version":{VERSION}}}"#
            ));
        }
    }
    // Exports may have been joined.
    lines
        .filter(|(_, text)| text.trim() != header.trim())
        .map(|(line, text)| draft(text, project).map_err(|cause| Error::Import { line, cause }))
        .collect()
}

fn draft(line: &str, project: &Project) -> Result<Draft, String> {
    let fields: Map<String, Value> =
        serde_json::from_str(line).map_err(|error| error.to_string().replace("line 1 ", ""))?;
    let fields = fields.into_iter().map(|(key, value)| (key.to_lowercase(), value));
    let line: Line = serde_json::from_value(fields.collect()).map_err(|error| error.to_string())?;
    let home = match line.scope.as_deref().unwrap_or(IMPORTING_PROJECT) {
        scope if scope.eq_ignore_ascii_case(IMPORTING_PROJECT) => {
            Home::new(project, Scope::Project)
        }
        scope if scope.eq_ignore_ascii_case(GLOBAL) => Home::new(project, Scope::Global),
        scope if scope.starts_with("git:") || scope.starts_with("dir:") => {
            Home { scope: scope.to_owned(), project: line.project.unwrap_or_default() }
        }
        scope => return Err(format!("its scope is `{scope:.40}`, not `project` or `global`")),
    };
    Draft::new(
        &line.text,
        line.category.as_deref(),
        home,
        line.created.unwrap_or_else(Timestamp::now),
    )
    .map_err(|error| error.to_string().trim_end_matches('.').to_owned())
}
