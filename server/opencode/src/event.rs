//! The events of both dialects that matter to a turn, in one form.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    Dialect,
    failures::{Failure, Retry},
    input::Input,
    records::ToolUse,
    shaping::{object, text},
};
use crate::shapes;

/// A host's event with its envelope taken off.
#[derive(Debug)]
pub struct HostEvent {
    pub kind: String,
    /// Empty when the event names none.
    pub directory: String,
    pub data: Value,
}

#[derive(Debug, Clone)]
pub(super) enum Event {
    Busy,
    /// 2.x has taken a prompt, which has this id.
    Prompted(String),
    /// The session may have stopped. Only its stored messages can tell.
    Idle {
        session: String,
        failure: Option<Failure>,
    },
    Retrying {
        session: String,
        retry: Retry,
    },
    Asked(Input),
    Answered(String),
    TextStarted {
        part: String,
    },
    Text {
        part: String,
        delta: String,
    },
    /// A tool call has begun, or more is known of it. Its name is empty if the event has none.
    CallOpen {
        session: String,
        call: ToolUse,
    },
    CallEnded {
        session: String,
        id: String,
    },
    Compacting {
        session: String,
        has_ended: bool,
    },
    /// Any other sign of work.
    Working,
    /// Events were missed, or are being missed.
    Gap,
}

impl HostEvent {
    pub(super) fn parse(dialect: Dialect, json: &str) -> Option<Self> {
        let mut event: Value = serde_json::from_str(json).ok().filter(Value::is_object)?;
        Some(match dialect {
            Dialect::V1 => Self {
                kind: text(&event["payload"]["type"]),
                directory: Some(text(&event["directory"]))
                    .filter(|name| name != "global")
                    .unwrap_or_default(),
                data: event.pointer_mut("/payload/properties").map(Value::take).unwrap_or_default(),
            },
            Dialect::V2 => Self {
                kind: text(&event["type"]),
                directory: text(&event["location"]["directory"]),
                data: event["data"].take(),
            },
        })
    }

    pub fn session(&self) -> Option<&str> {
        self.data["sessionID"].as_str().or(self.data["form"]["sessionID"].as_str())
    }

    /// The parent of the session whose creation this is.
    pub(super) fn parent(&self) -> Option<&str> {
        let parent = self.data["parentID"].as_str().or(self.data["info"]["parentID"].as_str());
        parent.filter(|_| self.kind == "session.created")
    }

    pub(super) fn for_turn(&self, dialect: Dialect) -> Option<Event> {
        match dialect {
            Dialect::V1 => v1(&self.kind, &self.data),
            Dialect::V2 => v2(&self.kind, &self.data),
        }
    }
}

fn v1(kind: &str, data: &Value) -> Option<Event> {
    let (status, part, session) = (&data["status"], &data["part"], text(&data["sessionID"]));
    Some(match kind {
        "session.status" if status["type"] == "busy" => Event::Busy,
        "session.status" if status["type"] == "retry" => Event::Retrying {
            session,
            retry: retry(status["attempt"].as_u64()?, status, &status["next"])?,
        },
        "session.idle" => Event::Idle { session, failure: None },
        "session.error" => {
            Event::Idle { session, failure: read(shapes::failure_v1(&data["error"])) }
        }
        "message.updated" if data["info"]["summary"] == true => {
            Event::Compacting { session, has_ended: !data["info"]["time"]["completed"].is_null() }
        }
        "permission.asked" => Event::Asked(read(shapes::permission_v1(data))?),
        "question.asked" => Event::Asked(read(shapes::question_v1(data))?),
        "permission.replied" | "question.replied" | "question.rejected" => {
            Event::Answered(text(&data["requestID"]))
        }
        // The prompt's own text has no time.
        "message.part.updated" if part["type"] == "text" && part["time"].is_null() => return None,
        "message.part.updated" if part["type"] == "text" && part["time"]["end"].is_null() => {
            Event::TextStarted { part: text(&part["id"]) }
        }
        "message.part.updated" if part["type"] == "tool" => {
            match read::<ToolUse>(shapes::tool_use_v1(part))? {
                call if call.open_id.is_some() => Event::CallOpen { session, call },
                _ => Event::CallEnded { session, id: text(&part["id"]) },
            }
        }
        "message.part.updated" => Event::Working,
        "message.part.delta" => {
            Event::Text { part: text(&data["partID"]), delta: text(&data["delta"]) }
        }
        _ => return None,
    })
}

fn v2(kind: &str, data: &Value) -> Option<Event> {
    let (part, session) = (|| text(&data["assistantMessageID"]), text(&data["sessionID"]));
    Some(match kind {
        "session.inbox.enqueued" if data["item"]["type"] == "user" => {
            Event::Prompted(text(&data["inboxID"]))
        }
        "session.execution.started" => Event::Busy,
        "session.execution.succeeded"
        | "session.execution.interrupted"
        | "session.execution.failed" => {
            Event::Idle { session, failure: read(shapes::failure_v2(&data["error"])) }
        }
        // 2.x numbers the attempt to come.
        "session.retry.scheduled" => {
            let attempt = data["attempt"].as_u64()?.saturating_sub(1);
            Event::Retrying { session, retry: retry(attempt, &data["error"], &data["at"])? }
        }
        "permission.asked" => Event::Asked(read(shapes::permission_v2(data))?),
        "form.created" => Event::Asked(read(shapes::question_v2(&data["form"]))?),
        "permission.replied" => Event::Answered(text(&data["requestID"])),
        "form.replied" | "form.cancelled" => Event::Answered(text(&data["id"])),
        "session.text.started" => Event::TextStarted { part: part() },
        "session.text.delta" => Event::Text { part: part(), delta: text(&data["delta"]) },
        "session.tool.input.started" | "session.tool.called" => {
            // Only the first has the name. With a patch tool's name, the second's patch is read too.
            let state = json!({ "status": "running", "input": data["input"] });
            let call = json!({ "id": data["id"], "name": "patch", "state": state });
            let call = ToolUse { name: text(&data["name"]), ..read(shapes::tool_use_v2(&call))? };
            Event::CallOpen { session, call }
        }
        "session.tool.success" | "session.tool.failed" => {
            Event::CallEnded { session, id: text(&data["id"]) }
        }
        "session.compaction.started" => Event::Compacting { session, has_ended: false },
        "session.compaction.ended" | "session.compaction.failed" => {
            Event::Compacting { session, has_ended: true }
        }
        _ if ["session.tool.", "session.reasoning.", "session.compaction."]
            .iter()
            .any(|start| kind.starts_with(start)) =>
        {
            Event::Working
        }
        _ => return None,
    })
}

fn retry(attempt: u64, cause: &Value, at: &Value) -> Option<Retry> {
    let at = at.as_f64()? as i64;
    let fields = vec![
        ("attempt", attempt.into()),
        ("message", super::secrets::redact(&cause["message"])),
        ("at", at.into()),
        ("status", cause["status"].clone()),
    ];
    read(object(fields))
}

fn read<T: DeserializeOwned>(value: Value) -> Option<T> {
    serde_json::from_value(value).ok()
}
