//! Decides whether a refused tool call has kept a turn from doing its work.

use crate::{
    records::{Message, ToolUse},
    tool_calls::Purpose,
};

/// The latest refused call that the model did not get past.
pub(super) fn unresolved(steps: &[Message], has_answered: bool) -> Option<&ToolUse> {
    // A host ends the turn at a rejection that has no message, whatever else that step achieved.
    let last_calls = steps.last().filter(|_| !has_answered).map_or(&[][..], |step| &step.tools);
    if let Some(call) = last_calls.iter().find(|call| call.refused) {
        return Some(call);
    }
    let mut achieved_later = Purpose::Bookkeeping;
    for step in steps.iter().rev() {
        let successes =
            step.tools.iter().filter(|call| call.status == "completed" && !call.refused);
        let achieved = successes.map(ToolUse::purpose).fold(achieved_later, Purpose::max);
        let is_unresolved = |call: &&ToolUse| match call.purpose() {
            Purpose::Bookkeeping => false,
            Purpose::Learning => achieved < Purpose::Learning,
            // A change beside the refused one is no way around it: the model wanted both.
            Purpose::Acting => achieved_later < Purpose::Acting,
        };
        if let Some(call) = step.tools.iter().filter(|call| call.refused).find(is_unresolved) {
            return Some(call);
        }
        achieved_later = achieved;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Commas part the steps. `!` marks a call that was refused, and `?` one that failed.
    fn steps(script: &str) -> Vec<Message> {
        let call = |word: &str| ToolUse {
            name: word.trim_end_matches(['!', '?']).into(),
            status: if word.ends_with(['!', '?']) { "error" } else { "completed" }.into(),
            refused: word.ends_with('!'),
            ..ToolUse::default()
        };
        let step = |calls: &str| Message {
            tools: calls.split_whitespace().map(call).collect(),
            ..Message::default()
        };
        script.split(',').map(step).collect()
    }

    #[test]
    fn a_refusal_counts_until_the_model_has_got_past_it() {
        let cases = [
            ("read read read! read read, answer", None),
            ("read!, grep, answer", None),
            ("read!, edit, answer", None),
            ("question!, write, answer", None),
            ("edit!, write, answer", None),
            ("patch!, read, shell, todowrite, answer", None),
            ("edit, todowrite!, answer", None),
            ("edit?, answer", None),
            ("read!, answer", Some("read")),
            ("read, read!, todowrite, answer", Some("read")),
            ("read! read?, answer", Some("read")),
            ("edit!, todowrite, answer", Some("edit")),
            ("edit!, todoread skill, read grep, answer", Some("edit")),
            ("bash!, read, answer", Some("bash")),
            ("edit!, write?, answer", Some("edit")),
            ("edit! write, answer", Some("edit")),
            ("write, edit!, answer", Some("edit")),
            ("edit!, write, bash!, answer", Some("bash")),
            ("read read! read", Some("read")),
            ("edit, skill!", Some("skill")),
        ];
        for (script, expected) in cases {
            let steps = steps(&script.replace("answer", ""));
            let call = unresolved(&steps, script.ends_with("answer"));
            assert_eq!(call.map(|call| call.name.as_str()), expected, "{script}");
        }
    }
}
