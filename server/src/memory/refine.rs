//! Adds to a prompt what memory knows and, when that is not enough, library documentation.

use std::path::Path;

use ocmcp_memory::{Project, Search};

use super::{
    Memory,
    context7::Documentation,
    excerpts::{self, attribute, escape},
    manifests, prose,
    rewrite::Rewrite,
    technologies,
};
use crate::error::Result;

/// A hit this much less sure than the best one only costs tokens.
const LEAST_SHARE_OF_BEST: f32 = 0.6;

pub struct Refinement<'a> {
    pub prompt: &'a str,
    pub category: Option<String>,
    /// For memory and documentation together.
    pub max_tokens: usize,
}

impl Memory {
    /// The user's words, unchanged, then what was found. Only a fault of the store fails it.
    pub async fn refine(
        &self,
        project: &Project,
        folder: &Path,
        Refinement { prompt, category, max_tokens }: Refinement<'_>,
    ) -> Result<String> {
        let search = Search { category, related_only: true, ..Search::new(prompt) };
        let (mut found, rewrite) =
            tokio::try_join!(self.in_time(self.store.search(project, search)), async {
                Ok(self.rewriter.rewrite(prompt).await)
            })?;
        found.hits.retain(|hit| hit.confidence >= LEAST_SHARE_OF_BEST * found.confidence);
        let mut remarks = Vec::new();
        remarks.extend(found.keyword_only.map(|why| format!("Searched by keyword only: {why}")));
        let rewrite = rewrite.unwrap_or_else(|error| {
            remarks.push(error.in_full());
            Rewrite::default()
        });

        let question = prose::without_code(prompt);
        let folders = [folder.to_owned(), project.root().to_owned()];
        let dependencies =
            crate::blocking(move || folders.map(|each| manifests::dependencies(&each)).concat());
        let technologies =
            technologies::choose(&question, &rewrite.technologies, &dependencies.await);

        let reason_to_stay = self.reason_to_stay_local(found.confidence, &technologies);
        let documentation = match reason_to_stay {
            Some(_) => Vec::new(),
            None => self.documentation(&technologies, &question, &mut remarks).await,
        };
        remarks.extend(reason_to_stay.map(Into::into));

        let for_memory = if documentation.is_empty() { max_tokens } else { max_tokens / 2 };
        let (memory, _) = excerpts::semantic_memory(&found.hits, for_memory);
        let rest = max_tokens - excerpts::tokens(&memory);
        let routing = format!(
            r#"<routing source="{}" confidence="{:.2}" technologies="{}">{}</routing>"#,
            if documentation.is_empty() { "local" } else { "context7" },
            found.confidence,
            attribute(&technologies.join(", ")),
            escape(&remarks.join(" ")),
        );
        let parts = [
            prompt.to_owned(),
            restated(prompt, rewrite.refined_prompt.trim()),
            memory,
            excerpts::external_documentation(&documentation, rest),
            routing,
        ];
        Ok(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }

    fn reason_to_stay_local(
        &self,
        confidence: f32,
        technologies: &[String],
    ) -> Option<&'static str> {
        let policy = self.context7.policy();
        if !policy.is_enabled {
            Some("Context7 is off.")
        } else if policy.is_hybrid && f64::from(confidence) >= policy.threshold {
            Some("Memory is enough, so Context7 was not asked.")
        } else if technologies.is_empty() {
            Some("There is no library to ask Context7 about.")
        } else {
            None
        }
    }

    async fn documentation(
        &self,
        technologies: &[String],
        question: &str,
        remarks: &mut Vec<String>,
    ) -> Vec<Documentation> {
        let asked = technologies.iter().map(|name| self.context7.documentation(name, question));
        let mut libraries = Vec::new();
        for (name, answer) in technologies.iter().zip(futures::future::join_all(asked).await) {
            match answer {
                Ok(Some(library)) => libraries.push(library),
                Ok(None) => remarks.push(format!("Context7 has nothing on {name}.")),
                Err(error) => remarks.push(error.to_string()),
            }
        }
        remarks.dedup();
        libraries
    }
}

fn restated(prompt: &str, rewrite: &str) -> String {
    if rewrite.is_empty() || rewrite == prompt.trim() {
        return String::new();
    }
    format!("<refined_prompt>{}</refined_prompt>", escape(rewrite))
}
