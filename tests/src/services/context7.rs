//! Context7's two calls, as its OpenAPI file describes them.

use serde_json::json;

use super::{WebAnswer, WebRequest};

/// Knows every library as `/docs/NAME`, and has about 5,000 tokens on each.
pub fn context7_answer(request: &WebRequest) -> WebAnswer {
    let parameter = |name| {
        request.query.get(name).filter(|value: &&String| (1..=500).contains(&value.chars().count()))
    };
    match (
        request.path.as_str(),
        parameter("query"),
        parameter("libraryName"),
        parameter("libraryId"),
    ) {
        ("/v2/libs/search", Some(_), Some(name), _) => {
            let results = json!([
                { "id": "/unfinished/fork", "state": "processing", "totalSnippets": -1 },
                { "id": format!("/docs/{name}"), "title": name, "state": "finalized" },
            ]);
            WebAnswer::json(200, json!({ "results": results, "searchFilterApplied": false }))
        }
        ("/v2/context", Some(_), _, Some(id)) => {
            let snippet = |number| {
                format!(
                    "### Example {number} of {id}\n\nRender the component once its data has loaded, and clean up \
                     when it goes.\n\n```jsx\n<Example number={{{number}}} />\n```\n\n{}\n\n",
                    "-".repeat(32)
                )
            };
            WebAnswer::new(200, (1..=120).map(snippet).collect::<String>())
        }
        _ => WebAnswer::json(400, json!({ "error": "validation_error", "message": "Bad request" })),
    }
}
