//! Readings of a host's records that are plainer in Rust than as expressions. A spec calls one as
//! `{ $name: argument }` once it has a line in `FUNCTIONS` in `codegen/src/expr.rs`.

use serde_json::Value;

/// The list that the model wrote in its last successful `todowrite`, from 2.x's messages, newest first.
pub fn last_todos(messages: &Value) -> Value {
    let messages = messages.as_array().into_iter().flatten();
    let mut newest_first = messages
        .filter_map(|message| message["content"].as_array())
        .flat_map(|parts| parts.iter().rev());
    let written = newest_first
        .find(|part| part["name"] == "todowrite" && part["state"]["status"] == "completed");
    written.map_or(Value::Null, |call| call["state"]["input"]["todos"].clone())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_todos_are_those_of_the_last_write_that_succeeded() {
        let call = |name, status, todo| json!({ "name": name, "state": { "status": status, "input": { "todos": [todo] } } });
        let write = |status, todo| call("todowrite", status, todo);
        let messages = json!([
            { "content": [write("error", "failed"), call("read", "completed", "other")] },
            { "content": [write("completed", "earlier"), write("completed", "last")] },
            { "content": [write("completed", "oldest")] },
        ]);

        assert_eq!(last_todos(&messages), json!(["last"]));
        assert_eq!(last_todos(&json!([messages[0]])), Value::Null);
    }
}
