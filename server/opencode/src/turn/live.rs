//! What can be seen of a turn while it runs.

use std::{collections::HashSet, mem::take};

use crate::{
    Site,
    error::{Result, excerpt},
    event::Event,
    failures::Retry,
    input::Input,
    records::{Busy, Message, ToolUse},
    stamps,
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

    /// Asks the host for what missed events would have told. Nothing changes until all is read.
    pub(super) async fn restore(&mut self, site: &Site, root: &str, busy: &[Busy]) -> Result<()> {
        let descendants = site.descendants(root).await?;
        site.connection.events.adopt(root, &descendants);
        let is_ours = |session: &String| session == root || descendants.contains(session);
        let mut found = Self { inputs: site.pending_inputs().await?, ..Self::default() };
        found.inputs.retain(|input| is_ours(&input.session_id));
        for Busy { id: session, retry } in busy.iter().filter(|busy| is_ours(&busy.id)) {
            let is_step = |message: &Message| message.role == "assistant" || message.compacting;
            let messages = site.messages_from(session, is_step).await?;
            let step = messages.into_iter().next().unwrap_or_default();
            found.compacting.extend(step.compacting.then(|| session.clone()));
            match retry.clone().or(step.retry.filter(|retry| retry.at > stamps::now())) {
                Some(retry) => found.retry = Some(retry),
                None => step.tools.iter().for_each(|call| found.open(session, call)),
            }
        }
        *self = Self {
            text: take(&mut self.text),
            streaming_part: self.streaming_part.take(),
            ..found
        };
        Ok(())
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        /// Two sessions use the same ids for their calls, as some providers make them do.
        #[test]
        fn a_call_is_open_until_it_ends_or_its_own_session_retries_or_stops(
            events in prop::collection::vec((0..5, "[ab]", "[12]"), 0..12),
        ) {
            let (mut live, mut expected) = (Live::default(), Vec::<(String, String)>::new());
            for (kind, session, id) in events {
                let (before, key) = (expected.clone(), (session.clone(), id.clone()));
                match kind {
                    0 | 1 if expected.contains(&key) => {}
                    0 | 1 => expected.push(key),
                    2 => expected.retain(|open| *open != key),
                    _ => expected.retain(|open| open.0 != session),
                }
                let call = ToolUse { name: "read".into(), open_id: Some(id.clone()), ..ToolUse::default() };
                let retry = Retry { attempt: 1, message: String::new(), at: 0, status: None };
                let event = match kind {
                    0 | 1 => Event::CallOpen { session, call },
                    2 => Event::CallEnded { session, id },
                    3 => Event::Retrying { session, retry },
                    _ => Event::Idle { session, failure: None },
                };
                let is_news = live.hear(event, false);

                let open: Vec<_> = live.calls.iter().map(|call| (call.session.clone(), call.id.clone())).collect();
                prop_assert_eq!((&open, live.is_occupied()), (&expected, !expected.is_empty()));
                prop_assert!(is_news || before == expected);
            }
        }
    }
}
