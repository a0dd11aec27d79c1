//! The result of a tool call.

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct ToolResult {
    /// The text blocks, joined by line breaks.
    pub text: String,
    pub structured: Option<Value>,
    pub is_error: bool,
    /// The result as it came.
    pub raw: Value,
}

impl ToolResult {
    pub(super) fn parse(raw: Value) -> Self {
        let blocks = raw["content"].as_array().into_iter().flatten();
        Self {
            text: blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"),
            structured: raw.get("structuredContent").cloned(),
            is_error: raw["isError"] == true,
            raw,
        }
    }

    /// The structured content, else the text as JSON, else the text as a string.
    pub fn json(&self) -> Value {
        let parsed = self.structured.clone().or_else(|| serde_json::from_str(&self.text).ok());
        parsed.unwrap_or_else(|| self.text.as_str().into())
    }

    /// Asserts success and gives [`ToolResult::json`].
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!(!self.is_error, "the tool failed: {}", self.text);
        self.json()
    }

    /// Asserts success and gives the text.
    #[track_caller]
    pub fn ok_text(&self) -> &str {
        assert!(!self.is_error, "the tool failed: {}", self.text);
        &self.text
    }

    /// Asserts failure and gives the structured `error.code`.
    #[track_caller]
    pub fn error_code(&self) -> &str {
        assert!(self.is_error, "the tool succeeded: {}", self.text);
        let Some(code) = self.raw["structuredContent"]["error"]["code"].as_str() else {
            panic!("the failure has no error.code: {}", self.raw);
        };
        code
    }
}
