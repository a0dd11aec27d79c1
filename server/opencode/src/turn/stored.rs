//! Reads how a turn ended, and what it did, from its stored messages.

use super::{
    ending::{End, Work},
    refused_calls,
};
use crate::{
    error::{Code, Error, excerpt},
    failures::Failure,
    records::{Message, ToolUse},
};

/// Whether the stored messages show that a turn is over.
#[derive(Debug, PartialEq)]
pub(super) enum Standing {
    Ended(End),
    /// A busy host would retry or take another step.
    EndedIfIdle(End),
    Unfinished,
}

/// The messages of one turn.
#[derive(Default)]
pub(super) struct Stored {
    has_prompt: bool,
    steps: Vec<Message>,
    /// The summaries that the host had the model write when its context was full.
    compactions: Vec<Message>,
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
                "compaction" if turn.marker.is_none() => {
                    prompts.push(message.id.clone());
                    turn.compactions.push(message);
                }
                _ => prompts.push(message.id),
            }
        }
        // 1.x has no marker to part a turn from a summary that someone asked for afterwards.
        if let Some(answer) =
            turn.steps.last().filter(|last| is_answer(last) && turn.marker.is_none())
        {
            turn.compactions.retain(|compaction| compaction.created < answer.created);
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

    /// What the host recorded as the reason why the turn went no further.
    pub fn failure(&self) -> Option<&Failure> {
        let step = self.steps.last();
        let compaction = self.compactions.last().filter(|_| !step.is_some_and(is_answer));
        let last = step.into_iter().chain(compaction).max_by_key(|message| message.created);
        self.marker.iter().chain(last).find_map(|message| message.error.as_ref())
    }

    pub fn standing(&self) -> Standing {
        let last = self.steps.last();
        if let Some(marker) = &self.marker {
            return Standing::Ended(match (marker.outcome.as_deref(), &marker.error) {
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
                Standing::Ended(self.end_after(last))
            }
            Some(last) if last.completed.is_some() && !self.has_newer_prompt => {
                Standing::EndedIfIdle(self.end_after(last))
            }
            Some(last) if is_answer(last) || last.error.is_some() && self.has_newer_prompt => {
                Standing::EndedIfIdle(self.end_after(last))
            }
            _ if self.has_newer_prompt => Standing::EndedIfIdle(incomplete(
                "A newer prompt took over the session before this one was answered.",
            )),
            _ => Standing::Unfinished,
        }
    }

    fn end_after(&self, last: &Message) -> End {
        let refused = refused_calls::unresolved(&self.steps, is_answer(last));
        match (self.failure(), refused, last.finish.as_deref()) {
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
        for compaction in &self.compactions {
            work.tokens += compaction.tokens;
            work.add_cost(compaction.cost);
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
    use serde_json::{Value, json};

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
            prop_assert!(!matches!(turn.standing(), Standing::Ended(End::Completed) | Standing::EndedIfIdle(End::Completed)));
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
                (turn.standing(), turn.work().text),
                (Standing::Ended(End::Completed), "done".into())
            );
        }
    }
}
