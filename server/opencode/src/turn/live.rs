//! What can be seen of a turn while it runs.

use std::collections::HashSet;

use crate::{
    error::excerpt,
    event::Event,
    failures::Retry,
    input::Input,
    records::{Message, ToolUse},
};

const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Live {
    pub inputs: Vec<Input>,
    pub retry: Option<Retry>,
    /// The latest text, which the host stores only when it is whole.
    pub text: String,
    /// Oldest first, with those of subagents.
    pub calls: Vec<OpenCall>,
    streaming_part: Option<String>,
    /// The sessions whose context the host is summarising.
    compacting: HashSet<String>,
}

/// A tool call, from when the model starts to write its arguments until its result.
#[derive(Debug, Clone, PartialEq)]
pub struct OpenCall {
    pub name: String,
    /// Known once the arguments are whole. A long one is cut.
    pub target: Option<String>,
    session: String,
    id: String,
}

impl Live {
    /// Whether silence is to be expected: hosts may send no event during a call or a compaction.
    pub fn is_occupied(&self) -> bool {
        !self.calls.is_empty() || !self.compacting.is_empty()
    }

    /// Returns whether the event changed something, or was a sign of work.
    pub(super) fn hear(&mut self, event: Event, is_own: bool) -> bool {
        match event {
            Event::Busy | Event::Prompted(_) | Event::Gap => return false,
            Event::Idle { session, .. } => {
                let was_compacting = self.compacting.remove(&session);
                return self.close_calls_of(&session) || was_compacting;
            }
            Event::Retrying { session, retry } => {
                self.close_calls_of(&session);
                self.retry = Some(retry);
                return true;
            }
            Event::Asked(input) if self.inputs.contains(&input) => {}
            Event::Asked(input) => self.inputs.push(input),
            Event::Answered(id) => self.inputs.retain(|input| input.id != id),
            // 1.x streams a summary as it does an answer.
            Event::TextStarted { part } if is_own && self.compacting.is_empty() => {
                (self.streaming_part, self.text) = (Some(part), String::new());
            }
            Event::Text { part, delta }
                if self.streaming_part.as_ref() == Some(&part)
                    && self.text.len() < MAX_TEXT_BYTES =>
            {
                self.text.push_str(&delta);
            }
            Event::CallOpen { session, call } => self.open(&session, &call),
            Event::CallEnded { session, id } => {
                self.calls.retain(|call| call.session != session || call.id != id);
            }
            Event::Compacting { session, has_ended: false } => _ = self.compacting.insert(session),
            Event::Compacting { session, has_ended: true } => _ = self.compacting.remove(&session),
            Event::TextStarted { .. } | Event::Text { .. } | Event::Working => {}
        }
        self.retry = None;
        true
    }

    /// Starts anew from the latest stored message of each session that is at work.
    pub(super) fn restore(&mut self, latest: &[(String, Message)]) {
        self.calls.clear();
        self.compacting.clear();
        for (session, message) in latest {
            message.tools.iter().for_each(|call| self.open(session, call));
            self.compacting.extend(message.compacting.then(|| session.clone()));
        }
    }

    fn open(&mut self, session: &str, call: &ToolUse) {
        let Some(id) = &call.open_id else { return };
        let target = call.target.as_deref().map(|target| excerpt(target).to_owned());
        match self.calls.iter_mut().find(|open| open.session == session && open.id == *id) {
            Some(open) => open.target = target.or(open.target.take()),
            // The call's start was missed, and `restore` will bring it.
            None if call.name.is_empty() => {}
            None => self.calls.push(OpenCall {
                name: call.name.clone(),
                target,
                session: session.into(),
                id: id.clone(),
            }),
        }
    }

    /// Returns whether there were any.
    fn close_calls_of(&mut self, session: &str) -> bool {
        self.calls.extract_if(.., |call| call.session == session).count() > 0
    }
}
