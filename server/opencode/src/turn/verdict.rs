//! Reads how a turn ended, and what it did, from its stored messages.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    error::{Code, Error, excerpt},
    records::{Message, Tokens, ToolUse},
};

#[derive(Debug, Clone, PartialEq)]
pub enum End {
    Completed,
    Cancelled,
    Failed(Error),
}

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Ended(End),
    /// A busy host would retry or take another step.
    EndedIfIdle(End),
    Unfinished,
}

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Work {
    pub text: String,
    pub structured: Option<Value>,
    pub model: Option<String>,
    pub tools: Vec<ToolUse>,
    pub tokens: Tokens,
    pub cost: f64,
}

impl Work {
    /// Rounds away the noise of adding floats, which callers would pay for in tokens.
    pub fn add_cost(&mut self, more: f64) {
        self.cost = ((self.cost + more) * 1e9).round() / 1e9;
    }
}

/// The messages of one turn.
#[derive(Default)]
pub(super) struct Stored {
    has_prompt: bool,
    steps: Vec<Message>,
    /// What 2.x writes after a turn.
    marker: Option<Message>,
    pub has_newer_prompt: bool,
    /// From the prompt to the next one, in epoch milliseconds.
    time: std::ops::Range<i64>,
}

impl Stored {
    /// Takes a prompt and every message after it.
    pub fn new(messages: Vec<Message>) -> Self {
        let mut messages = messages.into_iter();
        let Some(prompt) = messages.next() else { return Self::default() };
        let mut turn = Self { has_prompt: true, time: prompt.created..i64::MAX, ..Self::default() };
        let mut prompts = vec![prompt.id];
        let mut just_compacted = false;
        for message in messages {
            let is_ours = message.parent_id.as_ref().is_none_or(|parent| prompts.contains(parent));
            // After compacting in the middle of a turn, 1.x sends the prompt again under a new id.
            let is_repeat = just_compacted && !turn.steps.last().is_some_and(is_answer);
            just_compacted = message.role == "compaction" && message.parent_id.is_some();
            match message.role.as_str() {
                "assistant" if is_ours && turn.marker.is_none() => turn.steps.push(message),
                "user" if !is_repeat || turn.marker.is_some() => {
                    (turn.has_newer_prompt, turn.time.end) = (true, message.created);
                    break;
                }
                "idle" => turn.marker = turn.marker.or(Some(message)),
                _ => prompts.push(message.id),
            }
        }
        turn
    }

    pub fn is_empty(&self) -> bool {
        !self.has_prompt
    }

    pub fn spans(&self, time: i64) -> bool {
        self.time.contains(&time)
    }

    pub fn has_steps(&self) -> bool {
        !self.steps.is_empty()
    }

    pub fn verdict(&self) -> Verdict {
        let last = self.steps.last();
        if let Some(marker) = &self.marker {
            return Verdict::Ended(match (marker.outcome.as_deref(), &marker.error) {
                (Some("interrupted"), _) if !last.is_some_and(is_answer) => End::Cancelled,
                (_, Some(failure)) => End::Failed(failure.to_error()),
                _ => last.map_or_else(
                    || incomplete("The model gave no answer."),
                    |last| self.end_after(last),
                ),
            });
        }
        match last {
            Some(last) if is_answer(last) && last.tools.is_empty() => {
                Verdict::Ended(self.end_after(last))
            }
            Some(last) if last.completed.is_some() && !self.has_newer_prompt => {
                Verdict::EndedIfIdle(self.end_after(last))
            }
            Some(last) if is_answer(last) || last.error.is_some() && self.has_newer_prompt => {
                Verdict::EndedIfIdle(self.end_after(last))
            }
            _ if self.has_newer_prompt => Verdict::EndedIfIdle(incomplete(
                "A newer prompt took over the session before this one was answered.",
            )),
            _ => Verdict::Unfinished,
        }
    }

    fn end_after(&self, last: &Message) -> End {
        // A refusal that the model got past by other tool calls does not end the turn.
        let last_calls = self
            .steps
            .iter()
            .rfind(|step| !step.tools.is_empty())
            .map_or(&[][..], |step| &step.tools);
        let refused = last_calls.iter().find(|call| call.refused);
        match (&last.error, refused, last.finish.as_deref()) {
            (Some(failure), ..) if !failure.is_abort() => End::Failed(failure.to_error()),
            (Some(failure), ..) if failure.kind == "MessageAbortedError" => End::Cancelled,
            (_, Some(call), _) => End::Failed(refusal(call)),
            // 2.x marks an interruption that someone asked for; this one has no marker.
            (Some(_), ..) => End::Failed(broken_off()),
            _ if is_answer(last) => End::Completed,
            (.., Some("length")) => {
                incomplete("The answer was cut off at the model's output limit.")
            }
            (.., Some("content-filter")) => {
                incomplete("The provider's content filter stopped the answer.")
            }
            _ => incomplete("The turn stopped before the model had answered."),
        }
    }

    pub fn work(&self) -> Work {
        let mut work = Work::default();
        let mut was_cut_short = false;
        for step in &self.steps {
            if !was_cut_short && !step.text.trim().is_empty() {
                work.text.clear();
            }
            work.text += &step.text;
            // 2.x has the model go on from where it was cut off.
            was_cut_short = matches!(step.finish.as_deref(), Some("length" | "error"));
            work.structured = step.structured.clone().or(work.structured);
            work.model.clone_from(&step.model);
            let shorten =
                |text: &Option<String>| text.as_deref().map(|text| excerpt(text).to_owned());
            work.tools.extend(step.tools.iter().map(|call| ToolUse {
                target: shorten(&call.target),
                error: shorten(&call.error),
                ..call.clone()
            }));
            work.tokens += step.tokens;
            work.add_cost(step.cost);
        }
        work
    }
}

fn is_answer(step: &Message) -> bool {
    step.completed.is_some()
        && step.error.is_none()
        && (step.finish.as_deref() == Some("stop") || step.structured.is_some())
}

pub(super) fn broken_off() -> Error {
    Code::HostLost
        .error("The turn was broken off, as when OpenCode is stopped in the middle of it.")
}

fn incomplete(why: &str) -> End {
    End::Failed(Code::TurnIncomplete.error(why))
}

fn refusal(call: &ToolUse) -> Error {
    let target = call
        .target
        .as_deref()
        .map(|target| format!(" on `{}`", excerpt(target)))
        .unwrap_or_default();
    Code::ToolRefused
        .error(format!("The turn ended after its call of `{}`{target} was refused.", call.name))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn message(fields: Value) -> Message {
        serde_json::from_value(fields).unwrap()
    }

    fn answer(parent: &str, text: &str) -> Message {
        message(
            json!({ "role": "assistant", "parentId": parent, "completed": 1, "finish": "stop", "text": text }),
        )
    }

    fn troubled_steps() -> impl Strategy<Value = Vec<Message>> {
        let step = prop::sample::select(vec![
            json!({ "role": "assistant", "text": "half" }),
            json!({ "role": "assistant", "completed": 1, "finish": "tool-calls", "tools": [{ "name": "read" }] }),
            json!({ "role": "assistant", "completed": 1, "finish": "length", "text": "half" }),
            json!({ "role": "assistant", "completed": 1, "finish": "stop", "error": { "type": "APIError" } }),
            json!({ "role": "assistant", "completed": 1, "error": { "type": "aborted" } }),
            json!({ "role": "idle", "outcome": "succeeded" }),
            json!({ "role": "synthetic" }),
        ]);
        prop::collection::vec(step.prop_map(message), 0..5)
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn another_turns_answer_never_completes_this_one(steps in troubled_steps()) {
            let prompt = |id: &str| vec![message(json!({ "id": id, "role": "user" }))];
            let turn = Stored::new([prompt("ours"), vec![answer("earlier", "theirs")], steps, prompt("later"), vec![answer("later", "theirs")]].concat());
            prop_assert!(!matches!(turn.verdict(), Verdict::Ended(End::Completed) | Verdict::EndedIfIdle(End::Completed)));
            prop_assert_ne!(turn.work().text, "theirs");
        }
    }

    #[test]
    fn a_turn_goes_on_through_a_compaction() {
        for repeat in ["user", "synthetic"] {
            let turn = Stored::new(vec![
                message(json!({ "id": "ours", "role": "user" })),
                message(json!({ "id": "compact", "role": "compaction" })),
                message(
                    json!({ "id": "summary", "role": "compaction", "parentId": "compact", "text": "summary" }),
                ),
                message(json!({ "id": "again", "role": repeat })),
                answer("again", "done"),
            ]);
            assert_eq!(
                (turn.verdict(), turn.work().text),
                (Verdict::Ended(End::Completed), "done".into())
            );
        }
    }
}
