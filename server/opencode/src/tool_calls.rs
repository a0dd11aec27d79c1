//! What the hosts' own tools can do, under the names of either dialect.

use super::records::ToolUse;

/// Reading, searching and web research.
pub const READING: [&str; 8] =
    ["read", "grep", "glob", "list", "lsp", "webfetch", "websearch", "codesearch"];
pub const SUBAGENT_TOOLS: [&str; 2] = ["task", "subagent"];
/// What the model does to keep track of its work, which is no part of that work.
const BOOKKEEPING: [&str; 3] = ["skill", "todoread", "todowrite"];

/// What a call is for, from the least to the most that it can achieve.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    Bookkeeping,
    Learning,
    /// An edit, a command, or any tool that we do not know.
    Acting,
}

/// What a call can have changed on disk.
#[derive(Debug, PartialEq)]
pub enum Reach<'a> {
    Nothing,
    Files(&'a [String]),
    Anything,
}

impl ToolUse {
    pub(crate) fn purpose(&self) -> Purpose {
        match self.name.as_str() {
            name if BOOKKEEPING.contains(&name) => Purpose::Bookkeeping,
            name if READING.contains(&name) || name == "question" => Purpose::Learning,
            _ => Purpose::Acting,
        }
    }

    pub fn reach(&self) -> Reach<'_> {
        // A host may read a backslash as a slash.
        let is_ambiguous = |path: &String| cfg!(unix) && path.contains('\\');
        if self.purpose() != Purpose::Acting {
            Reach::Nothing
        } else if self.files.is_empty() || self.files.iter().any(is_ambiguous) {
            Reach::Anything
        } else {
            Reach::Files(&self.files)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::shapes;

    /// The same call as each host stores it.
    fn stored(names: [&str; 2], input: &Value, error: &str) -> [ToolUse; 2] {
        let v1 = json!({ "status": "error", "input": input, "error": error });
        let v2 = json!({ "status": "error", "input": input, "error": { "message": error } });
        [
            shapes::tool_use_v1(&json!({ "tool": names[0], "state": v1 })),
            shapes::tool_use_v2(&json!({ "name": names[1], "state": v2 })),
        ]
        .map(|call| serde_json::from_value(call).unwrap())
    }

    #[test]
    fn a_call_reaches_the_files_that_it_names() {
        let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n*** End Patch";
        let (patches, files) = (["apply_patch", "patch"], ["a".to_owned(), "b".to_owned()]);
        let cases = [
            (patches, json!({ "patchText": patch }), Reach::Files(&files)),
            (patches, json!({ "patchText": "nonsense" }), Reach::Anything),
            (["write"; 2], json!({ "filePath": "a" }), Reach::Files(&files[..1])),
            (["edit"; 2], json!({ "path": "b" }), Reach::Files(&files[1..])),
            (["read"; 2], json!({ "path": "a" }), Reach::Nothing),
            (["todowrite"; 2], json!({}), Reach::Nothing),
            (["bash", "shell"], json!({ "command": "ls", "path": "a" }), Reach::Anything),
        ];
        for (names, input, reach) in cases {
            for call in stored(names, &input, "It failed.") {
                assert_eq!(call.reach(), reach, "{call:?}");
            }
        }
    }

    #[test]
    fn only_an_error_that_starts_with_our_words_is_our_refusal() {
        for (error, is_refusal) in [("ocmcp refused this", true), ("No `ocmcp refused`", false)] {
            let calls = stored(["edit"; 2], &json!({}), error);
            assert_eq!(calls.map(|call| call.refused), [is_refusal; 2], "{error}");
        }
    }

    #[test]
    fn a_call_stored_without_its_files_opens_and_may_have_reached_anything() {
        let stored = json!({ "name": "write", "status": "completed", "target": "a.txt" });
        let call: ToolUse = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!((call.reach(), json!(call)), (Reach::Anything, stored));
    }
}
