//! How far one session has come in a script.

use std::collections::HashMap;

use super::step::{Action, Step};

#[derive(Default)]
pub(super) struct Progress {
    index: usize,
    repeats: usize,
    /// Kept per model, so that a session which falls back to another model starts that one's branch.
    branches: HashMap<String, Progress>,
}

impl Progress {
    /// Takes the next action. Branches are resolved here and never returned.
    pub(super) fn advance(&mut self, steps: &[Step], model: &str) -> Option<Action> {
        loop {
            let step = steps.get(self.index)?;
            if let Action::ByModel(branches) = &step.action {
                let action = branches.iter().find(|(id, _)| id == model).and_then(|(id, steps)| {
                    self.branches.entry(id.clone()).or_default().advance(steps, model)
                });
                if action.is_some() {
                    return action;
                }
            } else if self.repeats < step.repeats {
                self.repeats += 1;
                return Some(step.action.clone());
            }
            *self = Self { index: self.index + 1, ..Self::default() };
        }
    }
}
