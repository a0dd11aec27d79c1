//! Has a local model restate a prompt and name its technologies.

use std::time::Duration;

use ocmcp_memory::{Error, Ollama};
use serde::Deserialize;
use serde_json::json;

const INSTRUCTION: &str = "Restate this request to a coding assistant so that it is clear and specific. \
    Add no facts and do not answer it. Also list the libraries and frameworks that it names.";
/// A small model would lose the instruction behind more.
const MOST_PROMPT_BYTES: usize = 6000;
const MOST_REWRITE_BYTES: usize = 1200;

pub struct Rewriter {
    pub host: String,
    /// Empty turns rewriting off.
    pub model: String,
    pub time_limit: Duration,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rewrite {
    pub refined_prompt: String,
    #[serde(default)]
    pub technologies: Vec<String>,
}

impl Rewriter {
    /// Empty if no Ollama is running, which is normal.
    pub async fn rewrite(&self, prompt: &str) -> Result<Rewrite, Error> {
        if self.model.is_empty() {
            return Ok(Rewrite::default());
        }
        let schema = json!({
            "type": "object",
            "properties": {
                "refinedPrompt": { "type": "string", "maxLength": 400 },
                "technologies": { "type": "array", "items": { "type": "string", "maxLength": 40 }, "maxItems": 3 },
            },
            "required": ["refinedPrompt", "technologies"],
        });
        let request = &prompt[..prompt.floor_char_boundary(MOST_PROMPT_BYTES)];
        let question = format!("{INSTRUCTION}\n\nRequest: {request}");
        let ollama = Ollama::new(&self.host)?;
        let answer = match ollama.generate(&self.model, &question, &schema, self.time_limit).await {
            Err(Error::OllamaUnreachable { .. }) => return Ok(Rewrite::default()),
            answer => answer?,
        };
        let mut rewrite: Rewrite = serde_json::from_value(answer)
            .map_err(|_| Error::OllamaAnswer("it ignored the schema".into()))?;
        let kept = rewrite.refined_prompt.floor_char_boundary(MOST_REWRITE_BYTES);
        rewrite.refined_prompt.truncate(kept);
        Ok(rewrite)
    }
}
